"""Meanings: what each seat has to say, as data. The dictionary deciphers messages against them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from glossogen.models.event import MessageSent
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording

S = TypeVar("S")

Value = str | int | float | bool | None
"""None stands for an attribute that does not apply."""
Attributes = Mapping[str, Value | Sequence[Value] | Sequence[Mapping[str, Value]]]


@dataclass(frozen=True)
class Meaning:
    """What a seat knows and might say.

    It holds from the event `since`, or from the start of the round, until the seat's next meaning.

    Each attribute is a value, a list of values, or a list of things with attributes of their own. List first
    what the seat is likeliest to say: when two attributes fit a word equally well, the dictionary takes the
    first.
    """

    seat_id: str
    attributes: Attributes
    since: EventBase | None = None


def speakers(played: Recording) -> dict[str, str | None]:
    """The seats that sent a message in these events, each with its team."""
    teams: dict[str, str | None] = {}
    for sent in played.of_type(MessageSent):
        seat_id = sent.message.sender_agent_id
        teams[seat_id] = teams.get(seat_id) or sent.team_id
    return teams


def stages_reached(
    played: Recording, stages: Sequence[S], judged: type[EventBase], team: str | None = None
) -> Iterator[tuple[S, EventBase | None]]:
    """Yield each stage that a team reached, with the event that cleared the stage before it.

    `judged` is the class of the events that record verdicts in `judge_match`. The first stage comes with
    None.
    """
    # The events stay untyped, since those of GlossoGen 0.5 lack the stage and the team.
    teams = speakers(played)
    cleared = [
        event
        for event in played.each(judged)
        if getattr(event, "judge_match", False)
        and getattr(event, "team_id", teams.get(getattr(event, "agent_id", ""))) == team
    ]
    return zip(stages, [None, *cleared], strict=False)
