"""Who plays each seat and who judges, and whether they can all be reached."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from glossogen.authoring.knobs import JudgeKnobs, ModelOverride, SwapAgent
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import COMMAND_LINE, Config, load_config
from glossogen.catalog.scenarios import presets_of
from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.values import (
    BUILTIN,
    BUILTIN_TEAMS,
    DIRECT_PREFIX,
    EXTERNAL,
    MODEL_PROVIDERS,
    PERSON,
    RULES,
    ModelRef,
    RunLimits,
    Swap,
)
from glossogen.providers.endpoints import find_endpoint
from glossogen.providers.prices import missing_prices
from glossogen.support.errors import InputError, unknown_name

_REFERENCE = ModelRef(provider=BUILTIN, model="reference")
_PROVIDERS = (*MODEL_PROVIDERS, BUILTIN, EXTERNAL, PERSON)
_UNNAMED = {BUILTIN: _REFERENCE.model, EXTERNAL: "external", PERSON: PERSON}
_SECONDS_FOR_PEOPLE = {"max_round_duration_seconds": 1800.0, "postmortem_duration_seconds": 600.0}
_JUDGE_KNOBS = ("judge_provider", "judge_model")
_VISIBILITY_KNOB = "replace_agent_default_channel_visibility"


def default_player(provider: str | None, model: str | None) -> ModelRef:
    if provider is None and model is None:
        return _REFERENCE
    if provider is None:
        raise InputError(f"--model {model} needs --provider, one of: {', '.join(_PROVIDERS)}.")
    return _player(provider, model, "--provider", "--model")


def _player(provider: str, model: str | None, provider_option: str, model_option: str) -> ModelRef:
    if provider not in _PROVIDERS:
        raise InputError(f"{provider_option}: {unknown_name('provider', provider, _PROVIDERS)}")
    if not (model := model or _UNNAMED.get(provider)):
        raise InputError(f"{provider_option} {provider} needs {model_option}.")
    if provider == BUILTIN and model not in BUILTIN_TEAMS:
        problem = unknown_name("built-in team", model, BUILTIN_TEAMS)
        raise InputError(f"{model_option}: {problem} For a model, set {provider_option} too.")
    return ModelRef(provider=provider, model=model)


def cast_seats(scenario: AnyScenario, default: ModelRef, problems: list[str]) -> dict[str, ModelRef]:
    players = {}
    for seat in scenario.seats():
        override: ModelOverride = scenario.knobs.model_overrides.get(seat.id, ModelOverride())
        provider = override.provider or default.provider
        model = override.model or (default.model if provider == default.provider else None)
        try:
            players[seat.id] = _player(
                provider, model, f"agents.{seat.id}.provider", f"agents.{seat.id}.model"
            )
        except InputError as error:
            problems += error.problems
        if provider in (EXTERNAL, PERSON) and scenario.knobs.memory_of(seat.id) is not None:
            problems.append(
                f"memory_rounds cannot hold for {seat.id}: an external player has its own memory."
            )
        turnover = scenario.knobs.generations
        if provider == EXTERNAL and turnover.every_rounds and seat.id in (turnover.seats or [seat.id]):
            problems.append(f"{seat.id} is an external player's, so leave it out of generations.seats.")
        if provider == BUILTIN and seat.role not in scenario.programs:
            problems.append(f"no built-in program plays {seat.id}. Name a model with --model and --provider.")
    return players


def allow_time_for_people(scenario: AnyScenario, config: Config) -> None:
    """Raise the time limits that the user did not choose. A preset's are meant for models."""
    knobs = scenario.knobs
    longer = {name: max(getattr(knobs, name), least) for name, least in _SECONDS_FOR_PEOPLE.items()}
    if not knobs.postmortem_enabled:
        del longer["postmortem_duration_seconds"]
    scenario.knobs = knobs.model_copy(update={name: longer[name] for name in longer.keys() - config.chosen})


def scheduled_players(scenario: AnyScenario, from_round: int = 0) -> list[ModelRef]:
    events = scenario.knobs.scheduled_events
    return [event.player for event in events if isinstance(event, SwapAgent) and event.at_round >= from_round]


def everyone_in(
    scenario: AnyScenario, players: Mapping[str, ModelRef], from_round: int = 0
) -> list[ModelRef]:
    """Every distinct player and judge from that round on."""
    return list(
        dict.fromkeys(
            [*players.values(), *scheduled_players(scenario, from_round), *scenario.get_judge_models()[:1]]
        )
    )


