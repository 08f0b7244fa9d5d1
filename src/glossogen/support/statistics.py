"""Statistics of pass rates. SciPy takes a second to load, so it is imported where it is used."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from math import comb, sqrt
from statistics import NormalDist

CONFIDENCE = 0.95
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class Counts:
    successes: int
    trials: int


def wilson(successes: int, trials: int, confidence: float = CONFIDENCE) -> Interval:
    """With no trials, the rate could be anything."""
    return wilson_around(successes / trials, trials, confidence) if trials else Interval(0.0, 1.0)


def wilson_around(rate: float, trials: float, confidence: float = CONFIDENCE) -> Interval:
    """`trials` may be an effective number, which SciPy's version cannot take."""
    spread = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 / trials
    centre, reach = rate + spread / 2, sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = (centre - reach) / (1 + spread), (centre + reach) / (1 + spread)
    return Interval(low if rate > 0 else 0.0, high if rate < 1 else 1.0)


def pass_power(successes: int, trials: int, k: int) -> float | None:
    """pass^k: an unbiased estimate of the chance that k fresh trials all pass. It needs k trials."""
    return comb(successes, k) / comb(trials, k) if trials >= k else None


def permutation_p_value(score: float, shuffled: Collection[float]) -> float:
    """The share of shuffles that score at least as high, counting the real order as one of them."""
    return (1 + sum(1 for each in shuffled if each >= score - _ROUNDING)) / (1 + len(shuffled))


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
