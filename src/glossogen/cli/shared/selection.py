"""The flags that choose runs."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from glossogen.cli.shared.output import say
from glossogen.experiments.analysis.index import RunIndex, load_index, with_true_status
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.selection import Selection, select, superseded_note, unknown_names
from glossogen.support.errors import InputError

Scenarios = Annotated[list[str] | None, Option(metavar="NAME", help="Runs of this scenario. Repeatable.")]
WithLabels = Annotated[list[str] | None, Option(metavar="TEXT", help="Runs with this label. Repeatable.")]
Knobs = Annotated[
    list[str] | None,
    Option(metavar="TEST", help="Such as 'round_count>=5', with = != >= <= > <. Repeatable."),
]
Sweep = Annotated[str | None, Option(metavar="NAME", help="Runs of this sweep.")]
IdContains = Annotated[str | None, Option(metavar="TEXT", help="Runs whose id holds this.")]
WithAgent = Annotated[str | None, Option(metavar="SEAT", help="Runs that have this seat.")]
Status = Annotated[str | None, Option(metavar="NAME", help="scenario_complete, paused or in_progress.")]
RunIds = Annotated[
    list[str] | None, Option(metavar="ID", help="This run, in place of any filter. Repeatable.")
]
MaxRuns = Annotated[int, Option(metavar="N", min=1, help="Stop if more runs than this match.")]

_FIGURE_FORMATS = (".png", ".pdf", ".svg")


def _figure_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _FIGURE_FORMATS:
        raise InputError(f"--plot is {path}: expected a name that ends in {', '.join(_FIGURE_FORMATS)}.")
    if path and not path.parent.is_dir():
        raise InputError(f"--plot: no such folder: {path.parent}.")
    return path


Plot = Annotated[
    Path | None, Option(metavar="FILE", callback=_figure_file, help="Draw it: .png, .pdf or .svg.")
]


def indexed(runs_dir: Path) -> RunIndex:

    def show(count: int) -> None:
        if count % (100 if sys.stderr.isatty() else 1000) == 0:
            say(f"Indexed {count:,} new runs.", stderr=True)

    index = load_index(runs_dir, show)
    for problem in index.unreadable.values():
        say(f"warning: skipped: {problem}", "yellow", stderr=True)
    return index


def selected_runs(context: Context, *, may_be_none: bool = False) -> list[IndexedRun]:
    """Newest first. The command declares the flags above under their usual names."""

    flags = context.params
    runs_dir = Path(flags["runs_dir"])
    wanted = Selection(
        scenarios=tuple(flags["scenario"] or ()),
        labels=tuple(flags["label"] or ()),
        knobs=tuple(flags["knob"] or ()),
        run_ids=tuple(flags["run_id"] or ()),
        **{name: flags[name] for name in ("run_id_contains", "contains_agent_id", "status", "sweep")},
    )
    known = list(map(with_true_status, indexed(runs_dir).runs))
    runs, doubts = select(known, wanted), list(unknown_names(known, wanted)) if known else []
    doubts += superseded_note(known, wanted.sweep)
    if not (runs or may_be_none):
        raise InputError(f"no run in {runs_dir}{' matches the selection' if known else ''}.", *doubts)
    if len(runs) > flags.get("max_runs", len(runs)):
        raise InputError(
            f"{len(runs):,} runs match, over --max-runs {flags['max_runs']}. Raise it, or filter."
        )
    for doubt in doubts:
        say(f"warning: {doubt}", "yellow", stderr=True)
    return runs
