"""The engine's state for one seat: its inbox, and whether it is replying, in a tool or waiting."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from glossogen.authoring.layout import Seat
from glossogen.authoring.programs import Answer, Heard
from glossogen.authoring.requests import Briefing, TurnRequest
from glossogen.authoring.table import WaitFor
from glossogen.authoring.tools import Tool
from glossogen.engine.repetition import Repetition
from glossogen.models.values import Message, ToolCall


class Notice(NamedTuple):
    text: str
    round_number: int
    channel_id: str | None = None
    facts: Mapping[str, object] | None = None
    urgent: bool = False
    is_quiet: bool = False


class Delivery(NamedTuple):
    message: Message
    sender: Seat

    @property
    def round_number(self) -> int:
        return self.message.round_number


Pending = Briefing | Notice | Delivery
RunningTurn = Coroutine[Any, Any, None]


class Wait(NamedTuple):
    """What a parked seat waits for. Its news is sent as the result of `call`, or else as a prompt."""

    call: ToolCall | None = None
    wait_for: WaitFor = "any"
    since: float = 0.0
    until: float | None = None
    cancelled: bool = False


class Occupied(NamedTuple):
    """A turn that is suspended because one of its tools awaits `table.busy`."""

    turn: RunningTurn
    until: float


@dataclass
class SeatState:
    """`request` is set from when the seat is asked until its reply has run. `wait` is set while parked."""

    seat: Seat
    tools: dict[str, Tool] = field(default_factory=dict)
    request: TurnRequest | None = None
    wait: Wait | None = field(default_factory=Wait)
    occupied: Occupied | None = None
    inbox: list[Pending] = field(default_factory=list)
    free_at: float = 0.0
    turns_this_phase: int = 0
    reminded: bool = False
    malformed_running: int = 0
    must_read: bool = False
    waits_cancelled_running: int = 0
    briefing: Briefing | None = None
    facts: dict[str, object] = field(default_factory=dict)
    heard: list[Heard] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    shown_ids: list[str] = field(default_factory=list)
    occupant_since: int = 0
    is_lean: bool = False
    repetition: Repetition = field(default_factory=Repetition)

    @property
    def has_unseen_briefing(self) -> bool:
        return Briefing in map(type, self.inbox)

    @property
    def timer(self) -> float | None:
        return self.occupied.until if self.occupied else self.wait.until if self.wait else None

    def take_all(self) -> list[Pending]:
        taken, self.inbox = self.inbox, []
        for item in taken:
            if isinstance(item, Briefing):
                self.briefing, self.facts, self.heard = item, {}, []
            elif isinstance(item, Notice):
                self.facts.update(item.facts or {})
            else:
                self._hear(item)
        return taken

    def take_messages(self, wanted: Callable[[Message], bool]) -> list[Message]:
        taken = [item for item in self.inbox if isinstance(item, Delivery) and wanted(item.message)]
        self.inbox = [
            item for item in self.inbox if not (isinstance(item, Delivery) and wanted(item.message))
        ]
        for item in taken:
            self._hear(item)
        return [item.message for item in taken]

    def _hear(self, delivery: Delivery) -> None:
        self.heard.append(Heard(delivery.sender, delivery.message.text))
        self.shown_ids.append(delivery.message.message_id)

    def take_shown_ids(self) -> list[str]:
        """The ids of the messages taken since the last call, which are in the text about to be sent."""
        taken, self.shown_ids = self.shown_ids, []
        return taken

    def forget_channel(self, channel_id: str) -> None:
        self.inbox = [
            item
            for item in self.inbox
            if not (isinstance(item, Delivery) and item.message.channel_id == channel_id)
        ]
