"""One measure of one cell: its value, its interval, and what to compare it with."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from math import fsum, inf, sqrt
from statistics import fmean, median, stdev

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import LOST_TO_LIMITS
from glossogen.experiments.analysis.indexed_run import FRACTION, PROBABILITY, SUCCESS
from glossogen.experiments.analysis.query import Measure
from glossogen.experiments.analysis.rows import Rows
from glossogen.experiments.analysis.uncertainty import Sample, interval_of
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.support.statistics import CONFIDENCE, Interval

_OVER_ROWS: dict[str, Callable[[Sequence[float]], float]] = {
    "median": median,
    "sum": fsum,
    "count": len,
    "min": min,
    "max": max,
}
_ZERO_TO_ONE = Interval(0.0, 1.0)
_RANGES = {
    FRACTION: _ZERO_TO_ONE,
    PROBABILITY: _ZERO_TO_ONE,
    "similarity": _ZERO_TO_ONE,
    "information gap": _ZERO_TO_ONE,
    "Spearman rho": Interval(-1.0, 1.0),
}


@dataclass
class Estimate:
    """`n` runs on `seeds` seeds gave a value. `missing` more were left out of the cell, or have none."""

    measure: str
    value: float | None
    n: int
    missing: int
    is_rate: bool = False
    low: float | None = None
    high: float | None = None
    baselines: dict[str, float] = field(default_factory=dict)
    """The built-in teams' means on the same cases."""
    seeds: int = 0
    baseline: float | None = None
    """The mean of the baselines that the metric itself gave, such as its score on shuffled messages."""
    significant_runs: int | None = None
    """The runs in which the metric's own p value was below 0.05."""


@dataclass(frozen=True)
class Scale:
    """The values that a measure can take."""

    unit: str
    possible: Interval

    @property
    def is_rate(self) -> bool:
        return self.unit == FRACTION and self.possible == _ZERO_TO_ONE


def scale_of(measure: Measure, runs: Sequence[Rows]) -> Scale:
    """From its unit. With any other unit, it is taken to be never negative unless some value is."""
    units = {each.unit.partition(" (")[0] for rows in runs if (each := rows.table.scores.get(measure.key))}
    unit = FRACTION if measure.key.startswith(SUCCESS) else units.pop() if len(units) == 1 else ""
    values = [value for rows in runs for value in measure.of(rows)] or [0]
    possible = _RANGES.get(unit, Interval(0.0, inf))
    if unit == "rounds" or measure.key == LOST_TO_LIMITS:
        possible = Interval(0.0, max((rows.rounds_a_row for rows in runs), default=inf))
    low, high = min(values) >= possible.low, max(values) <= possible.high
    return Scale(unit, Interval(possible.low if low else -inf, possible.high if high else inf))


class Tally:
    """Gathers one measure of one cell, run by run."""

    def __init__(self, measure: Measure, scale: Scale) -> None:
        self._measure, self._scale, self._is_rate = measure, scale, scale.is_rate
        self._values: list[float] = []
        self._seeds: list[Hashable] = []
        self._means: list[float] = []
        self._trials: list[int] = []
        """The rounds behind each run's rate, or 0 if the metric does not tell."""
        self._teams: dict[str, list[float]] = {team: [] for team in BUILTIN_TEAMS}
        self._baselines: list[float] = []
        self._p_values: list[float] = []

    def add(self, rows: Rows) -> None:
        """Count the rows that one run has in this cell."""
        if not (values := self._measure.of(rows)):
            return
        key, table = self._measure.key, rows.table
        self._values += values
        self._seeds.append(table.seed)
        self._means.append(fmean(values))
        self._trials.append(len(table.scores[key].by_round.keys() & rows.rounds) if self._is_rate else 0)
        for team, scores in table.run.baselines.items():
            if team in self._teams and (theirs := rows.values_in(scores.get(key))):
                self._teams[team].append(fmean(theirs))
        if baselines := rows.values_in(table.scores.get(f"baseline.{key}")):
            self._baselines.append(fmean(baselines))
        self._p_values += rows.values_in(table.scores.get(f"p_value.{key}"))

    def estimate(self, size: int) -> tuple[Estimate, Sample]:
        """`size` is the number of runs in the cell, with those that were left out."""
        aggregate, runs = self._measure.aggregate, len(self._means)
        sample = Sample.of(zip(self._seeds, self._means, self._trials, strict=True), self._scale.possible)
        found = Estimate(str(self._measure), None, runs, size - runs, seeds=len(sample.by_seed))
        if not runs:
            found.value = 0 if aggregate == "count" else None
        elif aggregate in _OVER_ROWS:
            found.value = _OVER_ROWS[aggregate](self._values)
        elif aggregate == "mean":
            found.value, found.is_rate = sample.mean, self._is_rate
            if interval := interval_of(sample):
                found.low, found.high = interval.low, interval.high
            self._add_baselines(found)
        elif aggregate == "sem":
            found.value = sqrt(sample.variance / found.seeds) if found.seeds > 1 else None
        elif runs > 1:
            found.value = stdev(self._means)
        return found, sample

    def _add_baselines(self, found: Estimate) -> None:
        for team, means in self._teams.items():
            if (mean := self._over_seeds(means)) is not None:
                found.baselines[team] = mean
        found.baseline = self._over_seeds(self._baselines)
        if self._p_values:
            found.significant_runs = sum(p < 1 - CONFIDENCE for p in self._p_values)

    def _over_seeds(self, by_run: Sequence[float]) -> float | None:
        """Their mean, if every run has a value. Otherwise it would be a mean over other cases."""
        if len(by_run) < len(self._seeds):
            return None
        return fmean(map(fmean, grouped(zip(self._seeds, by_run, strict=True)).values()))
