"""What the rest of a sweep would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import Value, run_fields
from glossogen.experiments.sweep.matching import Match
from glossogen.experiments.sweep.planning import Planned, SweepPlan
from glossogen.providers.projection import Projection, total
from glossogen.runs.estimate import estimate_cost
from glossogen.runs.plan import RunPlan

_NOTHING = Projection(0, 0, 0.0)


@dataclass(frozen=True)
class CellEstimate:
    group: dict[str, Value]
    runs: int
    finished: int
    low: Projection
    high: Projection


def price_sweep(plan: SweepPlan, matches: Mapping[str, Match]) -> tuple[list[CellEstimate], list[str]]:
    """By cell, and the assumptions. One run stands for its cell; one that was cut off counts in full."""
    cells = grouped((tuple(map(run_fields(each.placeholder).get, plan.group_by)), each) for each in plan.runs)
    estimates, assumptions = [], list[str]()
    for values, runs in cells.items():
        found = [matches.get(each.job.place.key) for each in runs]
        finished = sum(match is not None and match.is_played for match in found)
        low, high = (total([one] * (len(runs) - finished)) for one in _one_run(runs[0], assumptions))
        estimates.append(
            CellEstimate(dict(zip(plan.group_by, values, strict=True)), len(runs), finished, low, high)
        )
    if plan.spec.judge or plan.spec.probe_replicas:
        assumptions.append("Calls made for metrics are not in these figures. --max-cost counts them.")
    return estimates, list(dict.fromkeys(assumptions))


def _one_run(planned: Planned, assumptions: list[str]) -> Sequence[Projection]:
    if not planned.job.models:
        return _NOTHING, _NOTHING
    plan = planned.draft.plan
    whole = estimate_cost(plan)
    assumptions += whole.assumptions
    if not (copied_rounds := planned.placeholder.first_own_round - 1):
        return whole.low, whole.high
    knobs = plan.started.scenario_config | {"round_count": copied_rounds, "scheduled_events": []}
    try:
        copied = estimate_cost(
            RunPlan(plan.scenario, plan.started.model_copy(update={"scenario_config": knobs}))
        )
    except ValidationError:
        assumptions.append("These forks are priced as whole runs, which is too high.")
        return whole.low, whole.high
    return _less(whole.low, copied.low), _less(whole.high, copied.high)


def _less(whole: Projection, part: Projection) -> Projection:
    cost = None if whole.cost_usd is None or part.cost_usd is None else whole.cost_usd - part.cost_usd
    return Projection(whole.calls - part.calls, whole.tokens - part.tokens, cost)
