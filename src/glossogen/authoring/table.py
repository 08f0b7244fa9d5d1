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
    """Why a seat's wait ended, and all the news that had arrived for it."""

    reasons: Sequence[str]
    waited_seconds: float
    briefings: Sequence[str]
    notices: Sequence[str]
    messages: Sequence[Message]


@dataclass(frozen=True)
class Turn:
    """A reply whose tool calls are about to run.

    Times are in seconds since the round began. Tokens are estimated if the provider reported none.
    """

    started: float
    finished: float
    input_tokens: int
    output_tokens: int


class Table(Protocol):
    """The game in play. The engine implements it, and a scenario reaches it as `self.table`."""

    @property
    def seats(self) -> Sequence[Seat]:
        """Every seat, as it is in this round."""

    @property
    def teams(self) -> Sequence[str | None]:
        """The teams that have a seat playing. It is `[None]` when the seats name no team."""

    @property
    def elapsed(self) -> float:
        """The seconds of play since this round or postmortem began."""

    @property
    def trigger(self) -> str | None:
        """The reason why the round ended, or None while it goes on."""

    def emit(self, event: EventBase) -> None:
        """Write an event to the log. `Scenario.emit` calls this."""

    def end_round(self, trigger: str) -> None:
        """End the round once the current call has returned. `Scenario.end_round` calls this."""

    def ask_judge(self, judge: Judge[V], shown: Mapping[str, Any], key: Mapping[str, Any]) -> Awaitable[V]:
        """Await it to get a verdict. `Scenario.judge` calls this."""

    def link(self, team: str | None) -> str:
        """The id of the primary channel that the team's playing seats are on."""

    def announce(self, channel_id: str, text: str) -> None:
        """Give a notice to everyone on a channel. A notice costs no characters, and suffers no noise."""

    def notify(
        self, seat_id: str, text: str, *, facts: Mapping[str, object] | None = None, urgent: bool = False
    ) -> None:
        """Give one seat a notice. An `urgent` one wakes the seat, whatever it is waiting for.

        `facts` is what the text says, as data. It is merged into the `view` of a program in that seat.
        """

    def characters(self, team: str | None = None) -> int:
        """The number of characters that the team has sent on metered channels in this round."""

    def over_budget(self, team: str | None = None) -> bool:
        """Whether the team has overrun its budget in this round."""

    def close_team(self, team: str | None = None) -> None:
        """Refuse the team's messages and actions for the rest of the round.

        The round ends once every team is closed.
        """

    def is_closed(self, team: str | None = None) -> bool:
        """Whether the team has been closed in this round."""

    def last_result(self, seat: Seat) -> Result | None:
        """The latest result of the seat's team, with `characters` added to its details.

        It is None if the seat was not playing for that team then. If results name their `seats`, it is the
        latest one that names this seat, however long ago that was.
        """

    def clear_history(self, channel_id: str, reason: str) -> None:
        """Make a channel's earlier messages unreadable to every seat. `reason` is logged."""

    def direct_channel(self, member_ids: Sequence[str]) -> str:
        """The id of the private channel between these seats, opened on first use."""

    def post(self, seat: Seat, channel_id: str, text: str) -> Message:
        """Send a message on a seat's behalf, with the usual budget and noise.

        Raises `Refused` if the seat may not send it.
        """

    def take_unread(self, seat_id: str) -> list[Message]:
        """Take the messages that the seat has not seen, so that a tool's result can show them.

        They are not delivered again.
        """

    def cancel_wait(self, seat_id: str) -> None:
        """Make a wait that follows in the same reply return at once.

        Call it in a tool whose result the agent must act on. Raising `Refused` has the same effect.
        """

    def give_last_call(self, seat_id: str) -> None:
        """Let only this seat play the rest of the round, and give it a full round's time and turns."""

    def waiting_for(self, seat_id: str) -> WaitFor | None:
        """What the seat is waiting for, or None if it is not waiting."""

    def busy(self, seconds: float) -> Awaitable[None]:
        """Await it in a tool to keep the caller occupied while others play.

        Raises `Refused` if the round ends first.
        """

    def convey(self, seat_id: str, attributes: Sequence[object] | Attributes) -> None:
        """Log what the seat has to get across from now on, for the language metrics.

        Give a mapping like a `Meaning`'s attributes, or values in a fixed order.
        """
