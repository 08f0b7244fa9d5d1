"""What a scenario is laid out with: seats, channels, a budget and results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Seat:
    """One agent's place. From round to round only `team` and `status` may change.

    `role` picks its templates and its program; `name` is what others see. Both default to forms of `id`.
    A seat that is not `playing` gets no briefing and cannot act; one that is `away` is never even asked.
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
    """`members` write and read; `readers` only read. Language metrics measure the `primary` channels.

    A `postmortem` channel is free, clean and open only between rounds; the others are closed then.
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
        return [*self.members, *self.readers]


@dataclass(frozen=True)
class Budget:
    """The characters that each team may send in a round.

    With `limit_is_safe` a team overruns above the limit, otherwise on reaching it. A `fatal` overrun closes
    the team. With `notices` it is told at three quarters, and on overrunning.
    """

    limit: int
    limit_is_safe: bool
    fatal: bool = True
    notices: bool = True

    def passed(self, characters: int, share: float = 1.0) -> bool:
        mark = self.limit * share
        return characters > mark if self.limit_is_safe else characters >= mark


@dataclass(frozen=True)
class Result:
    """One team's verdict on a round. `details` is logged as JSON; `flags` name reasons to distrust it.

    Where partners change, name the `seats` that it is for in place of a team. It then follows those seats.
    """

    success: bool
    reason: str = ""
    team: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    flags: Sequence[str] = ()
    seats: Sequence[str] = ()


def team_suffix(team: str | None) -> str:
    """`_a` for `team_a`; nothing for a lone team."""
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
