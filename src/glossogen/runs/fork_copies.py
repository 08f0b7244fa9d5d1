"""The part of its source's log that a fork begins with: up to a round, or up to a message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.conversation import events_before
from glossogen.models.event import (
    BaselineRecorded,
    ContextCompacted,
    Input,
    JudgeVerdictReceived,
    LlmResponseReceived,
    MessageEdited,
    MessageSent,
    RoundAdvanced,
    RunForked,
    RunPaused,
    RunResumed,
    SettingsChanged,
    SimulationEnded,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import BUILTIN, MODEL_PROVIDERS
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError
from glossogen.support.text import MAX_ARGUMENT_CHARS, without_surrogates


@dataclass(frozen=True)
class MessageEdit:
    """The message is to arrive as exactly this text, or not at all if it is empty."""

    message_id: str
    text: str


def finished_rounds(run: Recording) -> int:
    """A round is finished once the next has begun, or the run is complete."""
    return max(len(run.of_type(RoundAdvanced)) - (run.status != "scenario_complete"), 0)


def copy_to_round(source: Recording, round_start: int) -> list[EventBase]:
    last = finished_rounds(source) + 1
    if not 2 <= round_start <= last:
        allowed = f"from 2 to {last}" if last >= 2 else "a round that has begun, and round 2 has not"
        raise InputError(f"--round-start is {round_start}: for this run it must be {allowed}.")
    before = events_before(source, round_start)
    logged_late = [
        event
        for event in source.events[len(before) :]
        if event.round_number < round_start and _is_worth_copying_late(event)
    ]
    kept = _copied(before)
    # A source that is itself a fork at this very round is forked afresh.
    superseded = (
        i for i, event in enumerate(kept) if isinstance(event, RunForked) and event.round_start == round_start
    )
    return [*kept[: next(superseded, None)], *logged_late]


def _copied(events: Sequence[EventBase]) -> list[EventBase]:
    """Leave out the source's pauses and ending. The first event is a new copy, since the fork changes it."""
    kept = (event for event in events[1:] if not isinstance(event, RunPaused | RunResumed | SimulationEnded))
    return [events[0].model_copy(update={"event_id": ""}), *kept]


def _is_worth_copying_late(event: EventBase) -> bool:
    """A request can outlast its round. Without its answer, the fork would pay for it again."""
    if isinstance(event, LlmResponseReceived):
        return event.provider in MODEL_PROVIDERS
    return isinstance(event, BaselineRecorded | ContextCompacted)


def find_message(run: Recording, message_id: str) -> MessageSent:
    messages = {sent.message.message_id: sent for sent in run.of_type(MessageSent)}
    if not messages:
        raise InputError(f"{run.started.run_id} has no messages.")
    if message_id not in messages:
        last_of_channel = {sent.message.channel_id: each for each, sent in messages.items()}
        ids = ", ".join(f"{channel_id}-1 to {last}" for channel_id, last in last_of_channel.items())
        raise InputError(f"unknown message {message_id[:80]!r}. This run has {ids}; `show` prints each id.")
    return messages[message_id]


def copy_to_message(source: Recording, edit: MessageEdit) -> list[EventBase]:
    """The events before the input that sent the message, then the edit, that input, and replies in flight."""
    if len(edit.text) > MAX_ARGUMENT_CHARS:
        raise InputError(f"the text is too long: a message has at most {MAX_ARGUMENT_CHARS:,} characters.")
    sent = find_message(source, edit.message_id)
    place, in_flight = _moment_of(source, edit.message_id)
    cause, later = source.events[place], source.events[place + 1 :]
    if not isinstance(cause, LlmResponseReceived | JudgeVerdictReceived):
        raise InputError(f"{edit.message_id} was posted by the scenario before any seat acted.")
    if forks := Recording(later).of_type(RunForked):
        raise InputError(f"{edit.message_id} was copied from {forks[0].source_run_id}. Edit it in that run.")
    edited = MessageEdited(
        round_number=sent.round_number,
        timestamp=cause.timestamp,
        message_id=edit.message_id,
        text=without_surrogates(edit.text),
    )
    return [*_copied(source.events[:place]), edited, cause, *_answers(later, in_flight)]


def with_settings_before_the_edit(copied: Sequence[EventBase], forked: RunForked) -> list[EventBase]:
    """Shorten a fork before its edit. Otherwise a copied reply could end its last round and begin another."""
    place = max(place for place, event in enumerate(copied) if isinstance(event, MessageEdited))
    settings = SettingsChanged(
        round_number=forked.round_number,
        timestamp=copied[place].timestamp,
        changes=forked.changes,
        scenario_config=forked.scenario_config,
        limits=forked.limits,
    )
    return [*copied[:place], settings, *copied[place:]]


def _moment_of(source: Recording, message_id: str) -> tuple[int, dict[str, int]]:
    """The index of the input that sent the message, and the round of each other seat's open request."""
    game = RunState(load_scenario(source.started.scenario_name), source.started)
    for place, event in enumerate(source.events):
        if not isinstance(event, Input) or not game.engine.awaits(event):
            continue
        requests = {seat_id: each.round_number for seat_id, each in game.engine.turn_requests.items()}
        if isinstance(event, LlmResponseReceived):
            requests.pop(event.agent_id, None)
        if any(
            sent.message.message_id == message_id for sent in Recording(game.step(event)).of_type(MessageSent)
        ):
            return place, requests
    raise InputError(f"today's code does not send {message_id}. `glossogen replay` shows the difference.")


def _answers(later: Sequence[EventBase], in_flight: dict[str, int]) -> Iterator[EventBase]:
    """The answers that were in flight. They did not see the message, so the fork can reuse them."""
    for event in later:
        is_answer = isinstance(event, LlmResponseReceived | ContextCompacted)
        if is_answer and in_flight.get(vars(event)["agent_id"]) == event.round_number:
            if isinstance(event, LlmResponseReceived):
                del in_flight[event.agent_id]
            if vars(event)["provider"] != BUILTIN:
                yield event
