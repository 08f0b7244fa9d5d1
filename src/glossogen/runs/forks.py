"""A new run that begins as a copy of another, up to a round or a message. The source is only ever read."""

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import Config, load_config, overlay
from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.conversation import conversation_of, events_before, visible_history
from glossogen.journal.folders import find_log, new_log_path, run_id_of
from glossogen.journal.manifests import CROSS_RUN_MANIFEST, MANIFEST
from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.models.conversation import ChatTurn
from glossogen.models.event import (
    ENGINE_VERSION,
    ChannelMembershipChanged,
    RoundAdvanced,
    RunForked,
)
from glossogen.models.event_base import EventBase
from glossogen.models.model_settings import ModelSettings
from glossogen.models.recording import Recording
from glossogen.models.values import PERSON, ModelRef, Swap, Visibility, lowest_floor
from glossogen.runs.fork_copies import (
    MessageEdit,
    copy_to_message,
    copy_to_round,
    with_settings_before_the_edit,
)
from glossogen.runs.opening import OpenRun, require_replayable, restore, scratch_copy
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import set_up
from glossogen.runs.resume_changes import differences, require_playable, with_defaults
from glossogen.runs.seat_assignment import (
    access_problems,
    allow_time_for_people,
    newcomer_problems,
    scheduled_players,
)
from glossogen.runs.seat_settings import newcomers_settings, unusable_settings
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.storage import write_atomically


@dataclass(frozen=True)
class Replacement:
    """A newcomer for one seat. From a `donor` run it brings that run's history, and by default its model."""

    agent_id: str
    provider: str | None
    model: str | None
    visible_channels: Sequence[str] | None = None
    history_from_round: int | None = None
    donor: Path | None = None
    donor_round_end: int | None = None
    model_settings: ModelSettings | None = None


@dataclass(frozen=True)
class Fork:
    source: Path
    round_start: int
    rounds_after: int | None = None
    replacement: Replacement | None = None
    edit: MessageEdit | None = None
    """If this is set, the fork begins at the edited message, and `round_start` is that message's round."""


def plan_fork(fork: Fork, options: RunOptions, environment: Mapping[str, str]) -> tuple[Recording, RunForked]:
    """Return the events that the fork copies, and its first input. `options.config` holds knob changes."""
    source = _read_source(fork.source, options.scenario)
    copied = Recording(
        copy_to_message(source, fork.edit) if fork.edit else copy_to_round(source, fork.round_start)
    )
    forked = describe_fork(fork, source, copied, options, environment)
    if fork.edit and fork.rounds_after == 0 and "round_count" in forked.changes:
        copied = Recording(with_settings_before_the_edit(copied.events, forked))
    copied.started.fork_rounds = Recording([*copied.events, forked]).fork_rounds
    return copied, forked


def check_fork(
    fork: Fork, options: RunOptions, environment: Mapping[str, str]
) -> tuple[Recording, RunForked]:
    """As `plan_fork`, for a dry run: it also makes the checks that need the copy to be replayed."""
    copied, forked = plan_fork(fork, options, environment)
    _restore_to_fork(copied, forked)
    return copied, forked


def _restore_to_fork(copied: Recording, forked: RunForked) -> tuple[RunState, list[EventBase]]:
    restored = restore(copied)
    if forked.scenario_config["round_count"] > copied.settings.scenario_config["round_count"]:
        require_playable(scratch_copy(copied), forked)
    return restored


@contextmanager
def forked_run(
    fork: Fork, options: RunOptions, runs_dir: Path, environment: Mapping[str, str]
) -> Iterator[OpenRun]:
    """Everything is checked before the folder is made."""
    copied, forked = plan_fork(fork, options, environment)
    game, unlogged = _restore_to_fork(copied, forked)
    with LogWriter(new_log_path(runs_dir, copied.started.scenario_name)) as log:
        copied.started.run_id = run_id_of(log.path)
        try:
            log.continue_after(0)
            for event in copied.events:
                log.append(event)
            log.flush()
            _write_manifest(log.path.parent, fork, forked)
        except BaseException:
            shutil.rmtree(log.path.parent, ignore_errors=True)  # Half a copy would pass for a run.
            raise
        run = OpenRun(log, game, copied, unlogged, forked)
        if forked.swap:
            run.external_seats.pop(forked.swap.agent_id, None)
        yield run


def _read_source(folder: Path, scenario_name: str | None) -> Recording:
    source = read_run(folder)
    require_replayable(source)
    source.require_scenario(scenario_name)
    return source


