"""What the list of runs shows beside the runs themselves."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from statistics import fmean

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import Value, flat_knobs
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.server.listing import models_in
from glossogen.server.scenarios import DEFAULT_PRESET

_CELLS_IN_A_STRIP = 30


def choices_in(runs: Sequence[IndexedRun]) -> dict[str, list[str]]:
    """What each filter can be set to."""
    one_of_each = {(run.scenario, run.config): run for run in reversed(runs)}.values()
    return {
        "scenarios": sorted({run.scenario for run in runs}),
        "models": sorted(models_in(runs)),
        "statuses": sorted({run.status for run in runs}),
        "labels": sorted({label for run in runs for label in run.labels}),
        "knobs": sorted({name for run in one_of_each for name in flat_knobs(run.knobs)}),
        "sweeps": sorted({run.sweep.name for run in runs if run.sweep}),
    }


def differences_among(runs: Sequence[IndexedRun]) -> dict[str, dict[str, Value]]:
    """By run id: its preset if that is not the default, and the knobs that vary among runs like it.

    The strip shows the number of rounds. Programs are set apart, because they get a judge of their own.
    """
    differences: dict[str, dict[str, Value]] = {}
    groups = grouped(((run.config, run.scenario, run.has_programs), run) for run in runs)
    for (config, _, _), alike in groups.items():
        preset: dict[str, Value] = {} if config in ("", DEFAULT_PRESET) else {"preset": config}
        knobs = {run.run_id: flat_knobs(run.knobs) for run in alike}
        varied = [name for name in varying(list(knobs.values())) if name != "round_count"]
        differences |= {key: preset | {name: own.get(name) for name in varied} for key, own in knobs.items()}
    return differences


def varying(rows: Sequence[Mapping[str, Value]]) -> list[str]:
    """The names whose value is not the same in every row."""
    return sorted({name for row in rows[1:] for name, _ in row.items() ^ rows[0].items()})


def strip_of(run: IndexedRun) -> Iterator[str]:
    """A class of the stylesheet for each round, or for each few rounds of a long run."""
    won = run.success_by_round
    count = max(run.knobs.get("round_count", 0), *won, 1)
    step = ceil(count / _CELLS_IN_A_STRIP)
    for first in range(1, count + 1, step):
        if shares := [won[number] for number in range(first, first + step) if number in won]:
            style = "won" if fmean(shares) > 2 / 3 else "lost" if fmean(shares) < 1 / 3 else "mixed"
            yield style + " inherited" * (first + step <= run.first_own_round)
        else:
            yield "unplayed"
