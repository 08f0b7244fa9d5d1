"""The result of a test run, read back from its log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import PLATFORM_EVENTS, MessageSent, ToolCallInvoked, ToolResultReceived
from glossogen.models.event_base import EventBase, Record
from glossogen.models.recording import events_of_type
from glossogen.models.tool_names import send_status
from glossogen.models.values import Message
from glossogen.support.errors import unknown_name
from glossogen.testing.event_classes import event_classes_of, name_of
from glossogen.testing.scripts import ScriptedTurn

E = TypeVar("E", bound=EventBase)
R = TypeVar("R", bound=Record)


class _ReadByKey(Record):
    """Allows `event["success"]`, which tests written for GlossoGen 0.5 use. Values are in their JSON form."""

    def __getitem__(self, key: str) -> Any:
        return self.model_dump(mode="json")[key]

    def __contains__(self, key: str) -> bool:
        return key in self.model_dump()

    def get(self, key: str, default: Any = None) -> Any:
        return self.model_dump(mode="json").get(key, default)


@cache
def _with_keys(record_class: type[Record]) -> type[Record]:
    return type(record_class.__name__, (record_class, _ReadByKey), {"__module__": __name__})


def typed(record: Record, record_class: type[R]) -> R:
    """The record as an instance of `record_class` that can also be read by key."""
    return cast(R, _with_keys(record_class).model_validate_json(record.model_dump_json()))


@dataclass(frozen=True)
class SimulationResult:
    """A finished test run. `scenario` is the instance that played, as the last round left it."""

    events: Sequence[EventBase] = field(repr=False)
    log_path: Path
    scenario: AnyScenario
    writers: Mapping[int, Sequence[str]] = field(default_factory=dict, repr=False)
    """For each round, the seats that could write on a primary channel."""
    unplayed: Mapping[str, Sequence[ScriptedTurn]] = field(default_factory=dict)
    """For each seat, the scripted turns that were never played."""

    @overload
    def of_type(self, event_type: type[E]) -> list[E]: ...
    @overload
    def of_type(self, event_type: str) -> list[Any]: ...
    def of_type(self, event_type: type[E] | str) -> list[Any]:
        """The events of one class, or of one `event_type`.

        An unknown name raises `ValueError`, so that a typo cannot pass for an event that never happened.
        """
        if not isinstance(event_type, str):
            return events_of_type(self.events, event_type)
        own = filter(None, map(name_of, event_classes_of(type(self.scenario))))
        if event_type not in (known := {*PLATFORM_EVENTS, *own, *self.types()}):
            raise ValueError(unknown_name("event type", event_type, known))
        return [event for event in self.events if event.event_type == event_type]

    def types(self) -> list[str]:
        """The type of each event, in order."""
        return [event.event_type for event in self.events]

    def messages_on(self, channel_id: str) -> list[Message]:
        """The messages on a channel as their receivers got them, after noise."""
        messages = (sent.message for sent in self.of_type(MessageSent))
        return [typed(message, Message) for message in messages if message.channel_id == channel_id]

    def tool_calls(self, tool_name: str) -> list[ToolCallInvoked]:
        """Every call to one tool, in order."""
        return [call for call in self.of_type(ToolCallInvoked) if call.tool_name == tool_name]

    def failed_tool_calls(self) -> list[tuple[str, str]]:
        """The tool's name and what the agent was told, for each refused call and each rejected message."""
        return [
            (answer.tool_name, answer.result)
            for answer in self.of_type(ToolResultReceived)
            if answer.is_error or send_status(answer.tool_name, answer.result) == "rejected"
        ]

    def conflicted_sends(self) -> list[str]:
        """The sender of each message that was not sent because the sender had unread messages."""
        answers = self.of_type(ToolResultReceived)
        return [
            answer.agent_id
            for answer in answers
            if send_status(answer.tool_name, answer.result) == "conflict"
        ]