def describe_fork(
    fork: Fork, source: Recording, copied: Recording, options: RunOptions, environment: Mapping[str, str]
) -> RunForked:
    started = source.started
    scenario_class = load_scenario(started.scenario_name)
    before = with_defaults(scenario_class, copied.settings.scenario_config)
    config = _new_config(fork, source, before, options)
    problems = config.problems
    default = ModelRef(provider=started.provider, model=started.model)
    scenario, _ = set_up(started.scenario_name, scenario_class, config, default, keep_judge=True)
    if scenario is None:
        raise InputError(*problems)
    if fork.replacement and fork.replacement.provider == PERSON:
        allow_time_for_people(scenario, config)
    after = scenario.knobs.model_dump(mode="json")
    problems += _forbidden_changes(scenario, before, after, fork.round_start, list(started.players))
    forked = RunForked(
        round_number=fork.round_start if fork.edit else fork.round_start - 1,
        source_run_id=started.run_id,
        round_start=fork.round_start,
        changes=differences(before, after),
        scenario_config=after,
        limits=copied.settings.limits,
        engine_version=ENGINE_VERSION,
        edited_message_id=fork.edit.message_id if fork.edit else None,
    )
    players = copied.players()
    if fork.replacement:
        _bring_in(fork.replacement, forked, copied, scenario, problems)
    if forked.swap:
        players[forked.swap.agent_id] = forked.swap.player
    forked.limits = options.limits(source.settings.limits, (forked.swap or started).model, problems)
    to_come = [*players.values(), *scheduled_players(scenario, fork.round_start)]
    judge = next(iter(scenario.get_judge_models()), None)
    problems += access_problems(to_come, judge, forked.limits, environment)
    brought = newcomers_settings(copied)
    if forked.swap and forked.swap.model_settings is not None:
        brought[forked.swap.agent_id] = forked.swap.model_settings
    problems += unusable_settings(scenario, players, environment, brought, fork.round_start)
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return forked


def _new_config(fork: Fork, source: Recording, before: dict[str, object], options: RunOptions) -> Config:
    config = Config("the source's knobs", deepcopy(before))
    if fork.rounds_after is not None and fork.rounds_after < 0:
        raise InputError("the number of rounds after the fork cannot be negative.")
    last = (
        source.settings.scenario_config["round_count"]
        if fork.rounds_after is None
        else fork.round_start + fork.rounds_after
    )
    config.values["round_count"] = last
    config.values["scheduled_events"] = [
        each for each in config.values["scheduled_events"] if each["at_round"] <= last
    ]
    if options.config:
        overlay(config, load_config(load_scenario(source.started.scenario_name), options.config, "--knobs"))
        if fork.rounds_after is not None:
            config.values["round_count"] = last
    options.apply_to(config)
    if fork.rounds_after is not None and config.values["round_count"] != last:
        config.problems.append(
            f"round_count contradicts the number of rounds after the fork, which makes it {last}. Give one."
        )
    return config


def _forbidden_changes(
    scenario: AnyScenario,
    before: Mapping[str, object],
    after: Mapping[str, object],
    round_start: int,
    seat_ids: list[str],
) -> Iterator[str]:
    def past_events(knobs: Mapping[str, object]) -> list[object]:
        events = knobs["scheduled_events"]
        assert isinstance(events, list)
        return [event for event in events if event["at_round"] < round_start]

    def players(knobs: Mapping[str, Any]) -> dict[tuple[str, str], str]:
        seats = knobs["model_overrides"].items()
        return {(seat, key): own[key] for seat, own in seats for key in ("model", "provider") if own[key]}

    if scenario.knobs.round_count < round_start:
        yield f"round_count is {scenario.knobs.round_count}, below --round-start. Add rounds."
    if [seat.id for seat in scenario.seats()] != seat_ids:
        yield "these knobs change the seats, which a fork cannot. Start a new run."
    if players(after) != players(before):
        yield "model_overrides cannot change a player in a fork. Use replace-agent, or a swap_agent event."
    if any(event not in past_events(before) for event in past_events(after)):
        yield f"scheduled_events: a new event must be at round {round_start} or later."


