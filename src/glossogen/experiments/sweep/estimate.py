"""What the rest of a sweep would cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import Value, run_fields
from glossogen.experiments.sweep.matching import Match
from glossogen.experiments.sweep.planning import Planned, SweepPlan
from glossogen.providers.projection import Projection, total
from glossogen.runs.remaining_cost import estimate_from_round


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
        unfinished = [(each, match) for each, match in found if not (match and match.is_played)]
        by_round = grouped((_next_round(each, match), each) for each, match in unfinished if each.job.models)
        lows, highs, likelies = list[Projection](), list[Projection](), list[Projection]()
        for first_round, alike in by_round.items():
            one = estimate_from_round(alike[0].draft.plan, first_round, runs_dir)
            lows += [one.low] * len(alike)
            highs += [one.high] * len(alike)
            likelies += [one.likely or one.low] * len(alike)
            assumptions += one.assumptions
        group, finished = dict(zip(plan.group_by, values, strict=True)), len(runs) - len(unfinished)
        estimates.append(CellEstimate(group, len(runs), finished, total(lows), total(highs), total(likelies)))
    if plan.spec.judge or plan.spec.probe_replicas:
        assumptions.append("Calls made for metrics are not in these figures. --max-cost counts them.")
    return estimates, list(dict.fromkeys(assumptions))


def _next_round(planned: Planned, match: Match | None) -> int:
    """A round that was cut off counts in full."""
    return max(planned.placeholder.first_own_round, match.run.rounds_played + 1 if match else 1)
