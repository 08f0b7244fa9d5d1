"""A seat's conversation, derived from the log. Short of compaction or a memory limit, it only grows."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from glossogen.journal.inheritance import inherited_events, remembered_events
from glossogen.models.conversation import ChatTurn, Memo, Prompt
from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    AgentSwappedMidRun,
    ContextCompacted,
    LlmResponseReceived,
    MemoryTrimmed,
    RoundAdvanced,
    RunForked,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.model_settings import NO_SETTINGS
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS
from glossogen.models.values import ModelRef, ToolCall, Visibility
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import clip_arguments

SAID_OR_HEARD = frozenset({AgentPrompted, LlmResponseReceived, ToolResultReceived, ContextCompacted})
"""The events that add to a conversation."""

_ACCEPTED_EVERYWHERE = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NOTHING_SAID = "(no reply)"
_FORGOTTEN = "(Earlier rounds are not shown.)"
_NO_RESULT = "The game is paused here."


class Conversation:
    """The conversation of one occupant of a seat, who came in `since_round` and inherited `turns`."""

    def __init__(
        self, registered: AgentRegistered, turns: Sequence[ChatTurn] = (), since_round: int = 0
    ) -> None:
        self.registered = registered
        self.turns = list(turns)
        self._since_round = since_round
        self._first_round = self.trimmed_in_round = 0
        self._call_ids = {call.call_id for turn in turns for call in turn.calls}
        self._memo = Memo()
        self._last_reply = 0
        self._unanswered: dict[str, tuple[int, ToolCall]] = {}
        self._answered_places: list[int] = []
        self._tokens_at_last_reply = 0
        self._note_an_edit()  # What it starts with was said in another conversation.

    def observe(self, event: EventBase) -> None:
        """Take in one of this seat's events."""
        if event.round_number < self._since_round:
            return
        if isinstance(event, AgentRegistered):
            if (event.system_prompt, event.tools) != (self.registered.system_prompt, self.registered.tools):
                self._note_an_edit()
                self._memo = Memo()
            self.registered = event
        elif event.round_number < self._first_round:
            return  # A reply that came late, and was written from what is now forgotten.
        elif isinstance(event, AgentPrompted):
            self.turns.append(ChatTurn("user", event.text))
        elif isinstance(event, LlmResponseReceived):
            self._add_reply(event)
        elif isinstance(event, ToolResultReceived) and event.call_id in self._unanswered:
            self._add_result(event.call_id, event.result, is_error=event.is_error)
        elif isinstance(event, ToolResultReceived) and event.tool_name in READS and not event.is_error:
            # The call was made in a round that is not shown. It is usually the wait for this briefing.
            self.turns.append(ChatTurn("user", event.result))
        elif isinstance(event, ContextCompacted) and event.round_number >= self.trimmed_in_round:
            self.turns = [ChatTurn("user", event.replacement), *self.turns[event.turns_replaced :]]
            self._last_reply -= event.turns_replaced - 1
            self._note_an_edit()
            self._tokens_at_last_reply = 0

    def forget_before(self, first_round: int, earlier: Sequence[EventBase]) -> None:
        """Begin again at that round. `earlier` is the whole log so far.

        Summaries go too, even one that is still being written, since they may tell of earlier rounds.
        """
        agent_id = self.registered.agent_id
        self.turns, self._unanswered = [ChatTurn("user", _FORGOTTEN)], {}
        self._first_round = first_round
        self.trimmed_in_round = next(
            each for each in reversed(earlier) if isinstance(each, RoundAdvanced)
        ).round_number
        start = _first_place_to_reread(earlier, agent_id, first_round)
        recent = earlier[start:]
        seated_at = _last_place(recent, AgentSwappedMidRun, agent_id) or 0
        if isinstance(swap := recent[seated_at], AgentSwappedMidRun):
            before = earlier[: start + seated_at]
            if _imported(before, swap) is None:
                floor = max(first_round, swap.first_round)
                self.turns += visible_history(before, agent_id, swap.channel_visibility, floor)
                self._call_ids.update(call.call_id for turn in self.turns for call in turn.calls)
        for event in remembered_events(recent, agent_id, first_round, seated_at):
            self.observe(event)
        self._note_an_edit()
        for turn in self.turns:
            turn.precedes_an_edit = True
        self._tokens_at_last_reply = 0

    def prompt(self, max_tokens: int) -> Prompt:
        seat = self.registered
        calls: Literal["one", "many"] = "one" if seat.one_call_per_reply else "many"
        return Prompt(
            seat.system_prompt,
            list(self.turns),
            max_tokens,
            seat.tools,
            calls,
            settings=seat.model_settings or NO_SETTINGS,
            memo=self._memo,
        )

    @property
    def tokens(self) -> int:
        """The `tokens` of its prompt, at a cost that does not grow with the conversation."""
        return self._memo.tokens(self.registered.system_prompt, self.registered.tools, self.live_turns)

    @property
    def live_turns(self) -> Sequence[ChatTurn]:
        """Later turns may be added to the end of this list. The turns that it has now stay in place."""
        return list(self.turns) if self._unanswered else self.turns  # A result may be put before another.

    def has_outgrown(self, threshold: int) -> bool:
        """Whether it is past the threshold, and a summary of its earlier turns would be worth the call."""
        if self._tokens_at_last_reply < threshold:
            return False
        return sum(turn.tokens for turn in self.turns[1 : self._last_reply]) >= threshold / 4

    def with_unique_ids(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Keeps a server's id unless it is missing, used already, or of a form that some provider refuses."""
        unique = []
        for call in calls:
            call_id = call.call_id
            if call_id in self._call_ids or not _ACCEPTED_EVERYWHERE.fullmatch(call_id):
                number = len(self._call_ids)
                while (call_id := f"call{number:05}") in self._call_ids:
                    number += 1
            self._call_ids.add(call_id)
            unique.append(call if call_id == call.call_id else ToolCall(**vars(call) | {"call_id": call_id}))
        return unique

    def answer_open_calls(self) -> None:
        """Give each open call a stand-in result, for use outside the run, where none will come."""
        for call_id in list(self._unanswered):
            self._add_result(call_id, _NO_RESULT)

    def _note_an_edit(self) -> None:
        """Any change but an addition at the end must call this: Claude binds thinking to all before it."""
        self.turns = [
            replace(turn, precedes_an_edit=True) if turn.blocks and not turn.precedes_an_edit else turn
            for turn in self.turns
        ]

    def _add_reply(self, reply: LlmResponseReceived) -> None:
        calls = list(map(_as_sent_back, reply.tool_calls))
        text = reply.text if reply.text and reply.text.strip() else "" if calls else _NOTHING_SAID
        author = _author(reply.provider, reply.model)
        self._last_reply = len(self.turns)
        self._unanswered = {call.call_id: (place, call) for place, call in enumerate(calls)}
        self._call_ids.update(self._unanswered)
        self._answered_places = []
        self._tokens_at_last_reply = reply.best_known_usage.total
        self.turns.append(ChatTurn("model", text, calls, reply.blocks, author))
        was_in_flight = reply.round_number < self.trimmed_in_round  # It saw what is now forgotten.
        if reply.blocks and (was_in_flight or (text, calls) != (reply.text or "", reply.tool_calls)):
            self._note_an_edit()

    def _add_result(self, call_id: str, result: str, *, is_error: bool = False) -> None:
        """A wait runs last wherever it was listed, but results go back in the order of their calls."""
        place, call = self._unanswered.pop(call_id)
        earlier = bisect(self._answered_places, place)
        self._answered_places.insert(earlier, place)
        turn = ChatTurn("result", result, call=call, is_error=is_error)
        self.turns.insert(self._last_reply + 1 + earlier, turn)


@lru_cache(maxsize=64)
def _author(provider: str, model: str) -> ModelRef:
    return ModelRef(provider=provider, model=model)


def _as_sent_back(call: ToolCall) -> ToolCall:
    """The call in a form that every provider accepts."""
    name = call.tool_name if _ACCEPTED_EVERYWHERE.fullmatch(call.tool_name) else "invalid_name"
    arguments = clip_arguments(call.arguments)
    if name == call.tool_name and arguments is call.arguments and call.raw_arguments is None:
        return call
    return ToolCall(call_id=call.call_id, tool_name=name, arguments=arguments)


def visible_history(
    events: Sequence[EventBase], agent_id: str, visibility: Mapping[str, Visibility], first_round: int = 0
) -> list[ChatTurn]:
    """A seat's past calls and results, without anyone's thoughts and without what `visibility` hides."""
    history = Conversation(_registration(events, agent_id))
    for event in inherited_events(events, agent_id, visibility, first_round):
        history.observe(event)
    opens_with_a_call = first_round and history.turns and history.turns[0].role == "model"
    return [ChatTurn("user", _FORGOTTEN), *history.turns] if opens_with_a_call else history.turns


def newcomers_conversation(earlier: Sequence[EventBase], swap: AgentSwappedMidRun) -> Conversation:
    registered = _registration(earlier, swap.agent_id)
    changes: dict[str, object] = {"model": swap.new_model, "provider": swap.new_provider}
    if swap.system_prompt is not None:
        changes["system_prompt"] = swap.system_prompt
    if swap.model_settings is not None:
        changes["model_settings"] = swap.model_settings
    turns = _imported(earlier, swap)
    if turns is None:
        turns = visible_history(earlier, swap.agent_id, swap.channel_visibility, swap.first_round)
    return Conversation(registered.model_copy(update=changes), turns, swap.round_number)


def _imported(earlier: Sequence[EventBase], swap: AgentSwappedMidRun) -> list[ChatTurn] | None:
    return Recording(earlier).of_type(RunForked)[-1].imported_history if swap.by_fork else None


def _first_place_to_reread(events: Sequence[EventBase], agent_id: str, first_round: int) -> int:
    """Where the log begins to bear on what a seat was shown from `first_round` on.

    In that round the seat could see no further back than its memory limit then allowed.
    """
    floor = 0
    for place in reversed(range(len(events))):
        event = events[place]
        if floor and isinstance(event, RoundAdvanced) and event.round_number < floor:
            return place
        if not floor and isinstance(event, MemoryTrimmed) and event.agent_id == agent_id:
            floor = event.first_round if event.round_number <= first_round else 0
    return 0


def _last_place(events: Sequence[EventBase], kind: type[EventBase], agent_id: str) -> int | None:
    places = reversed(range(len(events)))
    return next(
        (
            each
            for each in places
            if isinstance(events[each], kind) and vars(events[each])["agent_id"] == agent_id
        ),
        None,
    )


def require_cutoff(run: Recording, before_round: int | None) -> None:
    rounds = len(run.of_type(RoundAdvanced))
    if before_round is not None and not 1 <= before_round <= rounds + 1:
        raise InputError(f"--round is {before_round}: for this run it must be from 1 to {rounds + 1}.")


def events_before(run: Recording, round_number: int | None) -> Sequence[EventBase]:
    starts = (
        index
        for index, event in enumerate(run.events)
        if isinstance(event, RoundAdvanced) and event.round_number == round_number
    )
    return run.events[: next(starts, None)]


def conversation_of(run: Recording, agent_id: str, before_round: int | None = None) -> Conversation:
    """What the seat's occupant had been sent by then, or by the end, with a result for every call."""
    *_, (_, conversation) = follow_seat(events_before(run, before_round), agent_id)
    conversation.answer_open_calls()
    return conversation


def follow_seat(
    events: Sequence[EventBase], agent_id: str, rounds: range = range(0)
) -> Iterator[tuple[EventBase, Conversation]]:
    """Each of a seat's events, with its occupant's conversation once that has taken the event in.

    Forgetting rebuilds the conversation, so to save time it is done only in `rounds`, and at the end.
    """
    conversation = Conversation(_registration(events, agent_id))
    last_trim = _last_place(events, MemoryTrimmed, agent_id)
    for index, event in enumerate(events):
        if event.__dict__.get("agent_id") != agent_id:
            continue
        if isinstance(event, AgentSwappedMidRun):
            conversation = newcomers_conversation(events[:index], event)
        elif isinstance(event, MemoryTrimmed) and (index == last_trim or event.round_number in rounds):
            conversation.forget_before(event.first_round, events[:index])
        else:
            conversation.observe(event)
        yield event, conversation


def _registration(events: Sequence[EventBase], agent_id: str) -> AgentRegistered:
    latest = {event.agent_id: event for event in events if isinstance(event, AgentRegistered)}
    if agent_id not in latest:
        raise InputError(unknown_name("seat", agent_id, latest))
    return latest[agent_id]
