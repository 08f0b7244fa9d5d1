from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import BaseKnobs, Refused, Result, Scenario, Seat, tool
from naming_game.reference import PROGRAMS

Name = Annotated[str, Field(min_length=1, max_length=20)]


class Knobs(BaseKnobs):
    population: int = Field(ge=2, le=1000, description="How many agents there are.")
    established_name: Name | None = Field(description="A name that all the uncommitted begin with.")
    committed_share: float = Field(
        ge=0, le=1, description="The share of agents who never give up their name."
    )
    committed_name: Name = Field(description="The name of the committed agents.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.established_name == self.committed_name:
            yield "established_name and committed_name must differ"


@dataclass
class Round:
    """`meetings` holds each speaker with its hearer."""

    meetings: list[tuple[str, str]]
    said: dict[str, str] = field(default_factory=dict)
    accepted: dict[str, list[str]] = field(default_factory=dict)


class NamingGame(Scenario[Knobs, Round]):
    """Agents meet in random pairs and try to name one object alike. Nobody sees the whole population."""

    programs = PROGRAMS
    programs_learn = True

    def seats(self) -> list[Seat]:
        """This runs before `deal`, so the two share the round's draw. An odd one out sits the round out."""
        meeting = {seat_id for pair in self._meetings() for seat_id in pair}
        tools = [self.speak, self.listen]
        return [
            Seat(seat_id, tools, role="agent", status="playing" if seat_id in meeting else "away")
            for seat_id in self._seat_ids()
        ]

    def deal(self, rng: Random) -> Round:
        return Round(self._meetings())

    def _seat_ids(self) -> list[str]:
        return [f"agent_{number}" for number in range(1, self.knobs.population + 1)]

    def _meetings(self) -> list[tuple[str, str]]:
        order = self.rng("meetings").sample(self._seat_ids(), self.knobs.population)
        return list(zip(order[::2], order[1::2], strict=False))

    def standing(self, seat: Seat) -> dict[str, object]:
        knobs = self.knobs
        is_committed = int(seat.id.removeprefix("agent_")) <= round(knobs.committed_share * knobs.population)
        return {
            "is_committed": is_committed,
            "first_name": knobs.committed_name if is_committed else knobs.established_name,
        }

    def view(self, seat: Seat) -> dict[str, object]:
        return {"speaks": self._speaks(seat), "last": self.table.last_result(seat)}

    def _speaks(self, seat: Seat) -> bool:
        return any(speaker == seat.id for speaker, _ in self.round.meetings)

    @tool
    def speak(self, seat: Seat, name: Name) -> str:
        """As the speaker, say one name for the object."""
        if not self._speaks(seat) or seat.id in self.round.said:
            raise Refused("Only a speaker can speak, and only once in a round.")
        self.round.said[seat.id] = name
        return self._taken()

    @tool
    def listen(self, seat: Seat, names: list[Name]) -> str:
        """As the hearer, list the names that you accept for the object. The list may be empty."""
        if self._speaks(seat) or seat.id in self.round.accepted:
            raise Refused("Only a hearer can listen, and only once in a round.")
        self.round.accepted[seat.id] = names
        return self._taken()

    def _taken(self) -> str:
        if len(self.round.said) == len(self.round.accepted) == len(self.round.meetings):
            self.end_round()
        return "Noted. Your next briefing will say how it went."

    def score(self) -> list[Result]:
        results = []
        for speaker, hearer in self.round.meetings:
            name = self.round.said.get(speaker)
            details = {"name": name, "is_committed_name": name == self.knobs.committed_name}
            agreed = name in self.round.accepted.get(hearer, ())
            results.append(Result(agreed, seats=[speaker, hearer], details=details))
        return results
