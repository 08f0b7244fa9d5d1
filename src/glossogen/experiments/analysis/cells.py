"""Answering a query. Whatever the grain, the unit of every mean, interval and test is the run."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb, fsum, inf, sqrt
from statistics import fmean, median, stdev
from typing import get_args

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.contrasts import Contrast, Sample, contrast, settle
from glossogen.experiments.analysis.fields import Grain, Row, Value, fields_in, in_natural_order, rows_of
from glossogen.experiments.analysis.indexed_run import COMPLETE, SUCCESS, IndexedRun
from glossogen.experiments.analysis.query import (
    Measure,
    Query,
    Sort,
    read_filter,
    read_measure,
    require_dimension,
)
from glossogen.experiments.analysis.uncertainty import mean_interval, rate_interval
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.support.errors import InputError, unknown_name

_MOST_CONTRASTS = 2000
_OVER_ROWS: dict[str, Callable[[Sequence[float]], float]] = {
    "median": median,
    "sum": fsum,
    "count": len,
    "min": min,
    "max": max,
}


@dataclass
class Estimate:
    """`n` runs gave a value. `missing` more are in the cell, but were left out or have none."""

    measure: str
    value: float | None
    n: int
    missing: int
    is_rate: bool = False
    low: float | None = None
    high: float | None = None
    baselines: dict[str, float] = field(default_factory=dict)
    """The built-in teams' means on the same cases."""


@dataclass
class Cell:
    group: dict[str, Value]
    estimates: list[Estimate]


@dataclass
class Analysis:
    """`left_out` gives the reason for each run that does not count. `notes` are for the reader."""

    grain: Grain
    group_by: list[str]
    measures: list[str]
    runs: int
    run_ids: list[str]
    played_by: list[str]
    cells: list[Cell]
    contrasts: list[Contrast]
    left_out: dict[str, str]
    notes: list[str]


def analyze(runs: Sequence[IndexedRun], query: Query) -> Analysis:
    """Raises `InputError` for an unknown name, with the nearest known one."""
    rows, measures = _rows_and_measures(runs, query)
    chosen = list({id(row.run): row.run for row in rows}.values())
    left_out = {run.run_id: reason for run in chosen if (reason := _why_left_out(run, query))}
    counted = [run for run in chosen if run.run_id not in left_out]
    rates = {each.key for each in measures if _is_rate(each, counted)}
    groups = grouped((tuple(map(row.get, query.group_by)), row) for row in rows)
    cells, samples = [], []
    for values in sorted(groups, key=lambda values: tuple(map(in_natural_order, values))):
        by_run = grouped((row.run.run_id, row) for row in groups[values])
        kept = [each for run_id, each in by_run.items() if run_id not in left_out]
        found = [_estimate(each, kept, len(by_run), each.key in rates) for each in measures]
        cells.append(Cell(dict(zip(query.group_by, values, strict=True)), [each for each, _ in found]))
        samples.append([sample for _, sample in found])
    contrasts = _contrasts(cells, samples, measures) if query.contrasts or query.detect else []
    settle(contrasts, query.detect)
    notes = list(_notes(counted, measures, query))
    if len(cells) > query.limit:
        notes.append(f"Showing {query.limit:,} of {len(cells):,} cells; --limit raises that.")
    return Analysis(
        grain=query.grain,
        group_by=list(query.group_by),
        measures=[str(each) for each in measures],
        runs=len(counted),
        run_ids=[run.run_id for run in counted],
        played_by=sorted({str(row.shared["played_by"]) for row in rows}),
        cells=_sorted(cells, query)[: query.limit],
        contrasts=contrasts,
        left_out=left_out,
        notes=notes,
    )


def _rows_and_measures(runs: Sequence[IndexedRun], query: Query) -> tuple[list[Row], list[Measure]]:
    if problems := list(_problems(query)):
        raise InputError(*problems)
    if not runs:
        raise InputError("no run matches the selection.")
    rows = [row for run in runs for row in rows_of(run, query.grain)]
    if not rows:
        raise InputError(f"these runs have no values at the {query.grain} grain.")
    fields = fields_in(rows)
    fields.metrics.extend({SUCCESS} - set(fields.metrics))
    for name in query.group_by:
        require_dimension("--group-by", name, fields)
    measures = [read_measure(text, fields) for text in query.measures]
    if query.grain != "run" and (columns := [each.key for each in measures if not each.is_metric]):
        raise InputError(f"--measure: {columns[0]} is a figure for a whole run. Use --grain run.")
    for passes in [read_filter(text, fields) for text in query.filters]:
        rows = list(filter(passes, rows))
    return rows, measures


