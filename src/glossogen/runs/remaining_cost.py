"""What a fork, or a run that is partly played, would cost from here on."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentSwappedMidRun, RunForked
from glossogen.models.recording import Recording
from glossogen.providers.projection import CostEstimate, Projection, total
from glossogen.runs.estimate import caps_below, estimate_cost, with_cap_warnings
from glossogen.runs.fork_copies import finished_rounds
from glossogen.runs.forks import Fork, check_fork
from glossogen.runs.opening import check_resume, require_replayable
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan


def estimate_fork(
    fork: Fork, options: RunOptions, runs_dir: Path, environment: Mapping[str, str]
) -> CostEstimate:
    plan = as_whole_run(fork_opening(*check_fork(fork, options, environment)))
    estimate = estimate_from_round(plan, fork.round_start, runs_dir)
    return with_cap_warnings(estimate, plan.started.limits)


def estimate_resume(
    run_dir: Path, options: RunOptions, runs_dir: Path, environment: Mapping[str, str]
) -> CostEstimate:
    recorded = read_run(run_dir)
    require_replayable(recorded)
    game, _, changes = check_resume(recorded, options, environment)
    plan = as_whole_run(Recording([*recorded.events, *filter(None, [changes])]))
    first_round, last_round = finished_rounds(recorded) + 1, plan.started.scenario_config["round_count"]
    if first_round > last_round:
        nothing = total([])
        return CostEstimate(
            nothing, nothing, ["This run is complete. A higher round_count extends it."], nothing
        )
    estimate, limits = estimate_from_round(plan, first_round, runs_dir), plan.started.limits
    spend = game.total_spend()
    spent = Projection(spend.calls, spend.counted_tokens, spend.counted_cost(limits.prices))
    in_all = total([spent, estimate.likely or estimate.low])
    scope = f"This is for rounds {first_round} to {last_round}. A round that was cut off counts in full."
    warnings = [f"Warning: with what is spent already, {each}." for each in caps_below(in_all, limits)]
    return replace(estimate, assumptions=[*warnings, scope, *estimate.assumptions])


def fork_opening(copied: Recording, forked: RunForked) -> Recording:
    """A fork's log up to where it starts to play, with its newcomer seated."""
    swaps = [
        AgentSwappedMidRun(agent_id=swap.agent_id, new_model=swap.model, new_provider=swap.provider)
        for swap in filter(None, [forked.swap])
    ]
    return Recording([*copied.events, forked, *swaps])


def as_whole_run(run: Recording) -> RunPlan:
    """A plan to play the run from round 1, with the knobs and players that it has now."""
    now = {"scenario_config": run.settings.scenario_config, "limits": run.settings.limits}
    started = run.started.model_copy(update=now | {"players": run.players(), "judge": run.judge})
    return RunPlan(load_scenario(started.scenario_name), started)


def estimate_from_round(plan: RunPlan, first_round: int, runs_dir: Path) -> CostEstimate:
    """Estimate the whole run and subtract its earlier rounds, so that resending their history is counted."""
    whole = estimate_cost(plan, runs_dir)
    if first_round == 1:
        return whole
    shorter = {"round_count": first_round - 1, "scheduled_events": [], "interventions": []}
    started = plan.started.model_copy(update={"scenario_config": plan.started.scenario_config | shorter})
    try:
        earlier = estimate_cost(RunPlan(plan.scenario, started), runs_dir)
    except ValidationError:
        too_high = "The rounds that are played already are priced too, so the figures are too high."
        return replace(whole, assumptions=[*whole.assumptions, too_high])
    likely = _less(whole.likely, earlier.likely) if whole.likely and earlier.likely else None
    return CostEstimate(
        _less(whole.low, earlier.low), _less(whole.high, earlier.high), whole.assumptions, likely
    )


def _less(whole: Projection, part: Projection) -> Projection:
    cost = None if whole.cost_usd is None or part.cost_usd is None else whole.cost_usd - part.cost_usd
    return Projection(whole.calls - part.calls, whole.tokens - part.tokens, cost)
