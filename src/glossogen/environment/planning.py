"""Checking an environment's settings, as those of a run are checked."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike

from glossogen.authoring.knobs import JudgeKnobs, SwapAgent
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.models.values import BUILTIN, RULES
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.support.errors import InputError

_PROVIDER = "self-hosted"
"""The caller's seats are logged as this provider's, whose form of messages they use."""


def plan_environment(
    wanted: str | type[AnyScenario],
    config: str | PathLike[str] | None,
    knobs: Mapping[str, object],
    seats: Sequence[str] | None,
    team: str,
    model: str,
) -> RunPlan:
    scenario = load_scenario(wanted) if isinstance(wanted, str) else wanted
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
    # The plan wants an address for every model. Nothing is ever sent to this one.
    addresses = {"SELF_HOSTED_BASE_URLS": json.dumps({model: "http://127.0.0.1/v1"})}
    try:
        plan = plan_run(options, addresses, scenario)
    except InputError as error:
        raise InputError(*(problem.replace("command line: ", "") for problem in error.problems)) from error
    checked = plan.new_scenario().knobs
    if checked.compaction.enabled or (plan.started.judge and plan.started.judge.provider != RULES):
        raise InputError(
            "an environment calls no model: turn compaction off, and give a judge as a function."
        )
    newcomers = (each.player for each in checked.scheduled_events if isinstance(each, SwapAgent))
    if any(
        not (each.is_model or each.provider == BUILTIN)
        for each in (*plan.started.players.values(), *newcomers)
    ):
        raise InputError("an environment has no external seats. List the seats that you play in seats.")
    return plan
