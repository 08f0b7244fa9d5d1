"""A file of actions, each with the procedure that was expected and a label: right or wrong."""

from pathlib import Path

from pydantic import BaseModel

from glossogen.support.errors import InputError
from glossogen.support.user_files import TRUTH_WORDS, read_as, table_rows

SUFFIXES = (".csv", ".tsv", ".json")

# The second name of each is GlossoGen's.
_COLUMNS = (("expected", "expected_input"), ("action", "input"), ("right", "expected_match"))
_MOST_PROBLEMS = 20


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
    rows = table_rows(path)
    _, header = next(rows, (1, []))
    places = [_place_of(names, header, path) for names in _COLUMNS]
    pairs, problems = [], []
    for line, cells in rows:
        expected, action, label = (cells[place] if place < len(cells) else "" for place in places)
        if any(cells[len(header) :]):
            problems.append(f"{path}:{line}: too many cells. Quote any text that holds the separator.")
        elif not (expected and action):
            problems.append(f"{path}:{line}: {'action' if expected else 'expected'} is empty.")
        elif label.lower() not in TRUTH_WORDS:
            problems.append(f"{path}:{line}: the label is {label[:40]!r}: expected true or false.")
        else:
            pairs.append(LabelledPair(expected=expected, action=action, right=TRUTH_WORDS[label.lower()]))
    if problems:
        raise InputError(*problems[:_MOST_PROBLEMS])
    return pairs


def _place_of(names: tuple[str, str], header: list[str], path: Path) -> int:
    places = [place for place, column in enumerate(header) if column.lower() in names]
    if len(places) != 1:
        raise InputError(
            f"{path}: the first row must name the columns expected, action and right, "
            f"but has {'more than one' if places else 'no'} column called {' or '.join(names)}."
        )
    return places[0]
