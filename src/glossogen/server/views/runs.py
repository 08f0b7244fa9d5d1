"""What the list of runs shows beside the runs themselves."""

from collections.abc import Iterator, Sequence
from math import ceil
from statistics import fmean

from glossogen.experiments.digest import IndexedRun
from glossogen.server.listing import models_in

_CELLS_IN_A_STRIP = 30


def choices_in(runs: Sequence[IndexedRun]) -> dict[str, list[str]]:
    """What each filter can be set to."""
    return {
        "scenarios": sorted({run.scenario for run in runs}),
        "models": sorted(models_in(runs)),
        "statuses": sorted({run.status for run in runs}),
        "labels": sorted({label for run in runs for label in run.labels}),
        "sweeps": sorted({run.sweep.name for run in runs if run.sweep}),
    }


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
