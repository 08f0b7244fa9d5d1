"""Checks an environment's settings, with the code that checks a run's."""

from collections.abc import Mapping, Sequence
from os import PathLike

from glossogen.authoring.knobs import JudgeKnobs, SwapAgent
from glossogen.authoring.scenario import AnyScenario, Scenario
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.models.values import BUILTIN, BUILTIN_TEAMS, RULES, ModelRef
from glossogen.providers.endpoints import stand_in_environment
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.support.errors import InputError, unknown_name

_PROVIDER = "self-hosted"
"""The provider that the log records for the caller's seats, since they use its message format."""


def plan_environment(
    wanted: str | type[AnyScenario],
    config: str | PathLike[str] | None,
    knobs: Mapping[str, object],
    seats: Sequence[str] | None,
    team: str,
    model: str,
) -> RunPlan:
    scenario = load_scenario(wanted) if isinstance(wanted, str) else wanted
    if not (isinstance(scenario, type) and issubclass(scenario, Scenario)):
        raise InputError("scenario must be a name or a subclass of Scenario.")
    if team not in BUILTIN_TEAMS:
        raise InputError(unknown_name("built-in team", str(team), BUILTIN_TEAMS))
    if "seed" in knobs:
        raise InputError("give the seed to reset(), not as a knob.")
    if seats is not None and (isinstance(seats, str) or not seats):
        raise InputError('seats must list at least one seat, as in ["player_a"].')
    defaults: dict[str, object] = {"virtual_clock": True, "compaction.enabled": False}
    if issubclass(scenario.knobs_class(), JudgeKnobs):
        defaults |= {"judge_provider": RULES, "judge_model": RULES}
    for seat_id in seats or ():
        defaults |= {f"agents.{seat_id}.provider": _PROVIDER, f"agents.{seat_id}.model": model}
    preset = "knobs_strict" if "knobs_strict" in presets_of(scenario) else "knobs_default"
    options = RunOptions(
        scenario=wanted if isinstance(wanted, str) else scenario.folder().name,
        config=str(config or preset),
        provider=BUILTIN if seats else _PROVIDER,
        model=team if seats else model,
        knobs=defaults | dict(knobs),
    )
    try:
        plan = plan_run(options, stand_in_environment(), scenario)
    except InputError as error:
        problems = (
            each.replace("command line: ", "").replace("--config", "config") for each in error.problems
        )
        raise InputError(*problems) from error
    checked = plan.new_scenario().knobs
    if checked.compaction.enabled or (plan.started.judge and plan.started.judge.provider != RULES):
        raise InputError(
            "an environment calls no model: turn compaction off, and give a judge as a function."
        )
    for seat_id, player in _occupants(plan):
        if player.provider not in (_PROVIDER, BUILTIN):
            raise InputError(
                f"{player} cannot play {seat_id} in an environment. List the seats that you play in seats, "
                f"and give a newcomer that you play the provider {_PROVIDER}."
            )
    return plan


def callers_seats(plan: RunPlan) -> list[str]:
    """The seats that the caller plays from the start, or takes over in a scheduled swap."""
    own = {seat_id for seat_id, player in _occupants(plan) if player.is_model}
    return [seat_id for seat_id in plan.started.players if seat_id in own]


def _occupants(plan: RunPlan) -> list[tuple[str, ModelRef]]:
    swaps = (each for each in plan.new_scenario().knobs.scheduled_events if isinstance(each, SwapAgent))
    return [*plan.started.players.items(), *((swap.agent_id, swap.player) for swap in swaps)]
