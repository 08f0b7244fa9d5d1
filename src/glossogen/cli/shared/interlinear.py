"""Glosses as lines of text: the parts of a message, with each one's meaning beneath it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from glossogen.cli.shared.output import printable

if TYPE_CHECKING:
    from glossogen.evaluation.language.glosses import Gloss

_MARGIN = " " * 6
_WIDTH = 72
_GAP = 2


def visible(form: str) -> str:
    """A mark that has no width of its own is set on a dotted circle."""
    return f"◌{form}" if form and not cell_len(form[0]) else form


def interlinear(glosses: Sequence["Gloss"]) -> Iterator[tuple[str, str]]:
    """Text and its style. A long message is broken between its parts."""
    block: list[list[str]] = []
    for gloss in glosses:
        text = printable(visible(" ".join(gloss.text.split()))) + ("!" if gloss.mark else "")
        cells = [text, printable(gloss.value), printable(gloss.attribute)]
        column = [set_cell_size(cell, max(map(cell_len, cells)) + _GAP) for cell in cells]
        if block and sum(cell_len(each[0]) for each in (*block, column)) > _WIDTH:
            yield from _lines(block)
            block = []
        block.append(column)
    yield from _lines(block)
    for gloss in glosses:
        if gloss.mark:
            yield f"{_MARGIN}! {visible(gloss.text)}: {gloss.note}", "yellow"


def _lines(block: Sequence[Sequence[str]]) -> Iterator[tuple[str, str]]:
    for cells, style in zip(zip(*block, strict=True), ("bold", "green", "dim"), strict=True):
        if line := "".join(cells).rstrip():
            yield _MARGIN + line, style
