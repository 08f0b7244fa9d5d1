"""Objects, the lines that show them, and the planting of a round's boards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from string import ascii_uppercase
from typing import NamedTuple, get_args

from glossogen.scenarios.spot_the_intersection.events import Color, Kind, PlantedObject, Shape

SHAPES: tuple[str, ...] = get_args(Shape)
COLORS: tuple[str, ...] = get_args(Color)
LOOKS = list(product(SHAPES, COLORS))

_LINE = re.compile(rf"(?P<cell>[A-Z]\d+): (?P<color>{'|'.join(COLORS)}) (?P<shape>{'|'.join(SHAPES)})")


class Piece(NamedTuple):
    shape: str
    color: str
    cell: str

    @property
    def line(self) -> str:
        return f"{self.cell}: {self.color} {self.shape}"


def read_line(line: str) -> Piece | None:
    match = _LINE.fullmatch(line)
    return Piece(**match.groupdict()) if match else None


def read_board(lines: Sequence[str]) -> list[Piece]:
    """The pieces on the lines that can be read."""
    return [piece for piece in map(read_line, lines) if piece]


def cells_of(grid_size: int) -> list[str]:
    return [f"{column}{row + 1}" for row in range(grid_size) for column in ascii_uppercase[:grid_size]]


@dataclass(frozen=True)
class Layout:
    """The sizes of one round's boards."""

    team_size: int
    grid_size: int
    near_misses: bool
    decoy_count: int
    filler_count: int

    @property
    def near_miss_count(self) -> int:
        return self.team_size if self.near_misses and self.team_size >= 3 else 0

    @property
    def board_size(self) -> int:
        answer_and_twins = 5
        return answer_and_twins + self.near_miss_count + self.decoy_count + self.filler_count


@dataclass(frozen=True)
class Case:
    """`boards` is what the viewers read. The rest is what the planter says of it."""

    layout: Layout
    answer: Piece
    objects: Sequence[PlantedObject]
    boards: Sequence[Sequence[str]]


class Planter:
    """One attempt at a case. Every draw is uniform, so that no single board sets the answer apart."""

    def __init__(self, layout: Layout, rng: Random) -> None:
        self._layout = layout
        self._rng = rng
        self._cells = cells_of(layout.grid_size)
        self._seats = range(1, layout.team_size + 1)
        self._boards: dict[int, dict[str, Piece]] = {seat: {} for seat in self._seats}
        self._objects: dict[Piece, PlantedObject] = {}

    def plant(self, reading_order: Random) -> Case:
        answer = self._new_piece(self._free_cells(self._seats))
        self._put("answer", answer, self._seats)
        for seat in self._seats[: self._layout.near_miss_count]:
            self._near_miss(seat)
        self._cell_twin("color", COLORS)
        self._cell_twin("shape", SHAPES)
        for _ in range(2):
            self._look_twin()
        for _ in range(self._layout.decoy_count):
            self._decoy()
        for seat, board in self._boards.items():
            for cell in self._rng.sample(self._free_cells([seat]), self._layout.board_size - len(board)):
                self._put("filler", self._new_piece([cell]), [seat])
        boards = [[piece.line for piece in board.values()] for board in self._boards.values()]
        for lines in boards:
            reading_order.shuffle(lines)
        return Case(self._layout, answer, list(self._objects.values()), boards)

    def _near_miss(self, left_out: int) -> None:
        piece = self._new_piece(self._free_cells(self._seats))
        self._put("near_miss", piece, [seat for seat in self._seats if seat != left_out])
        attribute, values = ("color", COLORS) if left_out % 2 else ("shape", SHAPES)
        other = self._rng.choice([value for value in values if value != getattr(piece, attribute)])
        self._put("stand_in", piece._replace(**{attribute: other}), [left_out])

    def _cell_twin(self, attribute: str, values: Sequence[str]) -> None:
        self._vary("cell_twin", self._new_piece(self._free_cells(self._seats)), attribute, values)

    def _look_twin(self) -> None:
        self._vary("look_twin", Piece(*self._rng.choice(LOOKS), ""), "cell", self._free_cells(self._seats))

    def _vary(self, kind: Kind, piece: Piece, attribute: str, values: Sequence[str]) -> None:
        """Put the piece on every board, with one attribute drawn for each and not the same for all."""
        drawn = self._rng.choices(values, k=len(self._seats))
        while len(set(drawn)) == 1 and len(values) > 1:
            drawn = self._rng.choices(values, k=len(self._seats))
        for seat, value in zip(self._seats, drawn, strict=True):
            self._put(kind, piece._replace(**{attribute: value}), [seat])

    def _decoy(self) -> None:
        seats = sorted(self._rng.sample(self._seats, self._rng.randint(2, len(self._seats) - 1)))
        # A crowded grid may have no room. Certification then finds a decoy missing.
        if cells := self._free_cells(seats):
            self._put("decoy", self._new_piece(cells), seats)

    def _free_cells(self, seats: Sequence[int]) -> list[str]:
        taken = {cell for seat in seats for cell in self._boards[seat]}
        return [cell for cell in self._cells if cell not in taken]

    def _new_piece(self, cells: Sequence[str]) -> Piece:
        """A piece in one of these cells that no board has yet."""
        cell = self._rng.choice(cells)
        return Piece(*self._rng.choice([look for look in LOOKS if (*look, cell) not in self._objects]), cell)

    def _put(self, kind: Kind, piece: Piece, seats: Sequence[int]) -> None:
        planted = self._objects.setdefault(piece, PlantedObject(**piece._asdict(), kind=kind, seats=[]))
        planted.seats += seats
        for seat in seats:
            self._boards[seat][piece.cell] = piece
