"""One measure of one cell: its value, its interval, and what to compare it with."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import fsum, inf, sqrt
from statistics import fmean, median, stdev

from glossogen.experiments.analysis.fields import LOST_TO_LIMITS, Row
from glossogen.experiments.analysis.indexed_run import FRACTION, PROBABILITY, SUCCESS, IndexedRun
from glossogen.experiments.analysis.query import Measure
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

RunRows = Sequence[Row]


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


def scale_of(measure: Measure, rows: Sequence[Row]) -> Scale:
    """From its unit. With any other unit, it is taken to be never negative unless some value is."""
    units = {row.scores[measure.key].unit.partition(" (")[0] for row in rows if measure.key in row.scores}
    unit = FRACTION if measure.key.startswith(SUCCESS) else units.pop() if len(units) == 1 else ""
    values = [value for row in rows if (value := measure.of(row)) is not None] or [0]
    possible = _RANGES.get(unit, Interval(0.0, inf))
    if unit == "rounds" or measure.key == LOST_TO_LIMITS:
        possible = Interval(0.0, max((len(row.rounds) for row in rows), default=inf))
    low, high = min(values) >= possible.low, max(values) <= possible.high
    return Scale(unit, Interval(possible.low if low else -inf, possible.high if high else inf))


def estimate(measure: Measure, scale: Scale, runs: Sequence[RunRows], size: int) -> tuple[Estimate, Sample]:
    """`runs` holds the rows of each run that counts, in a cell of `size` runs."""
    measured = [
        (rows, values)
        for rows in runs
        if (values := [value for row in rows if (value := measure.of(row)) is not None])
    ]
    sample = Sample.of(
        (
            (_seed(rows[0].run), fmean(values), _trials(measure, rows) if scale.is_rate else 0)
            for rows, values in measured
        ),
        scale.possible,
    )
    found = Estimate(str(measure), None, len(measured), size - len(measured), seeds=len(sample.by_seed))
    if not measured:
        found.value = 0 if measure.aggregate == "count" else None
    elif measure.aggregate in _OVER_ROWS:
        found.value = _OVER_ROWS[measure.aggregate]([value for _, values in measured for value in values])
    elif measure.aggregate == "mean":
        found.value, found.is_rate = sample.mean, scale.is_rate
        if interval := interval_of(sample):
            found.low, found.high = interval.low, interval.high
        _add_baselines(found, measure.key, [rows for rows, _ in measured])
    elif measure.aggregate == "sem":
        found.value = sqrt(sample.variance / found.seeds) if found.seeds > 1 else None
    elif found.n > 1:
        found.value = stdev(fmean(values) for _, values in measured)
    return found, sample


def _seed(run: IndexedRun) -> Hashable:
    """What fixed a run's cases. A run with no seed shares them with no other."""
    seed = run.knobs.get("seed")
    return run.run_id if seed is None else (run.scenario, str(seed))


def _trials(measure: Measure, rows: RunRows) -> int:
    """The rounds behind these rows' value, or 0 if the metric does not tell."""
    by_round = rows[0].scores[measure.key].by_round
    return len(by_round.keys() & {number for row in rows for number in row.rounds})


def _add_baselines(found: Estimate, key: str, runs: Sequence[RunRows]) -> None:
    for team in BUILTIN_TEAMS:
        if (mean := _mean_of(runs, partial(_played_by, team, key))) is not None:
            found.baselines[team] = mean
    found.baseline = _mean_of(runs, lambda row: row.score(row.scores, f"baseline.{key}"))
    p_values = [rows[0].score(rows[0].scores, f"p_value.{key}") for rows in runs]
    if known := [p for p in p_values if p is not None]:
        found.significant_runs = sum(p < 1 - CONFIDENCE for p in known)


def _played_by(team: str, key: str, row: Row) -> float | None:
    return row.score(row.run.baselines.get(team, {}), key)


def _mean_of(runs: Sequence[RunRows], value_of: Callable[[Row], float | None]) -> float | None:
    """Only if every run has a value: else it would be a mean over other cases."""
    means = []
    for rows in runs:
        if not (values := [value for row in rows if (value := value_of(row)) is not None]):
            return None
        means.append((_seed(rows[0].run), fmean(values), 0))
    return Sample.of(means).mean
