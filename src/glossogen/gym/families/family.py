"""What every built-in family provides."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

MAX_SIZE = 2_000
FIRST_SIZE_OF_RUNG = (1, 2, 6, 10, 14, 20, 32, 48)
"""A sized case gains a rule at each of these. The first five rules are those of the five tiers."""

_TREES = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "rowan", "teak", "yew")


@dataclass(frozen=True)
class Case:
    facts: list[str]
    rules: list[str]
    answer: dict[str, Any]


class Family(ABC):
    """An instance is one random situation."""

    tier_sizes: ClassVar[tuple[int, ...]]
    """The size at each tier, for a scenario that states none."""

    @abstractmethod
    def __init__(self, rng: Random, rung: int, size: int) -> None: ...

    @abstractmethod
    def facts(self) -> Iterator[str]: ...

    @abstractmethod
    def rules(self) -> list[str]:
        """The form of the answer, then one rule for each rung above the first."""

    @abstractmethod
    def solve(self, rung: int) -> dict[str, Any]:
        """The answer of someone who knows the rules up to this rung."""

    @classmethod
    def at_tier(cls, seed: int, rung: int) -> Case:
        return cls._draw(Random(f"{cls.__name__} {seed} {rung}"), rung, cls.tier_sizes[rung])

    @classmethod
    def at_size(cls, rng: Random, size: int) -> Case:
        return cls._draw(rng, rung_of(size), size)

    @classmethod
    def _draw(cls, rng: Random, rung: int, size: int) -> Case:
        """Draws until the newest rule of this rung changes the answer."""
        while True:
            situation = cls(rng, rung, size)
            answer = situation.solve(rung)
            if rung == 0 or answer != situation.solve(rung - 1):
                return Case(list(situation.facts()), situation.rules()[: rung + 1], answer)


def rung_of(size: int) -> int:
    return bisect_right(FIRST_SIZE_OF_RUNG, size) - 1


def agent_names(rng: Random, count: int) -> list[str]:
    """Once the trees run out they are numbered: alder2, birch2."""
    suffixes = ["", *range(2, (count - 1) // len(_TREES) + 2)]
    return rng.sample([f"{tree}{suffix}" for suffix in suffixes for tree in _TREES], count)
