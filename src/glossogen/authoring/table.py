"""What a scenario can ask of the engine, as `self.table`."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from pydantic import BaseModel

from glossogen.authoring.judging import Judge
from glossogen.authoring.layout import Result, Seat
from glossogen.authoring.meanings import Attributes
from glossogen.models.event_base import EventBase
from glossogen.models.values import Message

V = TypeVar("V", bound=BaseModel)
WaitFor = Literal["any", "message", "next_round"]


@dataclass(frozen=True)
class Wake:
    """Why a seat's wait ended, and everything that was pending for it."""

    reasons: Sequence[str]
    waited_seconds: float
    briefings: Sequence[str]
    notices: Sequence[str]
    messages: Sequence[Message]


@dataclass(frozen=True)
class Turn:
    """A reply that is about to act. Times are seconds into the round; unknown usage is our own count."""

    started: float
    finished: float
    input_tokens: int
    output_tokens: int


class Table(Protocol):
    @property
    def seats(self) -> Sequence[Seat]:
        """Every seat, as it is in this round."""

    @property
    def teams(self) -> Sequence[str | None]:
        """The teams that have a seat playing; `[None]` when seats name no team."""

    @property
    def elapsed(self) -> float:
        """Seconds of play since this phase began."""

    @property
    def trigger(self) -> str | None:
        """What ended the round, once something has."""

    def emit(self, event: EventBase) -> None: ...

    def end_round(self, trigger: str) -> None: ...

    def ask_judge(
        self, judge: Judge[V], shown: Mapping[str, Any], key: Mapping[str, Any]
    ) -> Awaitable[V]: ...

    def link(self, team: str | None) -> str:
        """The id of the primary channel that the team's playing seats are on."""

    def announce(self, channel_id: str, text: str) -> None:
        """Give a notice to everyone on a channel. It is free and never corrupted."""

    def notify(
        self, seat_id: str, text: str, *, facts: Mapping[str, object] | None = None, urgent: bool = False
    ) -> None:
        """Give one seat a notice. An `urgent` one wakes it whatever it waits for.

        `facts` is what the text says, as data: it updates the view of a program in that seat.
        """

    def characters(self, team: str | None = None) -> int:
        """What the team has sent on metered channels in this round."""

    def over_budget(self, team: str | None = None) -> bool: ...

    def close_team(self, team: str | None = None) -> None:
        """Refuse the team's messages and actions from now on. The round ends once every team is closed."""

    def is_closed(self, team: str | None = None) -> bool: ...

    def last_result(self, seat: Seat) -> Result | None:
        """The seat's team's latest verdict, with `characters` among its details.

        None if the seat was not playing for that team then. A result that names its `seats` stays theirs
        until they get another.
        """

    def clear_history(self, channel_id: str, reason: str) -> None: ...

    def direct_channel(self, member_ids: Sequence[str]) -> str:
        """The id of the private channel between these seats, opened on first use."""

    def post(self, seat: Seat, channel_id: str, text: str) -> Message:
        """Send a message for a seat, metered and corrupted as usual. Raises `Refused` if it may not."""

    def take_unread(self, seat_id: str) -> list[Message]:
        """The messages that the seat has not been shown, for a tool to show. They are not delivered again."""

    def cancel_wait(self, seat_id: str) -> None:
        """Call it in a tool whose result the caller must act on: a wait in the same reply returns at once.

        A refusal does this by itself.
        """

    def give_last_call(self, seat_id: str) -> None:
        """Leave the rest of the round to this seat alone, with a whole round's time and turns."""

    def waiting_for(self, seat_id: str) -> WaitFor | None:
        """What a parked seat waits for; None if it is not parked."""

    def busy(self, seconds: float) -> Awaitable[None]:
        """Await it in a tool to keep the caller occupied while others play.

        Raises `Refused` if the round ends first.
        """

    def convey(self, seat_id: str, attributes: Sequence[object] | Attributes) -> None:
        """Log what the seat has to get across now: values in a fixed order, or a mapping as in `Meaning`."""
