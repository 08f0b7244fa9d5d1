"""Grids that a scenario draws on the run page. A board is data, and the page turns it into markup."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Shape = Literal["circle", "square", "triangle", "star", "diamond", "cross"]

_MOST_SQUARES_A_SIDE = 200


class Square(BaseModel):
    """One square of a board. Columns and rows count from 1, at the top left.

    `fill` is the colour of the square, and `colour` that of its `shape`. Each is red, orange, yellow, green,
    blue, purple, white, grey or black. Any other name is drawn as grey.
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
    """Text that is shown under the pointer, and read out by a screen reader."""
    marked: bool = False
    """Whether the square is outlined, for example because it is the answer."""


class Board(BaseModel):
    """A grid of squares. They are drawn in order, so a later one can cover an earlier one."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    title: str
    columns: int = Field(ge=1, le=_MOST_SQUARES_A_SIDE)
    rows: int = Field(ge=1, le=_MOST_SQUARES_A_SIDE)
    squares: list[Square]
    lettered: bool = False
    """Whether the columns are headed A, B, C instead of 1, 2, 3."""
