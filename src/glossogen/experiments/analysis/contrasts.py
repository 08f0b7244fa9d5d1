"""Differences between cells. Runs of one seed met the same cases, so they are compared in pairs."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose, sqrt
from statistics import fmean, stdev, variance
from warnings import catch_warnings

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import Value
from glossogen.support.statistics import CONFIDENCE, adjust_for_many_tests

POWER = 0.8
_MOST_SEEDS_WORTH_NAMING = 100_000

Sample = Sequence[tuple[object, float]]
"""For each run, its seed and its value."""


@dataclass
class Contrast:
    """`second` minus `first`. `pairs` counts the shared seeds, and is 0 where the test was Welch's."""

    measure: str
    first: dict[str, Value]
    second: dict[str, Value]
    difference: float
    pairs: int
    spread: float | None = None
    """The standard deviation of the difference on one seed."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    seeds_needed: int | None = None


def contrast(
    measure: str, first: dict[str, Value], second: dict[str, Value], a: Sample, b: Sample
) -> Contrast:
    from scipy import stats

    by_seed, other = grouped(a), grouped(b)
    shared = [seed for seed in by_seed if seed in other and seed is not None]
    if len(shared) >= 2:
        differences = [fmean(other[seed]) - fmean(by_seed[seed]) for seed in shared]
        found = Contrast(measure, first, second, fmean(differences), len(shared))
        if isclose(min(differences), max(differences), abs_tol=1e-12):
            # A t test would divide by zero, and call that certainty.
            same = isclose(found.difference, 0, abs_tol=1e-12)
            found.p = 1.0 if same else float(stats.binomtest(0, len(shared)).pvalue)
            return found
        found.spread, test = stdev(differences), stats.ttest_1samp(differences, 0)
    else:
        before, after = [value for _, value in a], [value for _, value in b]
        found = Contrast(measure, first, second, fmean(after) - fmean(before), 0)
        if min(len(before), len(after)) < 2 or not (spread := sqrt(variance(before) + variance(after))):
            return found
        with catch_warnings(action="ignore"):  # SciPy warns if one side has no spread, which is allowed.
            found.spread, test = spread, stats.ttest_ind(after, before, equal_var=False)
    found.p = float(test.pvalue)
    found.low, found.high = map(float, test.confidence_interval(CONFIDENCE))
    return found


def settle(contrasts: Sequence[Contrast], detect: float | None) -> None:
    """Correct for there being many, and say how many seeds each would need to detect a difference."""
    tested = [(each, each.p) for each in contrasts if each.p is not None]
    for (each, _), adjusted in zip(tested, adjust_for_many_tests([p for _, p in tested]), strict=True):
        each.p_adjusted = adjusted
        if detect and each.spread:
            each.seeds_needed = seeds_to_detect(detect / each.spread, (1 - CONFIDENCE) / len(tested))


def seeds_to_detect(effect: float, alpha: float) -> int | None:
    """The fewest pairs with which a two-sided t test finds an effect, in standard deviations, at `POWER`."""
    from scipy import stats

    def is_enough(seeds: int) -> bool:
        threshold = stats.t.isf(alpha / 2, seeds - 1)
        return not stats.nct.sf(threshold, seeds - 1, abs(effect) * sqrt(seeds)) < POWER

    seeds = bisect_left(range(_MOST_SEEDS_WORTH_NAMING), True, lo=2, key=is_enough)
    return seeds if seeds < _MOST_SEEDS_WORTH_NAMING else None
