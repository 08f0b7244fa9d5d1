"""What the rest of a sweep would cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from glossogen.evaluation.metric import grouped
from glossogen.evaluation.registry import may_call_models
from glossogen.experiments.analysis.fields import Value, run_fields
from glossogen.experiments.sweep.matching import Match
from glossogen.experiments.sweep.planning import Planned, SweepPlan
from glossogen.experiments.sweep.scoring_cost import price_future_scoring, price_scoring
from glossogen.providers.projection import CostEstimate, Projection, total
from glossogen.runs.remaining_cost import estimate_from_round

_Cell = Sequence[tuple[Planned, Match | None]]


@dataclass(frozen=True)
class CellEstimate:
    group: dict[str, Value]
    runs: int
    finished: int
    low: Projection
    high: Projection
    likely: Projection


def price_sweep(
    plan: SweepPlan, matches: Mapping[str, Match], runs_dir: Path
) -> tuple[list[CellEstimate], list[str]]:
    """By cell, and the assumptions. One run stands for those of its cell that go on from the same round."""
    cells = grouped((tuple(map(run_fields(each.placeholder).get, plan.group_by)), each) for each in plan.runs)
    estimates, assumptions = [], list[str]()
    for values, runs in cells.items():
        found = [(each, matches.get(each.job.place.key)) for each in runs]
        parts = [*_games(found, runs_dir), *_scorings(found)]
        low, high = total(each.low for each in parts), total(each.high for each in parts)
        likely = total(each.likely or each.low for each in parts)
        finished = sum(bool(match and match.is_played) for _, match in found)
        group = dict(zip(plan.group_by, values, strict=True))
        estimates.append(CellEstimate(group, len(runs), finished, low, high, likely))
        assumptions += (line for each in parts for line in each.assumptions)
    return estimates, list(dict.fromkeys(assumptions))


def _games(cell: _Cell, runs_dir: Path) -> Iterator[CostEstimate]:
    """An estimate for each run with rounds left."""
    to_play = (
        (_next_round(each, match), each)
        for each, match in cell
        if each.job.models and not (match and match.is_played)
    )
    for first_round, alike in grouped(to_play).items():
        yield from [estimate_from_round(alike[0].draft.plan, first_round, runs_dir)] * len(alike)


def _scorings(cell: _Cell) -> Iterator[CostEstimate]:
    """An estimate for each run whose metrics will call a model."""
    scoring, unplayed = cell[0][0].job.scoring, []
    if not any(map(may_call_models, scoring.metrics)):
        return
    for each, match in cell:
        if not (match and match.is_played):
            unplayed.append(each)
        elif not match.is_scored(scoring.metrics):
            yield price_scoring(match.run.folder, scoring)
    if unplayed:
        yield from [price_future_scoring(unplayed[0].draft, scoring)] * len(unplayed)


def _next_round(planned: Planned, match: Match | None) -> int:
    """A round that was cut off counts in full."""
    return max(planned.placeholder.first_own_round, match.run.rounds_played + 1 if match else 1)