def _problems(query: Query) -> Iterator[str]:
    for name, value, choices in (("grain", query.grain, Grain), ("sort", query.sort, Sort)):
        if value not in get_args(choices):
            yield f"--{name}: {unknown_name(name, value, get_args(choices))}"
    if not 0 <= query.sort_measure < len(query.measures):
        yield f"--sort-measure is {query.sort_measure}, but the {len(query.measures)} measures count from 0."
    if query.limit < 1:
        yield f"--limit is {query.limit}: expected 1 or more."
    if query.detect is not None and not 0 < query.detect < inf:
        yield f"--detect is {query.detect}: expected a difference above 0, such as 0.1."
    if (query.contrasts or query.detect) and not set(query.group_by) - {"round_number"}:
        yield "--contrasts and --detect compare cells: give a --group-by other than round_number."


def _why_left_out(run: IndexedRun, query: Query) -> str | None:
    if run.status != COMPLETE and not query.include_unfinished:
        return f"unfinished ({run.status})"
    return f"flagged ({', '.join(run.flags)})" if run.flags and not query.include_flagged else None


def _is_rate(measure: Measure, runs: Sequence[IndexedRun]) -> bool:
    units = {run.metrics[measure.key].unit for run in runs if measure.key in run.metrics}
    return measure.is_metric and (measure.key.startswith(SUCCESS) or units == {"fraction"})


def _estimate(
    measure: Measure, runs: Sequence[list[Row]], size: int, is_rate: bool
) -> tuple[Estimate, Sample]:
    measured = [
        (rows, values)
        for rows in runs
        if (values := [value for row in rows if (value := measure.of(row)) is not None])
    ]
    means = [fmean(values) for _, values in measured]
    estimate = Estimate(str(measure), None, len(means), size - len(means))
    if not means:
        estimate.value = 0 if measure.aggregate == "count" else None
    elif measure.aggregate in _OVER_ROWS:
        estimate.value = _OVER_ROWS[measure.aggregate]([value for _, values in measured for value in values])
    elif measure.aggregate == "mean":
        estimate.value, estimate.is_rate = fmean(means), is_rate and 0 <= min(means) <= max(means) <= 1
        if interval := rate_interval(means) if estimate.is_rate else mean_interval(means):
            estimate.low, estimate.high = interval.low, interval.high
        estimate.baselines = dict(_baselines(measure, [rows for rows, _ in measured]))
    elif len(means) > 1:
        estimate.value = stdev(means) / (sqrt(len(means)) if measure.aggregate == "sem" else 1)
    seeds = [rows[0].get("knob.seed") for rows, _ in measured]
    return estimate, list(zip(seeds, means, strict=True))


def _baselines(measure: Measure, runs: Sequence[list[Row]]) -> Iterator[tuple[str, float]]:
    """Only if every run has one: else it would be a mean over other cases."""
    for team in BUILTIN_TEAMS:
        values = [[row.score(row.run.baselines.get(team, {}), measure.key) for row in rows] for rows in runs]
        known = [[value for value in each if value is not None] for each in values]
        if all(known):
            yield team, fmean(map(fmean, known))


def _contrasts(
    cells: Sequence[Cell], samples: Sequence[Sequence[Sample]], measures: Sequence[Measure]
) -> list[Contrast]:
    """Between every two cells that differ in one grouping, and within a round if rounds are one."""
    pairs: list[tuple[int, int]] = []
    for name in (name for cell in cells[:1] for name in cell.group if name != "round_number"):
        alike = grouped((tuple((cell.group | {name: None}).values()), i) for i, cell in enumerate(cells))
        if len(pairs) + sum(comb(len(each), 2) for each in alike.values()) > _MOST_CONTRASTS:
            raise InputError(f"these cells make over {_MOST_CONTRASTS:,} contrasts. Use a --filter.")
        pairs += [pair for each in alike.values() for pair in combinations(each, 2)]
    return [
        contrast(str(measure), cells[a].group, cells[b].group, samples[a][which], samples[b][which])
        for which, measure in enumerate(measures)
        for a, b in pairs
        if measure.aggregate == "mean" and samples[a][which] and samples[b][which]
    ]


def _sorted(cells: list[Cell], query: Query) -> list[Cell]:
    sign = {"group": 0, "measure_ascending": 1, "measure_descending": -1}[query.sort]

    def rank(cell: Cell) -> float:
        value = cell.estimates[query.sort_measure].value
        return inf if value is None else sign * value

    return sorted(cells, key=rank) if sign else cells


def _notes(runs: Sequence[IndexedRun], measures: Sequence[Measure], query: Query) -> Iterator[str]:
    if forks := [run for run in runs if run.lineage]:
        yield f"Forks: {len(forks):,}. Rounds before a fork are its source's, and are not counted again."
    for key in dict.fromkeys(each.key for each in measures if query.grain != "round"):
        if any(key in run.metrics and run.metrics[key].includes_inherited for run in forks):
            yield f"{key} cannot be split by round, so a fork's score covers its source's rounds too."
    if len(scenarios := {run.scenario for run in runs}) > 1 and not {"scenario", "run_id"} & {
        *query.group_by
    }:
        yield f"These runs are of {len(scenarios)} scenarios. --group-by scenario keeps them apart."
    for flag, count in Counter(flag for run in runs for flag in run.verdict_flags).items():
        yield f"Runs with a round marked {flag}: {count:,}. They count: it is what the agents did."
