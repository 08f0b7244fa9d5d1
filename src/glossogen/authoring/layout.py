"""The values that describe a game: its seats, channels, budget and results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Seat:
    """One agent's place in a game. Only `team` and `status` may change from round to round.

    `role` selects the seat's templates and its program, and defaults to `id`. `name` is what other seats see,
    and defaults to `id` in title case.

    A seat that is not `playing` gets no briefing and cannot act. One that is `away` is never asked for a
    reply.
    """

    id: str
    tools: Sequence[Callable[..., object]] = ()
    role: str = ""
    name: str = ""
    team: str | None = None
    status: Literal["playing", "listening", "away"] = "playing"

    def __post_init__(self) -> None:
        object.__setattr__(self, "role", self.role or self.id)
        object.__setattr__(self, "name", self.name or self.id.replace("_", " ").title())


@dataclass(frozen=True)
class Channel:
    """A channel on which `members` write and read, and `readers` only read.

    Language metrics measure the `primary` channels. Messages count against the budget if the channel is
    `metered`, and suffer noise if it is `noisy`.

    A `postmortem` channel has no budget and no noise. It is open only between rounds, when the others are
    closed.
    """

    id: str
    members: Sequence[str]
    readers: Sequence[str] = ()
    primary: bool = False
    team: str | None = None
    metered: bool = True
    noisy: bool = True
    postmortem: bool = False

    @property
    def audience(self) -> list[str]:
        """The ids of the seats that can read it."""
        return [*self.members, *self.readers]


@dataclass(frozen=True)
class Budget:
    """The number of characters that each team may send in a round.

    If `limit_is_safe`, a team may send exactly `limit` characters. Otherwise it overruns on reaching that
    number. A `fatal` overrun ends the team's round. With `notices`, a team is told when it has used three
    quarters, and when it overruns.
    """

    limit: int
    limit_is_safe: bool
    fatal: bool = True
    notices: bool = True

    def passed(self, characters: int, share: float = 1.0) -> bool:
        """Whether this many characters overrun the given share of the limit."""
        mark = self.limit * share
        return characters > mark if self.limit_is_safe else characters >= mark


@dataclass(frozen=True)
class Result:
    """The outcome of a round for one team.

    `details` is logged as JSON, and `flags` names reasons to distrust the result. In a game where partners
    change, leave `team` out and list the `seats` that the result is for.
    """

    success: bool
    reason: str = ""
    team: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    flags: Sequence[str] = ()
    seats: Sequence[str] = ()


def team_suffix(team: str | None) -> str:
    """The suffix of a team's channels and seats: `_a` for `team_a`, and "" for a lone team."""
    return team.removeprefix("team") if team and team.startswith("team_") else ""


def team_channels(seats: Sequence[Seat], link: str = "link") -> list[Channel]:
    """The usual layout: for each team, a primary channel and a postmortem channel."""
    channels = []
    for team in sorted({seat.team for seat in seats}, key=str):
        members = [seat.id for seat in seats if seat.team == team and seat.status == "playing"]
        readers = [seat.id for seat in seats if seat.team == team and seat.status == "listening"]
        suffix = team_suffix(team)
        channels.append(Channel(link + suffix, members, readers, primary=True, team=team))
        channels.append(Channel("postmortem" + suffix, members, team=team, postmortem=True))
    return channels
