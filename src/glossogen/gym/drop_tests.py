"""Testing many overlapping groups of trials for a fall in the pass rate, with one chance of a false alarm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy
from numpy.typing import NDArray

from glossogen.support.statistics import Counts

_SHUFFLES = 20_000
_ROUNDING = 1 + 1e-9

Stratum = tuple[Counts, Counts]


@dataclass(frozen=True)
class _Null:
    """The later side's passes in one stratum, if it is chance alone which side a trial fell on."""

    chances: NDArray[numpy.float64]
    shuffled: NDArray[numpy.int64]
    seen: int


def drop_p_values(
    strata: Sequence[Stratum], groups: Sequence[Sequence[int]], alpha: float
) -> list[float | None]:
    """An adjusted p for each group of strata, or None if its totals could never reach alpha.

    Each test is Fisher's, one-sided and stratified. The adjustment is Westfall and Young's step-down method,
    which charges nothing for tests that overlap or that few trials make coarse.
    """
    rng = numpy.random.default_rng(0)
    nulls = [_null(stratum, rng) for stratum in strata]
    tests = []
    for index, group in enumerate(groups):
        chances, members = numpy.ones(1), [nulls[each] for each in group]
        for member in members:
            chances = numpy.convolve(chances, member.chances)
        tails = numpy.minimum(chances.cumsum(), 1.0)
        if tails[tails > 0][0] <= alpha:
            tests.append((float(tails[sum(each.seen for each in members)]), index, tails, members))
    tests.sort(key=lambda test: test[:2])
    smallest, stepped = numpy.ones(_SHUFFLES), []
    for remaining, (p, _, tails, members) in enumerate(reversed(tests), 1):
        smallest = numpy.minimum(smallest, tails[sum(each.shuffled for each in members)])
        by_chance = (1 + int((smallest <= p * _ROUNDING).sum())) / (1 + _SHUFFLES)
        stepped.append(min(max(by_chance, p), p * remaining))  # Exact bounds, which sampling may overstep.
    adjusted = dict(zip((test[1] for test in tests), numpy.maximum.accumulate(stepped[::-1]), strict=True))
    return [float(adjusted[index]) if index in adjusted else None for index in range(len(groups))]


def _null(stratum: Stratum, rng: numpy.random.Generator) -> _Null:
    from scipy.stats import hypergeom

    before, after = stratum
    total, passes = before.trials + after.trials, before.successes + after.successes
    chances = hypergeom.pmf(numpy.arange(after.trials + 1), total, passes, after.trials)
    return _Null(
        chances, rng.hypergeometric(passes, total - passes, after.trials, _SHUFFLES), after.successes
    )
