"""What may change when a run is resumed. Anything else would make it another experiment."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import Config, apply_overrides, load_config
from glossogen.models.event import SettingsChanged
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import set_up
from glossogen.runs.seat_assignment import access_problems, scheduled_players
from glossogen.support.errors import InputError

_MAY_CHANGE = (
    "round_count",
    "compaction",
    "agent_max_tokens",
    "max_round_duration_seconds",
    "postmortem_duration_seconds",
)
_FORK = "To play on under other conditions, fork the run: glossogen resume-at-round, or replace-agent."


def requested_changes(
    run: Recording, scenario_class: type[AnyScenario], options: RunOptions, environment: Mapping[str, str]
) -> SettingsChanged | None:
    started, current = run.started, run.settings
    if options.config is None:
        config = Config("the run's knobs", deepcopy(current.scenario_config))
    else:
        config = load_config(scenario_class, options.config)
    apply_overrides(config, options.overrides)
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
    for name, value in after.items():
        if value != before[name] and name not in _MAY_CHANGE:
            problems.append(
                f"{name} cannot change on resume: it was {before[name]!r}, not {value!r}. {_FORK}"
            )
    if after["round_count"] < before["round_count"]:
        problems.append(f"round_count can only rise on resume: it was {before['round_count']}. {_FORK}")
    if run.status != "scenario_complete" or after["round_count"] != before["round_count"]:
        problems += access_problems(
            [*run.players().values(), *scheduled_players(scenario, run.events[-1].round_number)],
            run.judge,
            limits,
            environment,
        )
    if problems:
        raise InputError(*problems)
    changes = differences(
        before | current.limits.model_dump(mode="json"), after | limits.model_dump(mode="json")
    )
    return SettingsChanged(changes=changes, scenario_config=after, limits=limits) if changes else None


def with_defaults(scenario_class: type[AnyScenario], recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded knobs, with the defaults of those that were added since."""
    knobs: dict[str, Any] = scenario_class.knobs_class().model_validate(recorded).model_dump(mode="json")
    return knobs


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (before[name], value) for name, value in after.items() if value != before[name]}