def newcomer_problems(scenario: AnyScenario, swap: Swap) -> Iterator[str]:
    roles = {seat.id: seat.role for seat in scenario.seats()}
    if swap.agent_id not in roles:
        yield unknown_name("seat", swap.agent_id, roles)
    elif swap.provider == BUILTIN and roles[swap.agent_id] not in scenario.programs:
        yield f"no built-in program plays {swap.agent_id}."
    if swap.provider == EXTERNAL or (swap.player.is_person and isinstance(swap, SwapAgent)):
        yield "a newcomer must be a model or a built-in program, or in a fork a person."
    elif swap.player.is_person and scenario.knobs.memory_of(swap.agent_id) is not None:
        yield f"memory_rounds cannot make a person forget. Lift it for {swap.agent_id}."
    try:
        _player(swap.provider, swap.model, "the newcomer's provider", "the newcomer's model")
        if swap.provider == BUILTIN and not swap.model:
            yield f"the newcomer's model must be named: {' or '.join(BUILTIN_TEAMS)}."
    except InputError as error:
        yield from error.problems
    # A misspelled channel would be shown in full. The presets may name channels that only other knobs create.
    known = {each.id for each in scenario.channels()} | set(
        scenario.knobs.replace_agent_default_channel_visibility
    )
    for channel_id in swap.channel_visibility:
        if channel_id not in known and not channel_id.startswith(DIRECT_PREFIX):
            yield unknown_name("channel", channel_id, known)


def unknown_seats(config: Config, seat_ids: Collection[str]) -> Iterator[str]:
    named = config.values.get("model_overrides")
    for seat_id in named if isinstance(named, dict) else ():
        if seat_id not in seat_ids:
            yield f"{config.place(('model_overrides', seat_id))}: {unknown_name('seat', seat_id, seat_ids)}"


def unknown_channels(scenario: AnyScenario, config: Config) -> Iterator[str]:
    """A channel that was meant to be hidden, but is misspelled, would be shown to a newcomer."""
    known = {each.id for each in scenario.channels()}
    named = {each for each in getattr(scenario.knobs, _VISIBILITY_KNOB) if not each.startswith(DIRECT_PREFIX)}
    if named - known:  # The presets may name channels that only other knobs create.
        known.update(*(preset.get(_VISIBILITY_KNOB, ()) for preset in _preset_values(scenario)))
    for channel_id in sorted(named - known):
        place = config.place((_VISIBILITY_KNOB, channel_id))
        yield f"{place}: {_VISIBILITY_KNOB}: {unknown_name('channel', channel_id, known)}"


def _preset_values(scenario: AnyScenario) -> Iterator[dict[str, Any]]:
    return (load_config(type(scenario), name).values for name in presets_of(type(scenario)))


def half_named_judge(scenario: AnyScenario, config: Config) -> Iterator[str]:
    """A judge whose provider was changed without its model, or the other way round."""
    knobs = scenario.knobs
    if not isinstance(knobs, JudgeKnobs):
        return
    provider, model = knobs.judge_provider, knobs.judge_model
    if provider == RULES:
        if model != RULES and config.overridden.intersection(_JUDGE_KNOBS) == {"judge_model"}:
            yield f"{COMMAND_LINE}: judge_model would do nothing while judge_provider is rules. Set both."
    elif provider in MODEL_PROVIDERS:
        written = next((each for each in reversed(config.documents) if "judge_model" in each.data), None)
        left_from_preset = (
            written is not None
            and "judge_model" not in config.overridden
            and written.name in presets_of(type(scenario))
            and written.data.get("judge_provider", provider) != provider
        )
        if left_from_preset or model in ("", RULES):
            place = config.place(("judge_provider",))
            yield f"{place}: judge_provider is {provider}, so set judge_model too: it is {model!r}."


def settle_judge(scenario: AnyScenario, config: Config, *, may_go_offline: bool) -> None:
    """If no model has a seat and the user did not choose the judge, switch to the rules judge."""
    knobs = scenario.knobs
    if not isinstance(knobs, JudgeKnobs):
        return
    unchosen = config.overridden.isdisjoint(_JUDGE_KNOBS) and any(
        all(preset.get(name) == getattr(knobs, name) for name in _JUDGE_KNOBS)
        for preset in _preset_values(scenario)
    )
    if knobs.judge_provider == RULES or (unchosen and may_go_offline):
        scenario.knobs = knobs.model_copy(update=dict.fromkeys(_JUDGE_KNOBS, RULES))


def _other_judges(seated: list[ModelRef]) -> str:
    if not seated:
        return "Or judge offline: judge_provider=rules."
    provider = seated[0].provider
    model = PROVIDERS[provider].small_model or seated[0].model
    override = shlex.join([f"judge_provider={provider}", f"judge_model={model}"])
    return f"Or judge with the provider at hand: add {override}"


def access_problems(
    players: Iterable[ModelRef], judge: ModelRef | None, limits: RunLimits, environment: Mapping[str, str]
) -> Iterator[str]:
    """Missing keys and addresses, and prices that a cost cap would need."""
    seated = [ref for ref in players if ref.is_model]
    if judge and not judge.is_model and judge.provider != RULES:
        yield "judge_provider: " + unknown_name("provider", judge.provider, (*MODEL_PROVIDERS, RULES))
    models = list(dict.fromkeys([*seated, judge] if judge and judge.is_model else seated))
    for ref in models:
        try:
            find_endpoint(ref, environment)
        except InputError as error:
            yield str(error) if ref in seated else f"the judge: {error} {_other_judges(seated)}"
    yield from missing_prices(models, limits)
