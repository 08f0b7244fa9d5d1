"""Statistics of pass rates. SciPy takes a second to load, so it is imported where it is used."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from math import comb

CONFIDENCE = 0.95
_MOST_TRIALS_WORTH_NAMING = 10_000


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class Counts:
    successes: int
    trials: int


@dataclass(frozen=True)
class DropTest:
    """`smallest_p` is the best that the same totals could have given: above alpha, there was no test."""

    p: float
    smallest_p: float


@cache
def wilson(successes: int, trials: int, confidence: float = CONFIDENCE) -> Interval:
    """With no trials, the rate could be anything."""
    from scipy.stats import binomtest

    if not trials:
        return Interval(0.0, 1.0)
    bounds = binomtest(successes, trials).proportion_ci(confidence, method="wilson")
    return Interval(float(bounds.low), float(bounds.high))


def trials_to_separate(rate: float, threshold: float) -> int | None:
    """About how many trials at this rate leave `threshold` outside the interval. None if it is too close."""

    def separates(trials: int) -> bool:
        interval = wilson(round(rate * trials), trials)
        return not interval.low <= threshold <= interval.high

    trials = bisect_left(range(_MOST_TRIALS_WORTH_NAMING), True, key=separates)
    return trials if trials < _MOST_TRIALS_WORTH_NAMING else None


def pass_power(successes: int, trials: int, k: int) -> float | None:
    """pass^k: an unbiased estimate of the chance that k fresh trials all pass. It needs k trials."""
    return comb(successes, k) / comb(trials, k) if trials >= k else None


def exact_drop_test(strata: Sequence[tuple[Counts, Counts]]) -> DropTest:
    """Is the second rate of each pair lower? Fisher's one-sided test, stratified if there are several."""
    import numpy
    from scipy.stats import hypergeom

    chances = numpy.ones(1)
    for before, after in strata:
        total, successes = before.trials + after.trials, before.successes + after.successes
        own = hypergeom.pmf(numpy.arange(after.trials + 1), total, successes, after.trials)
        chances = numpy.convolve(chances, own)
    seen = sum(after.successes for _, after in strata)
    fewest = sum(max(0, before.successes + after.successes - before.trials) for before, after in strata)
    return DropTest(min(1.0, float(chances[: seen + 1].sum())), float(chances[fewest]))


def adjust_for_many_tests(p_values: Sequence[float]) -> list[float]:
    """Benjamini and Hochberg's adjustment."""
    if not p_values:
        return []
    from scipy.stats import false_discovery_control

    return [float(p) for p in false_discovery_control(p_values)]


def cohens_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Two raters' agreement beyond chance. There is none to measure if both only ever gave one answer."""
    first, second = Counter(each for each, _ in pairs), Counter(each for _, each in pairs)
    by_chance = sum(count * second[category] for category, count in first.items())
    agreed, total = sum(ours == theirs for ours, theirs in pairs), len(pairs)
    return (agreed * total - by_chance) / (total**2 - by_chance) if by_chance < total**2 else None
