"""What a newcomer inherits of a seat's past, and what a seat with a limited memory keeps of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    AgentSwappedMidRun,
    InjectionDelivered,
    LlmResponseReceived,
    MemoryTrimmed,
    MessageSent,
    ToolCallInvoked,
    ToolResultReceived,
    WorldEventDelivered,
)
from glossogen.models.event_base import EventBase
from glossogen.models.tool_names import SEND, WAIT
from glossogen.models.values import ToolCall, Visibility
from glossogen.support.text import to_json

_WITHHELD = "(This is not available to you.)"


@dataclass
class _Censor:
    """Reads the log in order, and tracks which of one seat's calls, messages and notices are hidden."""

    agent_id: str
    visibility: Mapping[str, Visibility]
    first_round: int = 0
    messages: dict[str, MessageSent] = field(default_factory=dict)
    notices: set[str] = field(default_factory=set)
    tool_names: set[str] = field(default_factory=set)
    sent_on: list[str] = field(default_factory=list)
    unread: list[InjectionDelivered | WorldEventDelivered] = field(default_factory=list)
    """Briefings and notices from before `first_round` that are still in the seat's inbox."""
    overdue: list[str] = field(default_factory=list)
    """The texts of the `unread` items that the latest event shows to the seat."""

    def hides(self, channel_id: object, round_number: int) -> bool:
        shown = self.visibility.get(str(channel_id), Visibility()).shows(round_number)
        return round_number < self.first_round or not shown

    def observe(self, event: EventBase) -> None:
        self.overdue = []
        if isinstance(event, MessageSent):
            if self.hides(event.message.channel_id, event.round_number):
                self.messages[event.message.message_id] = event
            if event.message.sender_agent_id == self.agent_id:
                self.sent_on.append(event.message.channel_id)
        elif getattr(event, "agent_id", None) != self.agent_id:
            return
        elif (
            isinstance(event, InjectionDelivered | WorldEventDelivered)
            and event.round_number < self.first_round
        ):
            self.unread.append(event)
        elif isinstance(event, WorldEventDelivered) and self.hides(event.channel_id, event.round_number):
            self.notices.add(event.text)
        elif isinstance(event, AgentRegistered):
            self.tool_names.update(event.tool_names)
        elif isinstance(event, ToolCallInvoked):
            self.sent_on = []
        elif isinstance(event, MemoryTrimmed):
            self.unread = [each for each in self.unread if each.round_number >= event.first_round]
        elif isinstance(event, AgentSwappedMidRun) or _is_wake(event):
            self.overdue, self.unread = [each.text for each in self.unread], []

    def hides_call(self, result: ToolResultReceived) -> bool:
        # A send that failed, or a misspelled one, may have been meant for any channel.
        is_send = result.tool_name == SEND
        if result.tool_name not in self.tool_names or (is_send and not self.sent_on):
            return True
        channels = (*self.sent_on, result.arguments.get("channel_id"))
        return any(self.hides(channel_id, result.round_number) for channel_id in channels)

    def redact(self, text: str, message_ids: Sequence[str]) -> str:
        """Take hidden items out of the lists that show them. If one cannot be found, withhold everything."""
        hidden = [self.messages[each] for each in message_ids if each in self.messages]
        if not (hidden or self.notices or self.overdue):
            return text
        try:
            pruned = to_json(self._prune(orjson.loads(text), hidden))
        except orjson.JSONDecodeError:
            pruned = text
        return _WITHHELD if hidden or text in self.overdue else pruned

    def _prune(self, value: Any, hidden: list[MessageSent]) -> Any:
        """Each message that is found is also removed from `hidden`."""
        if isinstance(value, dict):
            return {key: self._prune(item, hidden) for key, item in value.items()}
        if isinstance(value, list):
            return [self._prune(item, hidden) for item in value if not self._strike(item, hidden)]
        return value

    def _strike(self, item: Any, hidden: list[MessageSent]) -> bool:
        fields = item if isinstance(item, dict) else {"type": "notice", "text": item}
        text = fields.get("text")
        if fields.get("type") in ("briefing", "notice") and text in self.overdue:
            self.overdue.remove(text)
            return True
        if fields.get("type") == "notice":
            return isinstance(text, str) and text in self.notices
        for sent in hidden:
            channel_id = sent.message.channel_id
            if (
                text in (sent.message.text, sent.pristine_text)
                and fields.get("channel_id", channel_id) == channel_id
            ):
                hidden.remove(sent)
                return True
        return False


def _is_wake(event: EventBase) -> bool:
    if isinstance(event, ToolResultReceived):
        return event.tool_name == WAIT and not event.is_error
    return isinstance(event, AgentPrompted) and event.reason == "notifications"


def remembered_events(
    events: Sequence[EventBase], agent_id: str, first_round: int, start: int
) -> Iterator[EventBase]:
    """The seat's own conversation from `events[start]` on, less all that came before `first_round`."""
    censor = _Censor(agent_id, {}, first_round)
    for place, event in enumerate(events):
        censor.observe(event)
        if place < start or event.round_number < first_round or getattr(event, "agent_id", None) != agent_id:
            continue
        if isinstance(event, LlmResponseReceived):
            yield event
        elif isinstance(event, AgentPrompted):
            yield event.model_copy(update={"text": censor.redact(event.text, event.message_ids)})
        elif isinstance(event, ToolResultReceived):
            yield event.model_copy(update={"result": censor.redact(event.result, event.message_ids)})


def inherited_events(
    events: Sequence[EventBase], agent_id: str, visibility: Mapping[str, Visibility], first_round: int = 0
) -> Iterator[EventBase]:
    """The seat's calls and results, with no thoughts, no hidden channel and nothing before `first_round`."""
    censor = _Censor(agent_id, visibility, first_round)
    kept: list[EventBase] = []
    occupant_since = 0
    # Occupants may reuse call ids, so each reply collects the results that follow it.
    open_reply: tuple[dict[str, ToolCall], LlmResponseReceived] | None = None
    for event in events:
        censor.observe(event)
        if getattr(event, "agent_id", None) != agent_id or event.round_number < occupant_since:
            continue
        if isinstance(event, AgentSwappedMidRun):
            occupant_since = event.round_number
        elif event.round_number < first_round:
            open_reply = None
        elif isinstance(event, LlmResponseReceived):
            open_reply = (
                {call.call_id: call for call in event.tool_calls},
                LlmResponseReceived(agent_id=agent_id),
            )
            kept.append(open_reply[1])
        elif isinstance(event, AgentPrompted) and event.reason != "reminder":
            kept.append(event.model_copy(update={"text": censor.redact(event.text, event.message_ids)}))
        elif isinstance(event, ToolResultReceived) and not censor.hides_call(event):
            if open_reply:
                calls, stripped = open_reply
                stripped.tool_calls.append(calls[event.call_id])
            kept.append(event.model_copy(update={"result": censor.redact(event.result, event.message_ids)}))
    yield from _with_fresh_ids(kept)


def _with_fresh_ids(events: Sequence[EventBase]) -> Iterator[EventBase]:
    fresh: dict[str, str] = {}
    for number, event in enumerate(events):
        if isinstance(event, LlmResponseReceived):
            fresh = {call.call_id: f"past{number}_{index}" for index, call in enumerate(event.tool_calls)}
            event.tool_calls = [
                call.model_copy(update={"call_id": fresh[call.call_id]}) for call in event.tool_calls
            ]
            if not event.tool_calls:
                continue
        elif isinstance(event, ToolResultReceived):
            event.call_id = fresh.get(event.call_id, "")
        yield event