def _bring_in(
    wanted: Replacement, forked: RunForked, copied: Recording, scenario: AnyScenario, problems: list[str]
) -> None:
    if wanted.agent_id not in copied.started.players:
        raise InputError(
            *problems, "--replaced-agent-id: " + unknown_name("seat", wanted.agent_id, copied.started.players)
        )
    donor = _read_source(wanted.donor, copied.started.scenario_name) if wanted.donor else None
    visibility = _visibility(
        wanted, [copied, donor] if donor else [copied], scenario, forked.round_start, problems
    )
    provider, model, settings = wanted.provider, wanted.model, wanted.model_settings
    if donor:
        if wanted.agent_id not in donor.started.players:
            seats = ", ".join(donor.started.players)
            raise InputError(
                *problems, f"{donor.started.run_id} has no seat {wanted.agent_id}, only: {seats}."
            )
        if scenario.knobs.memory_of(wanted.agent_id) is not None:
            problems.append("memory_rounds cannot hold for an agent that brings another run's history.")
        if (last_round := wanted.donor_round_end) is None:
            last_round = min(forked.round_start - 1, len(donor.of_type(RoundAdvanced)))
        forked.donor_run_id = donor.started.run_id
        forked.imported_history = _history_to_import(donor, wanted.agent_id, last_round, visibility)
        own = donor.player(wanted.agent_id, last_round)
        provider = provider or own.provider
        model = model or (own.model if provider == own.provider else None)
        if settings is None and (provider, model) == (own.provider, own.model):
            settings = conversation_of(donor, wanted.agent_id, last_round + 1).registered.model_settings
    forked.history_from_round = wanted.history_from_round
    model = model or (PERSON if provider == PERSON else None)
    forked.swap = Swap(
        agent_id=wanted.agent_id,
        provider=provider or "",
        model=model or "",
        channel_visibility=visibility,
        model_settings=settings,
    )
    problems += newcomer_problems(scenario, forked.swap)


def _visibility(
    wanted: Replacement,
    runs: Sequence[Recording],
    scenario: AnyScenario,
    round_start: int,
    problems: list[str],
) -> dict[str, Visibility]:
    channel_ids = {channel.id for channel in scenario.channels()}
    for run in runs:
        channel_ids.update(
            run.started.channel_ids, (each.channel_id for each in run.of_type(ChannelMembershipChanged))
        )
    visible = wanted.visible_channels
    if visible is None:
        defaults = scenario.knobs.replace_agent_default_channel_visibility
        visible = [channel_id for channel_id in channel_ids if defaults.get(channel_id, True)]
    problems += [
        "--visible-history-channel: " + unknown_name("channel", each, channel_ids)
        for each in visible
        if each not in channel_ids
    ]
    floor = wanted.history_from_round
    if floor is not None and not 1 <= floor <= round_start:
        problems.append(f"--history-from-round is {floor}: for this fork it must be from 1 to {round_start}.")
    shown = Visibility() if floor is None else Visibility(kind="from_round", round_floor=floor)
    return {each: shown if each in visible else Visibility(kind="none") for each in sorted(channel_ids)}


def _history_to_import(
    donor: Recording, agent_id: str, last_round: int, visibility: Mapping[str, Visibility]
) -> list[ChatTurn]:
    """The agent's thoughts are imported only if no channel is hidden, since they may quote any channel."""
    played = len(donor.of_type(RoundAdvanced))
    if not 1 <= last_round <= played:
        raise InputError(f"--source-b-round-end is {last_round}: that run has rounds 1 to {played}.")
    if all(each.kind == "full" for each in visibility.values()):
        return conversation_of(donor, agent_id, last_round + 1).turns
    return visible_history(
        events_before(donor, last_round + 1), agent_id, visibility, lowest_floor(visibility)
    )


def _write_manifest(folder: Path, fork: Fork, forked: RunForked) -> None:
    """Write where the fork came from, in GlossoGen 0.5's format. The log has the same facts, and prevails."""
    swap = forked.swap
    visibility = swap.channel_visibility if swap else {}
    manifest = {
        "source_run_id": forked.source_run_id,
        "source_run_dir": os.path.relpath(find_log(fork.source).parent.resolve(), folder.resolve()),
        "round_start": forked.round_start,
        "rounds_after_swap": forked.scenario_config["round_count"] - forked.round_start,
        "replaced_agent_id": swap and swap.agent_id,
        "replacement_model": swap and swap.model,
        "replacement_provider": swap and swap.provider,
        "channels_with_visible_history": [name for name, each in visibility.items() if each.kind != "none"],
        "blocked_tool_call_channels": [name for name, each in visibility.items() if each.kind == "none"],
        "channel_history_floors": {
            name: each.round_floor for name, each in visibility.items() if each.round_floor
        },
        "replaced_at": time.time(),
    }
    if forked.edited_message_id:
        manifest["edited_message_id"] = forked.edited_message_id
    if forked.donor_run_id:
        manifest["donor_run_id"] = forked.donor_run_id
    name = CROSS_RUN_MANIFEST if forked.donor_run_id else MANIFEST
    write_atomically(folder / name, json.dumps(manifest, indent=2))
