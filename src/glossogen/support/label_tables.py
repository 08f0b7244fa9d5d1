"""Reading a user's labels from a CSV or TSV file, as a spreadsheet or a person saved it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glossogen.support.documents import without_fence
from glossogen.support.errors import InputError
from glossogen.support.storage import read_text

Column = Sequence[str]
"""A column's name, followed by any other names that are accepted for it."""

_TRUTH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MOST_LINES_ABOVE_HEADER = 20
_MOST_PROBLEMS = 20


@dataclass(frozen=True)
class LabelledRow:
    line: int
    cells: list[str]
    label: bool


def read_labelled_rows(
    path: Path, columns: Sequence[Column], label: Column, *, may_be_blank: bool = False
) -> list[LabelledRow]:
    """With `may_be_blank`, a row with no label is skipped. Raises `InputError`, with each fault's line."""
    rows = _rows_from_header(path, [*columns, label])
    _, header = next(rows)
    places = [_place_of(column, header, path) for column in (*columns, label)]
    labelled, problems = [], []
    for line, row in rows:
        *cells, word = (row[place] if place < len(row) else "" for place in places)
        if any(row[len(header) :]):
            problems.append(f"{path}:{line}: too many cells. Quote any text that holds the separator.")
        elif may_be_blank and not word:
            continue
        elif not all(cells):
            problems.append(f"{path}:{line}: {columns[cells.index('')][0]} is empty.")
        elif word.lower() not in _TRUTH_WORDS:
            problems.append(f"{path}:{line}: the label is {word[:40]!r}: expected true or false.")
        else:
            labelled.append(LabelledRow(line, cells, _TRUTH_WORDS[word.lower()]))
    if problems:
        raise InputError(*problems[:_MOST_PROBLEMS])
    return labelled


def _rows_from_header(path: Path, columns: Sequence[Column]) -> Iterator[tuple[int, list[str]]]:
    """The header is the line that names the most columns. A title or notes may stand above it."""
    lines = io.StringIO(without_fence(read_text(path))).readlines()

    def columns_named(candidate: tuple[int, str]) -> int:
        skipped, separator = candidate
        names = set(map(_plain_name, lines[skipped].split(separator)))
        return sum(not names.isdisjoint(column) for column in columns)

    candidates = [(at, each) for at in range(min(len(lines), _MOST_LINES_ABOVE_HEADER)) for each in ",\t;"]
    if not any(map(columns_named, candidates)):
        raise InputError(f"{path}: it needs a header that names {', '.join(each[0] for each in columns)}.")
    skipped, separator = max(candidates, key=columns_named)
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield skipped + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{skipped + reader.line_num}: {error}.") from error


def _place_of(column: Column, header: Sequence[str], path: Path) -> int:
    places = [place for place, name in enumerate(header) if _plain_name(name) in column]
    if len(places) != 1:
        count = "more than one" if places else "no"
        raise InputError(f"{path}: the header has {count} column called {' or '.join(column)}.")
    return places[0]


def _plain_name(name: str) -> str:
    """`Run ID` is run_id."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))
