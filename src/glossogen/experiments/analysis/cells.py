"""Answering a query. Whatever the grain, the unit of every mean, interval and test is the seed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import get_args

from glossogen.evaluation.flagged_wins import FlaggedWins
from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.contrasts import Contrast, contrast, settle
from glossogen.experiments.analysis.estimates import Estimate, Tally, scale_of
from glossogen.experiments.analysis.fields import Grain, Value, in_natural_order
from glossogen.experiments.analysis.indexed_run import COMPLETE, SUCCESS, IndexedRun
from glossogen.experiments.analysis.pairing import pairs_to_compare
from glossogen.experiments.analysis.query import (
    Measure,
    Query,
    Sort,
    read_filter,
    read_measure,
    require_dimension,
)
from glossogen.experiments.analysis.rows import Rows, fields_in, rows_of
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import counted


@dataclass
class Cell:
    group: dict[str, Value]
    estimates: list[Estimate]
    rounds_lost_to_limits: int = 0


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
    flagged_wins: FlaggedWins


@dataclass
class _Group:
    """A cell while it is being filled. `size` includes the runs that are left out."""

    tallies: list[Tally]
    size: int = 0
    counted: list[IndexedRun] = field(default_factory=list)
    rounds_lost_to_limits: int = 0

    def add(self, rows: Rows, *, is_counted: bool) -> None:
        self.size += 1
        if is_counted:
            self.counted.append(run := rows.run)
            self.rounds_lost_to_limits += len(run.lost_to_limits.keys() & rows.rounds)
            for tally in self.tallies:
                tally.add(rows)


def analyze(runs: Sequence[IndexedRun], query: Query) -> Analysis:
    """Raises `InputError` for an unknown name, with the nearest known one."""
    with_facts = not (runs and _can_do_without_round_facts(runs[0], query))
    return analyze_rows((rows_of(run, query.grain, with_round_facts=with_facts) for run in runs), query)


def analyze_rows(runs: Iterable[Rows], query: Query) -> Analysis:
    """As `analyze`, for a caller that already has each run's rows at the query's grain."""
    if problems := list(_problems(query)):
        raise InputError(*problems)
    chosen, measures = _rows_and_measures(list(runs), query)
    left_out = {rows.run.run_id: reason for rows in chosen if (reason := _why_left_out(rows.run, query))}
    counted_rows = [rows for rows in chosen if rows.run.run_id not in left_out]
    included = [rows.run for rows in counted_rows]
    scales = [(each, scale_of(each, counted_rows)) for each in measures]
    groups = defaultdict[tuple[Value, ...], _Group](lambda: _Group([Tally(*each) for each in scales]))
    for rows in chosen:
        for values, part in rows.grouped_by(query.group_by).items():
            groups[values].add(part, is_counted=rows.run.run_id not in left_out)
    cells, samples, members = [], [], []
    for values in sorted(groups, key=lambda values: tuple(map(in_natural_order, values))):
        group, named = groups[values], dict(zip(query.group_by, values, strict=True))
        found = [tally.estimate(group.size) for tally in group.tallies]
        cells.append(Cell(named, [each for each, _ in found], group.rounds_lost_to_limits))
        samples.append([sample for _, sample in found])
        members.append((named, group.counted))
    pairs = pairs_to_compare(members, query.controls_only) if query.contrasts or query.detect else []
    contrasts = [
        contrast(str(measure), cells[a].group, cells[b].group, samples[a][which], samples[b][which])
        for which, measure in enumerate(measures)
        for a, b in pairs
        if measure.aggregate == "mean" and samples[a][which].by_seed and samples[b][which].by_seed
    ]
    settle(contrasts, query.detect)
    notes = list(_notes(included, measures, query))
    if _mixed_kinds(included):
        notes += _mixed_versions(members)
    if any(each.n > each.seeds == 1 for cell in cells for each in cell.estimates):
        notes.append("Replicas of one seed meet the same cases, so they count as one. Play more seeds.")
    if len(cells) > query.limit:
        notes.append(f"Showing {query.limit:,} of {len(cells):,} cells; --limit raises that.")
    return Analysis(
        grain=query.grain,
        group_by=list(query.group_by),
        measures=[str(each) for each in measures],
        runs=len(included),
        run_ids=[run.run_id for run in included],
        played_by=sorted({rows.run.played_by for rows in chosen}),
        cells=_sorted(cells, query)[: query.limit],
        contrasts=contrasts,
        left_out=left_out,
        notes=notes,
        flagged_wins=FlaggedWins.total([run.flagged_wins for run in included]),
    )


def _can_do_without_round_facts(run: IndexedRun, query: Query) -> bool:
    """Whether the query is sound, and this run has everything that it names among its other fields."""
    if any(_problems(query)):
        return False
    try:
        _rows_and_measures([rows_of(run, query.grain, with_round_facts=False)], query)
    except InputError:
        return False
    return True


def _rows_and_measures(runs: Sequence[Rows], query: Query) -> tuple[list[Rows], list[Measure]]:
    """Only the rows that pass the filters, and only the runs that have some."""
    if not runs:
        raise InputError("no run matches the selection.")
    if not any(rows.keys for rows in runs):
        raise InputError(f"these runs have no values at the {query.grain} grain.")
    fields = fields_in(runs, sought=[*query.group_by, *(text.partition(":")[0] for text in query.filters)])
    fields.metrics.extend({SUCCESS} - set(fields.metrics))
    for name in query.group_by:
        require_dimension("--group-by", name, fields)
    measures = [read_measure(text, fields) for text in query.measures]
    if query.grain != "run" and (columns := [each.key for each in measures if not each.is_metric]):
        raise InputError(f"--measure: {columns[0]} is a figure for a whole run. Use --grain run.")
    for keep in [read_filter(text, fields) for text in query.filters]:
        runs = list(map(keep, runs))
    return [rows for rows in runs if rows.keys], measures


def _problems(query: Query) -> Iterator[str]:
    for name, value, choices in (("grain", query.grain, Grain), ("sort", query.sort, Sort)):
        if value not in get_args(choices):
            yield f"--{name}: {unknown_name(name, value, get_args(choices))}"
    if not 0 <= query.sort_measure < len(query.measures):
        yield f"--sort-measure is {query.sort_measure}, but the {len(query.measures)} measures count from 0."
    for name, count in Counter(query.group_by).items():
        if count > 1:
            yield f"--group-by has {name} twice. Remove one."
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


def _sorted(cells: list[Cell], query: Query) -> list[Cell]:
    sign = {"group": 0, "measure_ascending": 1, "measure_descending": -1}[query.sort]

    def rank(cell: Cell) -> float:
        value = cell.estimates[query.sort_measure].value
        return inf if value is None else sign * value

    return sorted(cells, key=rank) if sign else cells


def _mixed_versions(cells: Sequence[tuple[dict[str, Value], list[IndexedRun]]]) -> Iterator[str]:
    for group, runs in cells:
        if kinds := _mixed_kinds(runs):
            cell = ", ".join(f"{name}={value}" for name, value in group.items())
            yield f"The cell {cell or 'of all runs'} mixes versions of the {' and the '.join(kinds)}."


def _mixed_kinds(runs: Sequence[IndexedRun]) -> list[str]:
    """The kinds of version, such as the prompts', in which runs of one scenario differ."""
    distinct = dict.fromkeys((run.scenario, run.config, tuple(run.versions.items())) for run in runs)
    seen = grouped(
        ((kind, scenario, config if kind == "preset" else ""), version)
        for scenario, config, versions in distinct
        for kind, version in versions
    )
    return list(dict.fromkeys(kind for (kind, *_), versions in seen.items() if len(set(versions)) > 1))


