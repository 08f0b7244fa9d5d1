"""Reading the files that users write for metrics and the gym, with every problem worded and placed."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from glossogen.support.documents import parse_document
from glossogen.support.errors import InputError
from glossogen.support.storage import read_text
from glossogen.support.text import without_surrogates
from glossogen.support.validation import explain

T = TypeVar("T")

TRUTH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_prompt(path: Path) -> str:
    text = without_surrogates(read_text(path)).strip()
    if not text:
        raise InputError(f"{path}: the file is empty.")
    return text


def table_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row of a CSV or TSV file that is not blank, with its line."""
    text = read_text(path)
    separator = max(",\t;", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}.") from error


def read_as(shape: type[T], path: Path) -> T:
    """`shape` is a model, or a list of one. Raises `InputError`, with the line of each fault."""
    document = parse_document(path)
    if isinstance(document.data, dict):
        document.data.pop("$schema", None)
    try:
        value = TypeAdapter(shape).validate_python(document.data)
    except ValidationError as error:
        problems = (explain(fault, shape, document.place) for fault in error.errors())
        raise InputError(*document.duplicates, *dict.fromkeys(problems)) from error
    if document.duplicates:
        raise InputError(*document.duplicates)
    return value
