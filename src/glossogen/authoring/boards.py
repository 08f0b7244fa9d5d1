"""Boards: how a spatial scenario shows a round on the run page. They are data, never markup."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Shape = Literal["circle", "square", "triangle", "star", "diamond", "cross"]

_MOST_SQUARES_A_SIDE = 200


class Square(BaseModel):
    """What one square holds. Columns and rows count from 1, at the top left.

    `fill` and `colour` are red, orange, yellow, green, blue, purple, white, grey or black; any other is grey.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    column: int
    row: int
    fill: str | None = None
    shape: Shape | None = None
    colour: str = "grey"
    small: bool = False
    label: str = ""
    """One or two characters, written on the square."""
    note: str = ""
    """Shown under the pointer, and read out by a screen reader."""
    marked: bool = False
    """Outlined, as an answer or a difference is."""


class Board(BaseModel):
    """A grid. Squares are drawn in order, so a later one can stand on an earlier one."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    title: str
    columns: int = Field(ge=1, le=_MOST_SQUARES_A_SIDE)
    rows: int = Field(ge=1, le=_MOST_SQUARES_A_SIDE)
    squares: list[Square]
    lettered: bool = False
    """Head the columns A, B, C, not 1, 2, 3."""
