"""Checking everything about a new run before anything is spent or any folder made."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glossogen.authoring.knobs import SetPostmortem, SwapAgent
from glossogen.authoring.random_draws import Unplayable
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import Config, load_config, preset_knobs, validate_knobs
from glossogen.catalog.scenarios import load_scenario, presets_of, scenario_entry_points
from glossogen.engine.engine import Engine
from glossogen.engine.phases import deal
from glossogen.engine.prompting import open_channels
from glossogen.models.event import ENGINE_VERSION, SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.models.values import ChannelInfo, ModelRef, RunLimits
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.runs.build import build_commit, build_version
from glossogen.runs.options import RunOptions
from glossogen.runs.scenario_errors import scenario_code
from glossogen.runs.seat_assignment import (
    access_problems,
    allow_time_for_people,
    cast_seats,
    default_player,
    everyone_in,
    half_named_judge,
    newcomer_problems,
    scheduled_players,
    settle_judge,
    unknown_channels,
    unknown_seats,
)
from glossogen.runs.seat_settings import unusable_settings
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import fingerprint


@dataclass(frozen=True)
class RunPlan:
    scenario: type[AnyScenario]
    started: SimulationStarted
    chosen_knobs: Collection[str] = ()

    def new_scenario(self) -> AnyScenario:
        return self.scenario(self.scenario.knobs_class().model_validate(self.started.scenario_config))

    def everyone(self) -> list[ModelRef]:
        return everyone_in(self.new_scenario(), self.started.players)

    def opening_events(self) -> list[EventBase]:
        """What the run would log before its first request."""
        with scenario_code(self.started.scenario_name):
            return Engine(self.new_scenario()).step(self.started)


def plan_run(
    options: RunOptions, environment: Mapping[str, str], scenario_class: type[AnyScenario] | None = None
) -> RunPlan:
    """Raises `InputError` with every problem that can be found. `scenario_class` need not be installed."""
    if options.scenario is None:
        raise InputError(f"name a scenario: {', '.join(scenario_entry_points())}.")
    scenario_class = scenario_class or load_scenario(options.scenario)
    if options.config is None:
        presets = ", ".join(presets_of(scenario_class))
        raise InputError(
            f"--config is required: a file, or one of the presets of {options.scenario}: {presets}."
        )
    config = load_config(scenario_class, options.config)
    options.apply_to(config)
    problems = config.problems
    try:
        default = default_player(options.provider, options.model)
    except InputError as error:
        problems += error.problems
        default = None
    limits = options.limits(RunLimits(), default.model if default else "", problems)
    scenario, players = set_up(options.scenario, scenario_class, config, default)
    judge = next(iter(scenario.get_judge_models()), None) if scenario and default else None
    if scenario and default:
        problems += access_problems(
            [*players.values(), *scheduled_players(scenario)], judge, limits, environment
        )
        problems += unusable_settings(scenario, players, environment)
        cast = {each.model for each in everyone_in(scenario, players)}
        problems += [
            "--price: " + unknown_name("model", name, cast) for name in limits.prices if name not in cast
        ]
    elif default:
        problems += access_problems([default], None, RunLimits(), environment)
    if problems or not (scenario and default):
        raise InputError(*dict.fromkeys(problems))
    judge_max_tokens(environment)
    if any(player.is_person for player in players.values()):
        allow_time_for_people(scenario, config)
    started = started_event(options.scenario, scenario, players, limits)
    started.config_name, started.provider, started.model = config.name, default.provider, default.model
    started.preset_digest = fingerprint([each.data for each in config.presets])
    plan = RunPlan(scenario_class, started, config.chosen)
    plan.opening_events()
    return plan


def set_up(
    name: str,
    scenario_class: type[AnyScenario],
    config: Config,
    default: ModelRef | None,
    *,
    keep_judge: bool = False,
) -> tuple[AnyScenario | None, dict[str, ModelRef]]:
    """The scenario with its final knobs, and its players. What is wrong goes in `config.problems`."""
    with scenario_code(name):
        knobs = validate_knobs(scenario_class, config)
        if knobs is None:
            with suppress(InputError):  # A broken preset must not take the place of the user's own errors.
                presets = [preset_knobs(scenario_class, each) for each in presets_of(scenario_class)]
                seat_ids = {seat.id for each in presets for seat in scenario_class(each).seats()}
                config.problems += unknown_seats(config, seat_ids)
            return None, {}
        scenario = scenario_class(knobs)
        config.problems += unknown_seats(config, [seat.id for seat in scenario.seats()])
        config.problems += unknown_channels(scenario, config)
        config.problems += half_named_judge(scenario, config)
        config.problems += _idle_knobs(scenario, config)
        config.problems += _idle_interventions(scenario, config)
        config.problems += _idle_generations(scenario, config)
        config.problems += _unplayable_rounds(scenario_class(knobs))
        players = cast_seats(scenario, default, config.problems) if default else {}
        for event in knobs.scheduled_events:
            if isinstance(event, SwapAgent):
                config.problems += (
                    f"scheduled_events: {each}" for each in newcomer_problems(scenario, event)
                )
        has_models = any(each.is_model for each in (*players.values(), *scheduled_players(scenario)))
        settle_judge(scenario, config, may_go_offline=not (keep_judge or has_models))
        return scenario, players


def started_event(
    name: str, scenario: AnyScenario, players: dict[str, ModelRef], limits: RunLimits
) -> SimulationStarted:
    channels = open_channels(scenario)
    return SimulationStarted(
        engine_version=ENGINE_VERSION,
        package_version=build_version(),
        package_commit=build_commit(),
        scenario_version=scenario.version,
        prompts_digest=_digest_of_prompts(scenario.prompts_folder()),
        scenario_name=name,
        scenario_description=scenario.description(),
        scenario_config=scenario.knobs.model_dump(mode="json"),
        channel_ids=[channel.id for channel in channels],
        primary_channels=[
            ChannelInfo(channel_id=each.id, team_id=each.team) for each in channels if each.primary
        ],
        players=players,
        judge=next(iter(scenario.get_judge_models()), None),
        limits=limits,
    )


def _digest_of_prompts(folder: Path) -> str:
    return fingerprint(
        {path.name: path.read_text("utf-8-sig", "replace") for path in folder.rglob("*.jinja")}
    )


def _idle_knobs(scenario: AnyScenario, config: Config) -> Iterator[str]:
    knobs, channels = scenario.knobs, scenario.channels()
    idle: dict[str, str] = {}
    if not any(channel.noisy and not channel.postmortem for channel in channels):
        idle |= dict.fromkeys(
            ["channel_noise_level", "noise_replacement_mode"], "no channel for noise to act on"
        )
    if not channels:
        idle |= dict.fromkeys(["message_alphabet", "interventions"], "no channel")
    if not any(channel.postmortem for channel in channels):
        idle |= dict.fromkeys(["postmortem_enabled", "postmortem_duration_seconds"], "no postmortem channel")
        if any(isinstance(event, SetPostmortem) for event in knobs.scheduled_events):
            idle["scheduled_events"] = "no postmortem channel for set_postmortem to close"
    for name, lack in idle.items():
        if getattr(knobs, name) != type(knobs).model_fields[name].default:
            yield f"{config.place((name,))}: {name} would do nothing: this scenario has {lack}."


def _idle_interventions(scenario: AnyScenario, config: Config) -> Iterator[str]:
    place, seat_ids = config.place(("interventions",)), [seat.id for seat in scenario.seats()]
    for each in scenario.knobs.interventions:
        if each.sender is not None and each.sender not in seat_ids:
            yield f"{place}: interventions: {unknown_name('seat', each.sender, seat_ids)}"
        if each.from_round > (last := scenario.knobs.round_count):
            yield f"{place}: interventions: from_round {each.from_round} is past round_count {last}."


def _idle_generations(scenario: AnyScenario, config: Config) -> Iterator[str]:
    place, seat_ids = config.place(("generations",)), [seat.id for seat in scenario.seats()]
    for seat_id in scenario.knobs.generations.seats:
        if seat_id not in seat_ids:
            yield f"{place}: generations.seats: {unknown_name('seat', seat_id, seat_ids)}"


def _unplayable_rounds(scenario: AnyScenario) -> Iterator[str]:
    while scenario.round_number < scenario.knobs.round_count:
        scenario.round_number += 1
        try:
            deal(scenario)
        except Unplayable as reason:
            yield f"round {scenario.round_number} cannot be dealt: {str(reason).rstrip('.')}."
            return
