"""A file of actions, each with the procedure that was expected and a label: right or wrong."""

from pathlib import Path

from pydantic import BaseModel

from glossogen.support.errors import InputError
from glossogen.support.label_tables import read_labelled_rows
from glossogen.support.user_files import read_as

SUFFIXES = (".csv", ".tsv", ".json")

# Each column has our name first, and then GlossoGen's.
_COLUMNS = (("expected", "expected_input"), ("action", "input"))
_LABEL = ("right", "expected_match")


class LabelledPair(BaseModel):
    expected: str
    action: str
    right: bool


def read_pairs(path: Path) -> list[LabelledPair]:
    """Raises `InputError`, with the line of each fault."""
    pairs = read_as(list[LabelledPair], path) if path.suffix.lower() == ".json" else _read_table(path)
    if not pairs:
        raise InputError(f"{path}: it holds no pairs.")
    return pairs


def _read_table(path: Path) -> list[LabelledPair]:
    rows = read_labelled_rows(path, _COLUMNS, _LABEL)
    return [LabelledPair(expected=row.cells[0], action=row.cells[1], right=row.label) for row in rows]
