"""Reading the files that users write for metrics and the gym. Each error names its file and line."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from glossogen.support.documents import parse_document
from glossogen.support.errors import InputError
from glossogen.support.storage import read_text
from glossogen.support.text import without_surrogates
from glossogen.support.validation import explain

T = TypeVar("T")


def read_prompt(path: Path) -> str:
    text = without_surrogates(read_text(path)).strip()
    if not text:
        raise InputError(f"{path}: the file is empty.")
    return text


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
