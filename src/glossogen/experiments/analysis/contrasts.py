"""Differences between cells. Every seed counts, and those that both cells played are compared in pairs."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, isclose, sqrt
from statistics import StatisticsError, correlation, harmonic_mean
from typing import Literal

from glossogen.experiments.analysis.fields import Value
from glossogen.experiments.analysis.uncertainty import Sample, t_interval
from glossogen.support.statistics import CONFIDENCE, Interval, adjust_for_many_tests

POWER = 0.8
_ALPHA = 1 - CONFIDENCE
_MOST_SEEDS_WORTH_NAMING = 100_000

Conclusion = Literal["the cells differ", "no difference shown", "too few seeds to tell"]


@dataclass
class Contrast:
    """`second` minus `first`. `pairs` counts the seeds that were paired, and `seeds` those of each cell."""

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
    seeds: tuple[int, int] = (0, 0)
    test: str | None = None
    conclusion: Conclusion = "too few seeds to tell"

    @property
    def in_words(self) -> str:
        return f"{self.conclusion} ({self.test})" if self.test else self.conclusion

    @property
    def seeds_in_words(self) -> str:
        if self.pairs == max(self.seeds):
            return f"{self.pairs} paired"
        return f"{self.seeds[1]} vs {self.seeds[0]}" + (f", {self.pairs} paired" if self.pairs else "")


def contrast(
    measure: str, first: dict[str, Value], second: dict[str, Value], a: Sample, b: Sample
) -> Contrast:
    from scipy.special import stdtr

    shared = [(value, b.by_seed[seed]) for seed, value in a.by_seed.items() if seed in b.by_seed]
    shared = shared if len(shared) > 1 else []  # One pair says nothing of how pairs go together.
    found = Contrast(measure, first, second, b.mean - a.mean, len(shared))
    found.seeds = len(a.by_seed), len(b.by_seed)
    if min(found.seeds) < 2:
        return found
    all_paired = max(found.seeds) == found.pairs
    if not (squared_error := _squared_error(a, b, shared)):
        # A t test would divide by zero, and call that certainty. If no seed stands out, pairs tell nothing.
        pairs = found.pairs if a.variance else 0
        found.test = "sign test" if pairs else "permutation test"
        found.p = (
            1.0 if isclose(found.difference, 0, abs_tol=1e-12) else _smallest_exact_p(found.seeds, pairs)
        )
        return found
    found.test = "paired t test" if all_paired else "partly paired t test" if shared else "Welch's t test"
    if a.trials and b.trials:
        # Rates that differ by d disagree on at least that share of the rounds, however alike the seeds are.
        size = abs(found.difference)
        squared_error = max(squared_error, size * (1 - size) / max(a.trials, b.trials))
    error, degrees = sqrt(squared_error), _degrees_of_freedom(a, b, found.pairs)
    possible = Interval(b.possible.low - a.possible.high, b.possible.high - a.possible.low)
    interval = t_interval(found.difference, error, degrees, possible)
    found.low, found.high = interval.low, interval.high
    found.p = 2 * float(stdtr(degrees, -abs(found.difference) / error))
    found.spread = error * sqrt(harmonic_mean(found.seeds))
    return found


def _smallest_exact_p(seeds: tuple[int, int], pairs: int) -> float:
    """The p value of a permutation test, if the cells were as far apart as these seeds allow."""
    first, second = (count - pairs for count in seeds)
    return min(2 / ((1 << pairs) * comb(first + second, first)), 1.0)


def _squared_error(a: Sample, b: Sample, shared: Sequence[tuple[float, float]]) -> float:
    """Derrick's, for partially overlapping samples: Welch's with no pairs, and the paired test's with all."""
    first, second = len(a.by_seed), len(b.by_seed)
    try:
        together = correlation([before for before, _ in shared], [after for _, after in shared])
    except StatisticsError:  # There are no pairs, or one side of them is constant.
        together = 0.0
    apart = a.variance / first + b.variance / second
    squared = apart - 2 * together * sqrt(a.variance * b.variance) * len(shared) / (first * second)
    return squared if squared > apart * 1e-12 else 0.0


def _degrees_of_freedom(a: Sample, b: Sample, pairs: int) -> float:
    """Between the paired test's and Welch's, by the share of the results that are not in a pair."""
    parts = [(each.variance / len(each.by_seed), len(each.by_seed)) for each in (a, b)]
    welch = sum(part for part, _ in parts) ** 2 / sum(part**2 / (seeds - 1) for part, seeds in parts)
    unpaired = 1 - 2 * pairs / (len(a.by_seed) + len(b.by_seed))
    return (1 - unpaired) * (pairs - 1) + unpaired * welch


def settle(contrasts: Sequence[Contrast], detect: float | None) -> None:
    """Correct for there being many, conclude, and say how many seeds would detect a difference."""
    tested = [(each, each.p) for each in contrasts if each.p is not None]
    for (each, _), adjusted in zip(tested, adjust_for_many_tests([p for _, p in tested]), strict=True):
        each.p_adjusted = adjusted
        if adjusted < _ALPHA:
            each.conclusion = "the cells differ"
        # If even seeds that all agree would not do, or did not, the fault is in their number.
        elif _smallest_exact_p(each.seeds, each.pairs) < _ALPHA and (each.spread or each.p == 1):
            each.conclusion = "no difference shown"
        if detect and each.spread:
            each.seeds_needed = seeds_to_detect(detect / each.spread, _ALPHA / len(tested))


def seeds_to_detect(effect: float, alpha: float) -> int | None:
    """The fewest pairs with which a two-sided t test finds an effect, in standard deviations, at `POWER`."""
    from scipy.special import nctdtr, stdtrit

    def is_enough(seeds: int) -> bool:
        threshold = stdtrit(seeds - 1, 1 - alpha / 2)
        return not 1 - nctdtr(seeds - 1, abs(effect) * sqrt(seeds), threshold) < POWER

    seeds = bisect_left(range(_MOST_SEEDS_WORTH_NAMING), True, lo=2, key=is_enough)
    return seeds if seeds < _MOST_SEEDS_WORTH_NAMING else None
