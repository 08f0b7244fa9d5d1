"""What every family provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

AGENTS = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "rowan", "teak", "yew")


@dataclass(frozen=True)
class Case:
    facts: list[str]
    rules: list[str]
    answer: dict[str, Any]


class Family(ABC):
    """An instance is one random situation."""

    @abstractmethod
    def __init__(self, rng: Random, rung: int) -> None: ...

    @abstractmethod
    def facts(self) -> Iterator[str]: ...

    @abstractmethod
    def rules(self) -> list[str]:
        """The form of the answer, then one rule for each rung above the first."""

    @abstractmethod
    def solve(self, rung: int) -> dict[str, Any]:
        """The answer of someone who knows the rules up to this rung."""

    @classmethod
    def draw(cls, seed: int, rung: int) -> Case:
        """A case that cannot be answered without its rung's own rule."""
        rng = Random(f"{cls.__name__} {seed} {rung}")
        while True:
            situation = cls(rng, rung)
            answer = situation.solve(rung)
            if rung == 0 or answer != situation.solve(rung - 1):
                return Case(list(situation.facts()), situation.rules()[: rung + 1], answer)
