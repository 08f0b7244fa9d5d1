"""Newcomer studies: two teams that trade a member, or an intern who listens and then takes over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import Field, PositiveInt

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.layout import Seat, team_suffix
from glossogen.authoring.table import Table

INTERN = "intern"
_OTHER_TEAM = {"team_a": "team_b", "team_b": "team_a"}


class RotationKnobs(BaseKnobs):
    two_teams: bool = Field(default=False, description="Two teams play the same cases apart.")
    swap_round: PositiveInt | None = Field(
        default=None, description="After this round the teams trade the seat that acts."
    )
    announce_swap: bool = Field(default=False, description="Tell the teams about the swap.")
    postmortem_after_swap: bool = Field(
        default=True, description="False: a newcomer is never part of a discussion."
    )
    intern_enabled: bool = Field(default=False, description="An intern listens, then takes over.")
    intern_join_round: PositiveInt | None = Field(default=None, description="The intern listens from here.")
    intern_takeover_round: PositiveInt | None = Field(default=None, description="The intern acts from here.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.swap_round and not self.two_teams:
            yield "swap_round needs two_teams=true"
        if self.announce_swap and not self.swap_round:
            yield "announce_swap needs a swap_round"
        if self.swap_round and self.swap_round >= self.round_count:
            yield f"swap_round ({self.swap_round}) must be below round_count ({self.round_count})"
        if self.intern_enabled and self.two_teams:
            yield "intern_enabled cannot be combined with two_teams"
        join, takeover = self.intern_join_round, self.intern_takeover_round
        if not self.intern_enabled:
            if join or takeover:
                yield "intern_join_round and intern_takeover_round need intern_enabled=true"
        elif not (join and takeover):
            yield "intern_enabled needs intern_join_round and intern_takeover_round"
        elif not join < takeover <= self.round_count:
            yield (
                f"intern_takeover_round ({takeover}) must be after intern_join_round ({join}) "
                f"and at most round_count ({self.round_count})"
            )


@dataclass(frozen=True)
class Rotation:
    """Works out which team each seat is on in one round, and whether it plays."""

    knobs: RotationKnobs
    round_number: int

    @property
    def newcomer_round(self) -> int | None:
        """The first round in which a newcomer acts."""
        return self.knobs.swap_round + 1 if self.knobs.swap_round else self.knobs.intern_takeover_round

    @property
    def has_newcomer(self) -> bool:
        """Whether the swap or the takeover has happened by this round."""
        return self.newcomer_round is not None and self.round_number >= self.newcomer_round

    @property
    def is_swap_round(self) -> bool:
        """Whether this is the first round after the teams traded seats."""
        return self.knobs.two_teams and self.round_number == self.newcomer_round

    def seats(self, actor: Seat, others: Sequence[Seat]) -> list[Seat]:
        """Given the seats of one team, return all the seats that the knobs ask for in this round.

        `actor` is the seat that the teams trade, or that the intern takes over.
        """
        if self.knobs.two_teams:
            return [
                replace(
                    seat,
                    id=seat.id + team_suffix(team),
                    name=f"{seat.name} {team[-1].upper()}",
                    team=other if seat is actor and self.has_newcomer else team,
                )
                for team, other in _OTHER_TEAM.items()
                for seat in (*others, actor)
            ]
        if not self.knobs.intern_join_round:
            return [*others, actor]
        intern = Seat(INTERN, actor.tools, role=actor.role)
        if self.has_newcomer:
            return [*others, replace(actor, status="away"), intern]
        joined = self.round_number >= self.knobs.intern_join_round
        return [*others, actor, replace(intern, status="listening" if joined else "away")]

    def carry_out(self, table: Table, actor_name: str) -> None:
        """Call it in `on_round_start`. It clears the teams' channels on a swap, and announces any change."""
        for team in table.teams:
            link = table.link(team)
            if self.is_swap_round:
                table.clear_history(link, "team swap")
                if self.knobs.announce_swap:
                    table.announce(link, f"The teams have traded places: your {actor_name} is new here.")
            elif self.round_number == self.knobs.intern_join_round:
                table.announce(link, "An intern has joined this channel, to listen only.")
            elif self.round_number == self.knobs.intern_takeover_round:
                table.announce(link, f"The intern has taken over as {actor_name}.")
