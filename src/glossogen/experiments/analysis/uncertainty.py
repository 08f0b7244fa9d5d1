"""Intervals for a mean over runs. SciPy is not used: loading it would be a third of `analyze`'s time."""

from collections.abc import Sequence
from functools import cache
from math import cos, fsum, pi, sin, sqrt, tan
from statistics import NormalDist, fmean

from glossogen.support.statistics import CONFIDENCE, Interval

_PRIOR_SPREAD = 0.03
"""Weight of the assumption that runs are all or nothing. It decides only where they show little spread."""


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's. One run, or runs that all agree, say nothing of how far another might fall."""
    count, mean = len(values), fmean(values)
    if min(values) == max(values):
        return None
    margin = _t_quantile(count - 1) * sqrt(_squares(values, mean) / (count - 1) / count)
    return Interval(mean - margin, mean + margin)


def rate_interval(rates: Sequence[float]) -> Interval:
    """Wilson's, with each run worth as many trials as the spread between runs warrants, and at least one."""
    count, mean = len(rates), fmean(rates)
    widest = count * mean * (1 - mean)
    normal, student = NormalDist().inv_cdf((1 + CONFIDENCE) / 2), _t_quantile(max(count - 1, 1))
    estimated = _squares(rates, mean) * count / max(count - 1, 1) * (student / normal) ** 2
    dispersion = min((estimated + _PRIOR_SPREAD) / (widest + _PRIOR_SPREAD), 1.0) if count > 1 else 1.0
    pull = normal**2 * dispersion / count
    centre = (mean + pull / 2) / (1 + pull)
    margin = sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Interval(max(min(centre - margin, mean), 0.0), min(max(centre + margin, mean), 1.0))


def _squares(values: Sequence[float], mean: float) -> float:
    return fsum((value - mean) ** 2 for value in values)


@cache
def _t_quantile(degrees: int) -> float:
    """Found by halving the range of its angle, atan(t / sqrt(degrees))."""
    low, high = 0.0, pi / 2
    while low < (angle := (low + high) / 2) < high:
        low, high = (angle, high) if _t_mass_within(angle, degrees) < CONFIDENCE else (low, angle)
    return sqrt(degrees) * tan(angle)


def _t_mass_within(angle: float, degrees: int) -> float:
    """The chance that |T| is below that t. For whole degrees it is a finite series in the cosine."""
    is_odd, cosine = degrees % 2, cos(angle)
    series, term = 0.0, cosine**is_odd
    for power in range(is_odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + sin(angle) * series) * 2 / pi if is_odd else sin(angle) * series
