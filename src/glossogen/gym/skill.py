"""Estimating an agent's pass rate at every size of a family, from its trials at a few.

The pass rate is taken to fall with the logarithm of the size, along a curve whose midpoint, slope, shape and
ceiling are all unknown. A grid of such curves is weighted by how well each explains the trials, as in the
QUEST+ method of psychophysics.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy
from numpy.typing import NDArray

from glossogen.gym.families.family import MAX_SIZE
from glossogen.gym.rates import Rate, grouped
from glossogen.gym.trial import Trial
from glossogen.support.statistics import CONFIDENCE

Floats = NDArray[numpy.float64]

_FLUKE = 0.005


@dataclass(frozen=True)
class _Curves:
    midpoint: Floats
    slope: Floats
    ceiling: Floats
    is_logistic: NDArray[numpy.bool_]
    log_prior: Floats


@cache
def _curves() -> _Curves:
    """Besides the logistic there is Weibull's, the shape of an agent that may slip on every line."""
    ceilings = {0.995: 0.8, 0.95: 0.15, 0.85: 0.05}
    axes = numpy.geomspace(0.25, 8 * MAX_SIZE, 160), numpy.geomspace(0.7, 12, 11), [*ceilings], [0.0, 1.0]
    midpoint, slope, ceiling, is_logistic = (axis.ravel() for axis in numpy.meshgrid(*axes))
    log_prior = numpy.log([ceilings[each] for each in ceiling]) - numpy.log(slope / 2) ** 2 / 2
    return _Curves(midpoint, slope, ceiling, is_logistic > 0, log_prior)


@cache
def _pass_rates(size: int) -> Floats:
    """The pass rate at this size on each curve. A curve gives 50% at its midpoint, whatever its ceiling."""
    curves = _curves()
    height, strain = curves.ceiling - _FLUKE, (size / curves.midpoint) ** curves.slope
    half = (0.5 - _FLUKE) / height
    left = numpy.where(curves.is_logistic, 1 / (1 + strain * (1 / half - 1)), half**strain)
    return _FLUKE + height * left


class Skill:
    """What is known of one agent's pass rate on one family, as a weight for each curve."""

    def __init__(self) -> None:
        self._log_weights = _curves().log_prior.copy()
        self._weights: Floats | None = None

    @classmethod
    def of(cls, trials: Iterable[Trial]) -> Self:
        skill = cls()
        for trial in trials:
            if trial.size and trial.has_verdict:
                skill.observe(trial.size, passed=trial.outcome == "pass")
        return skill

    def observe(self, size: int, *, passed: bool) -> None:
        self._log_weights += numpy.log(_pass_rates(size) if passed else 1 - _pass_rates(size))
        self._weights = None

    @property
    def weights(self) -> Floats:
        if self._weights is None:
            weights = numpy.exp(self._log_weights - self._log_weights.max())
            self._weights = weights / weights.sum()
        return self._weights

    def rate_at(self, size: int) -> float:
        return float((self.weights * _pass_rates(size)).sum())

    def plausible_rates_at(self, size: int, rng: numpy.random.Generator, count: int) -> Floats:
        return _pass_rates(size)[rng.choice(len(self.weights), count, p=self.weights)]

    def midpoint_quantiles(self, shares: Sequence[float]) -> list[float]:
        midpoints, places = numpy.unique(_curves().midpoint, return_inverse=True)
        weights = numpy.bincount(places, self.weights)
        below = weights.cumsum() - weights / 2
        return [float(each) for each in numpy.exp(numpy.interp(shares, below, numpy.log(midpoints)))]


@dataclass(frozen=True)
class HalfSize:
    """The size at which an agent passes half its trials, with a 95% credible interval.

    An agent that never failed has only a `low`, and one that never passed has only a `high`.
    """

    scenario_id: str
    size: float | None
    low: float | None
    high: float | None
    rate: Rate

    @property
    def in_words(self) -> str:
        if self.size is not None:
            return _figure(self.size)
        return (
            f"above {_figure(self.low)}" if self.low else f"below {_figure(self.high)}" if self.high else "-"
        )

    @property
    def interval_in_words(self) -> str:
        return "" if self.size is None else f"{_figure(self.low)}-{_figure(self.high)}"


def half_sizes(trials: Sequence[Trial]) -> list[HalfSize]:
    """From one agent's sized trials of each scenario, as it was last worded."""
    found = []
    sized = (trial for trial in trials if trial.size)
    for scenario_id, own in grouped(sized, lambda trial: trial.scenario_id).items():
        current = [trial for trial in own if trial.scenario_digest == own[-1].scenario_digest]
        tail, rate = (1 - CONFIDENCE) / 2, Rate.of(current)
        low, size, high = (
            round(each, 1) for each in Skill.of(current).midpoint_quantiles([tail, 0.5, 1 - tail])
        )
        has_passed, has_failed = rate.passed > 0, rate.passed < rate.scored
        found.append(
            HalfSize(
                scenario_id,
                size if has_passed and has_failed else None,
                low if has_passed else None,
                high if has_failed else None,
                rate,
            )
        )
    return found


def _figure(size: float | None) -> str:
    return "" if size is None else f"{size:,.0f}" if size >= 10 else f"{size:.1f}"
