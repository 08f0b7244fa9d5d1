"""What may change when a run is resumed. Anything else would make it another experiment."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from glossogen.authoring.knobs import JUDGE_CHOICE
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import Config, load_config
from glossogen.catalog.scenarios import presets_of
from glossogen.models.event import JudgeVerdictReceived, LlmResponseReceived, Reconfigured, SettingsChanged
from glossogen.models.model_settings import DELIVERY
from glossogen.models.recording import Recording
from glossogen.models.tool_names import WAIT
from glossogen.models.values import RULES, ModelRef, ToolCall
from glossogen.players.program import rules_verdict
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import set_up
from glossogen.runs.scenario_errors import describe_exception
from glossogen.runs.seat_assignment import access_problems, scheduled_players
from glossogen.runs.seat_settings import newcomers_settings, unusable_settings
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError

MAY_CHANGE = (
    "round_count",
    "compaction",
    "agent_max_tokens",
    "max_round_duration_seconds",
    "postmortem_duration_seconds",
)
_SIT_OUT = ToolCall(call_id="idle", tool_name=WAIT, arguments={"wait_for": "next_round"})
_FORK = "To play on under other conditions, fork the run: glossogen resume-at-round, or replace-agent."


def requested_changes(
    run: Recording, scenario_class: type[AnyScenario], options: RunOptions, environment: Mapping[str, str]
) -> SettingsChanged | None:
    started, current = run.started, run.settings
    if options.config is None:
        config = Config("the run's knobs", deepcopy(current.scenario_config))
    else:
        config = load_config(scenario_class, options.config)
    options.apply_to(config)
    problems = config.problems
    recorded = {"scenario": started.scenario_name, "provider": started.provider, "model": started.model}
    for name, was in recorded.items():
        if (asked := getattr(options, name)) not in (None, was):
            problems.append(f"this run's {name} is {was}, not {asked}. {_FORK}")
    limits = options.limits(current.limits, started.model, problems)
    default = ModelRef(provider=started.provider, model=started.model)
    scenario, _ = set_up(
        started.scenario_name, scenario_class, config, default, keep_judge=options.config is None
    )
    if scenario is None:
        raise InputError(*problems)

    before = with_defaults(scenario_class, current.scenario_config)
    original = with_defaults(scenario_class, started.scenario_config)
    after = scenario.knobs.model_dump(mode="json")
    if options.config is not None:
        # Repeating the first command does not undo what an earlier resume changed.
        after = {name: before[name] if value == original[name] else value for name, value in after.items()}
    if options.config == started.config_name and options.config in presets_of(scenario_class):
        # Nor does it bring in what a later release changed in the preset.
        after |= {name: before[name] for name in after.keys() - config.overridden - set(MAY_CHANGE)}
    may_change = MAY_CHANGE if run.of_type(JudgeVerdictReceived) else (*MAY_CHANGE, *JUDGE_CHOICE)
    for name, value in after.items():
        if _without_delivery(name, value) != _without_delivery(name, before[name]) and name not in may_change:
            problems.append(
                f"{name} cannot change on resume: it was {before[name]!r}, not {value!r}. {_FORK}"
            )
    if after["round_count"] < before["round_count"]:
        problems.append(f"round_count can only rise on resume: it was {before['round_count']}. {_FORK}")
    is_new_judge = any(after.get(name) != before.get(name) for name in JUDGE_CHOICE)
    if run.status != "scenario_complete" or after["round_count"] != before["round_count"]:
        judge = run.judge
        if is_new_judge:
            judge = ModelRef(provider=after["judge_provider"], model=after["judge_model"])
        else:
            require_callable_judge(run, _FORK)
        to_come = [*run.players().values(), *scheduled_players(scenario, run.events[-1].round_number)]
        problems += access_problems(to_come, judge, limits, environment)
        problems += unusable_settings(
            scenario, run.players(), environment, newcomers_settings(run), run.events[-1].round_number + 1
        )
    if problems:
        raise InputError(*dict.fromkeys(problems))
    changes = differences(
        before | current.limits.model_dump(mode="json"), after | limits.model_dump(mode="json")
    )
    return SettingsChanged(changes=changes, scenario_config=after, limits=limits) if changes else None


def require_callable_judge(run: Recording, advice: str) -> None:
    if (judge := run.judge) and not judge.is_model and judge.provider != RULES:
        raise InputError(f"{judge} judged this game in an environment, and a run cannot call it. {advice}")


def _without_delivery(name: str, value: Any) -> Any:
    """A knob's value, without the model settings that may change on resume."""
    if name == "model_overrides":
        return {
            seat: {key: _without_delivery(key, each) for key, each in own.items()}
            for seat, own in value.items()
        }
    if name.endswith("model_settings"):
        return {key: each for key, each in value.items() if key not in DELIVERY}
    return value


def require_playable(scratch: RunState, changes: Reconfigured) -> None:
    """Try a change on a copy of the run, since one that is logged and then fails can never be undone.

    Added rounds are played through with idle seats: a scenario may have prepared only the first ones.
    """
    engine = scratch.engine
    is_longer = changes.scenario_config["round_count"] > engine.scenario.knobs.round_count
    try:
        engine.step(changes)
        while is_longer and not engine.finished:
            if engine.verdict_request:
                engine.step(rules_verdict(engine.verdict_request))
                continue
            seat_id, request = next(iter(engine.turn_requests.items()))
            engine.step(
                LlmResponseReceived(
                    agent_id=seat_id, round_number=request.round_number, tool_calls=[_SIT_OUT]
                )
            )
    except Exception as error:
        raise InputError(
            f"{scratch.started.scenario_name} cannot play on after a change of {', '.join(changes.changes)}: "
            f"in round {engine.scenario.round_number}, {describe_exception(error)}. "
            "The run was left as it is. Start a new one with those knobs."
        ) from error


def with_defaults(scenario_class: type[AnyScenario], recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded knobs, with the defaults of those that were added since."""
    knobs: dict[str, Any] = scenario_class.knobs_class().model_validate(recorded).model_dump(mode="json")
    return knobs


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (before[name], value) for name, value in after.items() if value != before[name]}
