"""What a sweep's judged and probing metrics would cost, on runs that may not have been played yet."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from glossogen.evaluation.calls import CallPool
from glossogen.evaluation.registry import probes_seats
from glossogen.experiments.sweep.cells import Draft
from glossogen.experiments.sweep.jobs import Scoring, score
from glossogen.journal.writer import LogWriter
from glossogen.models.event import (
    AgentRegistered,
    AgentSwappedMidRun,
    RoundAdvanced,
    RunForked,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase
from glossogen.providers.projection import CostEstimate, total
from glossogen.runs.plan import RunPlan
from glossogen.runs.rehearsal import has_programs, rehearse

_REHEARSED = (
    "Calls made for metrics are included, as priced on the reference team's games. "
    "Models write more, and may talk where that team is silent, so expect these to cost more."
)
_LEFT_OUT = (
    "Calls made for metrics are not in these figures, for want of a built-in team. --max-cost counts them."
)


def price_scoring(folder: Path, scoring: Scoring) -> CostEstimate:
    """Of a run that is played. Answers that it has cached are free."""
    pool = CallPool.under(scoring.limits, dry_run=True)
    asyncio.run(score(folder, scoring, pool))
    asked = pool.estimate()
    return CostEstimate(asked.low, asked.high, [])


def price_future_scoring(draft: Draft, scoring: Scoring) -> CostEstimate:
    plan = draft.plan
    is_paid = scoring.judge or probes_seats(scoring.metrics, scoring.options)
    if not has_programs(plan.new_scenario()):
        return CostEstimate(total([]), total([]), [_LEFT_OUT] if is_paid else [])
    fork = next(reversed(draft.opening.of_type(RunForked)), None)
    with TemporaryDirectory() as scratch:
        with LogWriter(Path(scratch, f"{plan.started.scenario_name}.jsonl")) as log:
            log.continue_after(0)
            for event in _stand_in_events(plan, fork):
                log.append(event.model_copy())
            log.flush()
        priced = price_scoring(log.path, scoring)
    return CostEstimate(priced.low, priced.high, [_REHEARSED] if is_paid else [])


def _stand_in_events(plan: RunPlan, fork: RunForked | None) -> Iterator[EventBase]:
    """The reference team's game under the names of the run's players, since only models are questioned."""
    started, knobs = plan.started, dict(plan.started.scenario_config)
    if fork and fork.swap:
        swap = {"type": "swap_agent", "at_round": fork.round_start, **fork.swap.model_dump(mode="json")}
        knobs["scheduled_events"] = [*knobs["scheduled_events"], swap]
    scenario = RunPlan(plan.scenario, started.model_copy(update={"scenario_config": knobs})).new_scenario()
    for event in rehearse(scenario, "reference"):
        if fork and isinstance(event, RoundAdvanced) and event.round_number == fork.round_start:
            yield fork
        if isinstance(event, SimulationStarted):
            yield started
        elif isinstance(event, AgentRegistered):
            yield event.model_copy(update=started.players[event.agent_id].model_dump())
        elif isinstance(event, AgentSwappedMidRun) and not event.player.is_model:
            player = started.players[event.agent_id]
            yield event.model_copy(update={"new_provider": player.provider, "new_model": player.model})
        else:
            yield event
