"""Reading the files that users write for metrics and the gym, with every problem worded and placed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from glossogen.support.documents import Document, parse_document
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import decode_file, without_surrogates

T = TypeVar("T")

UNION_TAG = "tag:"
"""Pydantic puts a union's tag in an error's path. Ours start with this, so that they can be left out."""


def read_prompt(path: Path) -> str:
    try:
        text = without_surrogates(decode_file(path.read_bytes())).strip()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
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
        problems = (_word(fault, shape, document) for fault in error.errors())
        raise InputError(*document.duplicates, *dict.fromkeys(problems)) from error
    if document.duplicates:
        raise InputError(*document.duplicates)
    return value


def _word(fault: ErrorDetails, shape: object, document: Document) -> str:
    path = tuple(part for part in fault["loc"] if not str(part).startswith((UNION_TAG, "[key]")))
    place, name = document.place(path), ".".join(map(str, path))
    message = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".")
    if fault["type"] == "extra_forbidden":
        others = _keys_at(shape, fault["loc"][:-1])
        within = f"{'.'.join(map(str, path[:-1]))}: " if len(path) > 1 else ""
        return f"{place}: {within}{unknown_name('key', str(path[-1]), others)}"
    if fault["type"] == "string_pattern_mismatch":
        message = "expected some text" if not fault["input"].strip() else "use only letters, digits and . _ -"
    if fault["type"] == "model_type":
        message = f"expected an object with the keys {', '.join(_keys_at(shape, fault['loc']))}"
    if fault["type"] == "missing":
        return f"{place}: {name} is missing."
    if isinstance(fault["input"], dict) or not name:
        return f"{place}: {name}{': ' * bool(name)}{message}."
    return f"{place}: {name} is {repr(fault['input'])[:60]}: {message}."


def _keys_at(shape: object, location: Sequence[str | int]) -> list[str]:
    models = list(_models_in(shape))
    for part in location:
        if isinstance(part, str) and part.startswith(UNION_TAG):
            kind = (part.removeprefix(UNION_TAG),)
            models = [each for each in models if get_args(each.model_fields["type"].annotation) == kind]
        elif isinstance(part, str):
            models = list(_models_in(models[0].model_fields[part].annotation))
    return [field.alias or name for name, field in models[0].model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
