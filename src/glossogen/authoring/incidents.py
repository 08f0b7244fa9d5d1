"""Helpers for games in which a team deals with a few incidents from a bank, in one judged action."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, Protocol, TypeVar

from pydantic import Field

from glossogen.authoring.knobs import JudgeKnobs
from glossogen.authoring.random_draws import weighted

EASY_ROUNDS = (1, 2, 3, 6, 13)
_EASY_PRIORITY = 2
_COUNT_WEIGHTS = (40, 35, 25)

IncidentCount = Annotated[int, Field(ge=1, le=100)]


class Incident(Protocol):
    @property
    def priority(self) -> int:
        """How urgent it is. 1 is the most urgent."""


IncidentT = TypeVar("IncidentT", bound=Incident)


class IncidentKnobs(JudgeKnobs):
    round_time_budget_seconds: int = Field(
        gt=0, le=1_000_000, description="The characters that the team may send in a round."
    )
    strict_split: bool = Field(
        default=False, description="Split the answer so that no round can be solved without all three seats."
    )


def count_problems(name: str, low: int, high: int) -> Iterator[str]:
    """Check a pair of knobs called `<name>_min` and `<name>_max`."""
    if high < low:
        yield f"{name}_max must be at least {name}_min"


def count_warnings(name: str, low: int, high: int, bank_size: int) -> Iterator[str]:
    """Warn if `<name>_max` is more incidents than a round can ever have."""
    most = possible_counts(low, high, bank_size)[-1]
    if high > most:
        limit = "the size of the bank" if most == bank_size else f"{name}_min + 2"
        yield f"{name}_max {high} is never reached: a round has at most {most}, {limit}"


def possible_counts(low: int, high: int, bank_size: int) -> list[int]:
    """The numbers of incidents that a round can have: `low` to at most `low + 2`, within the bank's size."""
    return [min(count, bank_size) for count in range(low, high + 1)[: len(_COUNT_WEIGHTS)]]


def draw_incidents(
    rng: Random, bank: Sequence[IncidentT], low: int, high: int, round_number: int
) -> list[IncidentT]:
    """Draw a round's incidents, the most urgent first. An easy round has only one.

    Incidents of equal priority keep the bank's order, so a player can look up which comes first.
    """
    if round_number in EASY_ROUNDS:
        return [rng.choice([each for each in bank if each.priority <= _EASY_PRIORITY])]
    counts = possible_counts(low, high, len(bank))
    drawn = rng.sample(bank, weighted(rng, counts, _COUNT_WEIGHTS[: len(counts)]))
    return sorted(drawn, key=lambda each: (each.priority, bank.index(each)))
