"""What a newcomer inherits of a seat's past: calls and results, with no thoughts and no hidden channel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    LlmResponseReceived,
    MessageSent,
    ToolCallInvoked,
    ToolResultReceived,
    WorldEventDelivered,
)
from glossogen.models.event_base import EventBase
from glossogen.models.tool_names import SEND
from glossogen.models.values import ToolCall, Visibility
from glossogen.support.text import to_json

_WITHHELD = "(This is not available to you.)"


@dataclass
class _Censor:
    """Fed the log in order, it knows which of one seat's calls, messages and notices are hidden."""

    agent_id: str
    visibility: Mapping[str, Visibility]
    messages: dict[str, MessageSent] = field(default_factory=dict)
    notices: set[str] = field(default_factory=set)
    tool_names: set[str] = field(default_factory=set)
    sent_on: list[str] = field(default_factory=list)

    def hides(self, channel_id: object, round_number: int) -> bool:
        return not self.visibility.get(str(channel_id), Visibility()).shows(round_number)

    def observe(self, event: EventBase) -> None:
        if isinstance(event, MessageSent):
            if self.hides(event.message.channel_id, event.round_number):
                self.messages[event.message.message_id] = event
            if event.message.sender_agent_id == self.agent_id:
                self.sent_on.append(event.message.channel_id)
        elif getattr(event, "agent_id", None) != self.agent_id:
            return
        elif isinstance(event, WorldEventDelivered) and self.hides(event.channel_id, event.round_number):
            self.notices.add(event.text)
        elif isinstance(event, AgentRegistered):
            self.tool_names.update(event.tool_names)
        elif isinstance(event, ToolCallInvoked):
            self.sent_on = []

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
        if not hidden and not self.notices:
            return text
        try:
            pruned = to_json(self._prune(orjson.loads(text), hidden))
        except orjson.JSONDecodeError:
            pruned = text
        return _WITHHELD if hidden else pruned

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


def inherited_events(
    events: Sequence[EventBase], agent_id: str, visibility: Mapping[str, Visibility]
) -> Iterator[EventBase]:
    censor = _Censor(agent_id, visibility)
    kept: list[EventBase] = []
    # Occupants may reuse call ids, so each reply collects the results that follow it.
    open_reply: tuple[dict[str, ToolCall], LlmResponseReceived] | None = None
    for event in events:
        censor.observe(event)
        if getattr(event, "agent_id", None) != agent_id:
            continue
        if isinstance(event, LlmResponseReceived):
            open_reply = (
                {call.call_id: call for call in event.tool_calls},
                LlmResponseReceived(agent_id=agent_id),
            )
            kept.append(open_reply[1])
        elif isinstance(event, AgentPrompted) and event.reason != "reminder":
            kept.append(event.model_copy(update={"text": censor.redact(event.text, event.message_ids)}))
        elif isinstance(event, ToolResultReceived) and open_reply and not censor.hides_call(event):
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
            event.call_id = fresh[event.call_id]
        yield event
