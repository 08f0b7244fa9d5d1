"""The public functions of `import glossogen`. They all block, and also work inside a running event loop."""

import asyncio
import warnings
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glossogen.evaluation.summary import RunSummary, summarise
from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.analysis.selection import Selection, select, superseded_note, unknown_names
from glossogen.experiments.analysis.tables import build_tables, to_frame
from glossogen.experiments.sweep.planning import IfChanged, SweepRequest, plan_sweep
from glossogen.experiments.sweep.results import SweepResult, conclude
from glossogen.experiments.sweep.running import run_sweep
from glossogen.models.recording import Recording
from glossogen.providers.endpoints import read_environment
from glossogen.runs.opening import OpenRun, new_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.play import play
from glossogen.runs.resume_hints import resume_command
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.interrupts import on_own_thread

if TYPE_CHECKING:
    from pandas import DataFrame

Location = str | PathLike[str]


def run(
    scenario: str,
    config: Location = "knobs_default",
    *,
    model: str | None = None,
    provider: str | None = None,
    knobs: Mapping[str, object] | None = None,
    labels: Sequence[str] = (),
    max_cost: float | None = None,
    max_tokens: int | None = None,
    prices: Sequence[str] = (),
    runs_dir: Location = "runs",
) -> RunSummary:
    """Play one run, as `glossogen run` does, and return its summary.

    `config` is a preset's name or a knob file, and `knobs` overrides its values. Bad input raises
    `InputError`. If the run pauses, this raises `NoVerdictError`, which gives the command that resumes it.
    """
    options = RunOptions(
        scenario,
        str(config),
        (),
        model,
        provider,
        max_cost=max_cost,
        max_tokens=max_tokens,
        prices=_listed(prices),
        knobs=knobs or {},
    )
    plan = plan_run(options, read_environment())
    if any(player.is_outside for player in plan.started.players.values()):
        raise InputError("a run with an external player is started from the command line: glossogen run.")

    stop_requested = asyncio.Event()

    @asynccontextmanager
    async def accompanying(opened: OpenRun) -> AsyncIterator[None]:
        opened.stop_requested = stop_requested
        try:
            yield
        except NoVerdictError as paused:
            command = resume_command(opened.folder, Recording(opened.game.events))
            raise NoVerdictError(f"the run is paused. {paused} To go on: {command}") from paused

    playing = play(new_run(plan, Path(runs_dir)), accompanying, labels=_listed(labels))
    return summarise(Recording(on_own_thread(playing, stop_requested).game.events))


def sweep(
    spec: Location | Mapping[str, Any],
    *,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    prices: Sequence[str] = (),
    scheduler: str | None = None,
    if_changed: IfChanged = "stop",
    runs_dir: Location = "runs",
) -> SweepResult:
    """Play and score the runs of a sweep that are not yet done, as `glossogen sweep` does.

    `spec` is the path of a sweep file, or a mapping of the same settings.
    """
    request = SweepRequest(
        spec if isinstance(spec, Mapping) else Path(spec),
        Path(runs_dir),
        max_cost,
        _listed(prices),
        max_tokens,
        if_changed,
    )
    plan = plan_sweep(request, load_index(request.runs_dir).runs, read_environment())
    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=2)
    stop_requested = asyncio.Event()
    playing = run_sweep(plan, request, scheduler, stop_requested=stop_requested)
    return conclude(plan, on_own_thread(playing, stop_requested), request.runs_dir, None)


def load_table(
    name: str = "run_level",
    *,
    sweep: str | None = None,
    scenarios: Sequence[str] = (),
    labels: Sequence[str] = (),
    knobs: Sequence[str] = (),
    status: str | None = None,
    run_ids: Sequence[str] = (),
    runs_dir: Location = "runs",
) -> "DataFrame":
    """Return one of the tables of `glossogen export` as a data frame, for the runs that match the filters.

    Every text in it is exactly as it was written.
    """
    index = load_index(Path(runs_dir))
    for problem in index.unreadable.values():
        warnings.warn(f"skipped: {problem}", stacklevel=2)
    wanted = Selection(
        _listed(scenarios),
        _listed(labels),
        _listed(knobs),
        status=status,
        sweep=sweep,
        run_ids=_listed(run_ids),
    )
    if not (runs := select(index.runs, wanted)):
        raise InputError(f"no run in {runs_dir} matches the selection.", *unknown_names(index.runs, wanted))
    for note in superseded_note(index.runs, sweep):
        warnings.warn(note, stacklevel=2)
    return to_frame(build_tables(runs[::-1], [name])[name])


def _listed(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)