def _notes(runs: Sequence[IndexedRun], measures: Sequence[Measure], query: Query) -> Iterator[str]:
    if forks := [run for run in runs if run.lineage]:
        yield f"Forks: {len(forks):,}. Rounds before a fork are its source's, and are not counted again."
    for key in dict.fromkeys(each.key for each in measures):
        if stale := [run.run_id for run in runs if key.rpartition(".")[2] in run.stale_metrics]:
            yield (
                f"{key} is stale in {counted(len(stale), 'run')}, such as {stale[0]}: "
                "it was measured before the run played on. Evaluate again."
            )
    for key in dict.fromkeys(each.key for each in measures if query.grain != "round"):
        if any(key in run.metrics and run.metrics[key].includes_inherited for run in forks):
            yield f"{key} cannot be split by round, so a fork's score covers its source's rounds too."
    if len(scenarios := {run.scenario for run in runs}) > 1 and not {"scenario", "run_id"} & {
        *query.group_by
    }:
        yield f"These runs are of {len(scenarios)} scenarios. --group-by scenario keeps them apart."
    wins = FlaggedWins.total([run.flagged_wins for run in runs])
    if wins.flagged:
        yield f"{wins} They count as won; evaluate unflagged_success to count them as lost."
    for flag, count in Counter(flag for run in runs for flag in run.verdict_flags).items():
        if flag not in wins.by_flag:
            yield f"Runs with a round marked {flag}: {count:,}. They count: it is what the agents did."
