"""Intervals for a mean. The seed is the unit: its rounds are correlated, and its replicas share cases."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum, inf, isclose, sqrt
from statistics import fmean

from glossogen.evaluation.metric import grouped
from glossogen.support.statistics import CONFIDENCE, Interval

ANY_NUMBER = Interval(-inf, inf)
_TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True)
class Sample:
    """A measure's mean on each seed. `trials` counts the distinct rounds behind a rate, or else is 0."""

    by_seed: Mapping[Hashable, float]
    trials: float = 0
    possible: Interval = ANY_NUMBER

    @classmethod
    def of(cls, runs: Iterable[tuple[Hashable, float, int]], possible: Interval = ANY_NUMBER) -> "Sample":
        """From each run's seed, value and trials."""
        seeds = grouped((seed, (value, trials)) for seed, value, trials in runs)
        means = {seed: fmean([value for value, _ in replicas]) for seed, replicas in seeds.items()}
        # Replicas add no cases. Seeds weigh the same, so the shorter ones bound what the whole is worth.
        cases = [max(trials for _, trials in replicas) for replicas in seeds.values()]
        trials = len(cases) / fmean([1 / each for each in cases]) if cases and all(cases) else 0
        return cls(means, trials, possible)

    @cached_property
    def mean(self) -> float:
        return fmean(self.by_seed.values())

    @cached_property
    def variance(self) -> float:
        """Between seeds. It is 0 if they agree but for rounding, or if there is only one."""
        values = self.by_seed.values()
        if isclose(min(values), max(values), rel_tol=1e-12, abs_tol=1e-12):
            return 0.0
        return fsum((value - self.mean) ** 2 for value in values) / (len(values) - 1)


def interval_of(sample: Sample) -> Interval | None:
    return _korn_graubard(sample) if sample.trials else _student(sample)


def t_interval(centre: float, error: float, degrees: float, possible: Interval) -> Interval:
    margin = _t_quantile(degrees) * error
    return Interval(max(centre - margin, possible.low), min(centre + margin, possible.high))


def _student(sample: Sample) -> Interval | None:
    """One seed, or seeds that all agree, say nothing of how far another might fall."""
    seeds, spread = len(sample.by_seed), sample.variance
    return t_interval(sample.mean, sqrt(spread / seeds), seeds - 1, sample.possible) if spread else None


def _korn_graubard(sample: Sample) -> Interval:
    """Clopper and Pearson's interval, on as many independent trials as the sample is worth."""
    from scipy.special import betaincinv

    rate, trials = sample.mean, _effective_trials(sample)
    won, lost = rate * trials, (1 - rate) * trials
    low = float(betaincinv(won, lost + 1, _TAIL)) if won else 0.0
    high = float(betaincinv(won + 1, lost, 1 - _TAIL)) if lost else 1.0
    return Interval(low, high)


def _effective_trials(sample: Sample) -> float:
    """No more than the rounds played, and no fewer than the seeds, which are independent."""
    seeds, rate, spread = len(sample.by_seed), sample.mean, sample.variance
    if seeds == 1 or rate in (0, 1):  # Nothing shows that the rounds of a seed can differ from each other.
        return seeds
    warranted = min(seeds * rate * (1 - rate) / spread if spread else inf, sample.trials)
    return max(warranted * (_t_quantile(sample.trials - 1) / _t_quantile(seeds - 1)) ** 2, seeds)


def _t_quantile(degrees: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - _TAIL))
