"""Scenes, and how they are put into words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from itertools import product, starmap
from typing import NamedTuple

ATTRIBUTES = {
    "size": ("small", "large"),
    "color": ("red", "blue", "green", "yellow"),
    "shape": ("circle", "square", "triangle", "star"),
}
REGIONS = (
    *("top-left", "top-center", "top-right"),
    *("middle-left", "center", "middle-right"),
    *("bottom-left", "bottom-center", "bottom-right"),
)

_LINE = re.compile(r"(\w+) (\w+) (\w+) in the (\S+) region")


class Look(NamedTuple):
    size: str
    color: str
    shape: str

    def __str__(self) -> str:
        return " ".join(self)

    def differs_in(self, other: "Look") -> list[str]:
        return [name for name, own, theirs in zip(self._fields, self, other, strict=True) if own != theirs]


LOOKS = list(starmap(Look, product(*ATTRIBUTES.values())))


class Cell(NamedTuple):
    row: int
    column: int

    def region(self, grid_size: int) -> str:
        down, across = ((index - 1) * 3 // grid_size for index in self)
        return REGIONS[3 * down + across]

    def distance_to(self, other: "Cell") -> int:
        return max(abs(self.row - other.row), abs(self.column - other.column))

    def direction_to(self, other: "Cell") -> str:
        holds = {
            "north": other.row < self.row,
            "south": other.row > self.row,
            "west": other.column < self.column,
            "east": other.column > self.column,
        }
        return "-".join(word for word in holds if holds[word])


class Sighting(NamedTuple):
    """An object's look and place. For a viewer, the `place` is only a region."""

    look: Look
    place: str

    def __str__(self) -> str:
        return f"{self.look} in the {self.place} region"


@dataclass(frozen=True)
class Scene:
    grid_size: int
    objects: Mapping[Cell, Look]

    def sighting(self, cell: Cell) -> Sighting:
        return Sighting(self.objects[cell], cell.region(self.grid_size))

    @cached_property
    def nearest(self) -> dict[Cell, list[Cell]]:
        """The two objects nearest to each, with ties going by row and then column."""
        nearest = {}
        for cell in self.objects:
            others = [(cell.distance_to(other), other) for other in self.objects if other != cell]
            nearest[cell] = [other for _, other in nsmallest(2, others)]
        return nearest

    def neighbours(self, cell: Cell) -> list[Cell]:
        """The objects known to be near this one: those on its line, and those whose lines name it."""
        return sorted({*self.nearest[cell], *(each for each in self.objects if cell in self.nearest[each])})

    def line(self, cell: Cell, cited: Sequence[Cell]) -> str:
        near = ", ".join(f"{self.objects[each]} to its {cell.direction_to(each)}" for each in cited)
        return f"{self.sighting(cell)}; nearest: {near or 'nothing'}"

    def lines(self) -> list[str]:
        """What its viewer reads."""
        return [self.line(cell, self.nearest[cell]) for cell in sorted(self.objects)]


def read_lines(lines: Sequence[str]) -> list[Sighting]:
    found = (match.groups() for match in map(_LINE.match, lines) if match)
    return [Sighting(Look(size, color, shape), region) for size, color, shape, region in found]


class Edit(NamedTuple):
    """One difference: the object in scene A, and in scene B."""

    before: Sighting | None
    after: Sighting | None

    def __str__(self) -> str:
        before, after = self
        if not (before and after):
            return f"The {before or after} is only in scene {'A' if before else 'B'}."
        if before.look == after.look:
            return f"The {before} of scene A has moved to the {after.place} region in scene B."
        return f"The {before} of scene A is a {after.look} in scene B."
