"""Reading a file that a user wrote into a model, with every problem worded and placed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from glossogen.authoring.documents import Document, parse_document
from glossogen.models.errors import InputError, unknown_name

M = TypeVar("M", bound=BaseModel)

UNION_TAG = "tag:"
"""Pydantic puts a union's tag in an error's path. Ours start with this, so that they can be left out."""


def read_as(model: type[M], path: Path) -> M:
    document = parse_document(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected an object with the keys {', '.join(model.model_fields)}.")
    document.data.pop("$schema", None)
    try:
        value = model.model_validate(document.data)
    except ValidationError as error:
        problems = (_word(fault, model, document) for fault in error.errors())
        raise InputError(*document.duplicates, *dict.fromkeys(problems)) from error
    if document.duplicates:
        raise InputError(*document.duplicates)
    return value


def _word(fault: ErrorDetails, model: type[BaseModel], document: Document) -> str:
    path = tuple(part for part in fault["loc"] if not str(part).startswith((UNION_TAG, "[key]")))
    place, name = document.place(path), ".".join(map(str, path))
    message = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".")
    if fault["type"] == "extra_forbidden":
        others = set(_key_names(model.model_json_schema())) - {str(path[-1])}
        within = f"{'.'.join(map(str, path[:-1]))}: " if len(path) > 1 else ""
        return f"{place}: {within}{unknown_name('key', str(path[-1]), others)}"
    if fault["type"] == "missing":
        return f"{place}: {name} is missing."
    if isinstance(fault["input"], dict):
        return f"{place}: {name}{': ' * bool(name)}{message}."
    return f"{place}: {name} is {repr(fault['input'])[:60]}: {message}."


def _key_names(schema: dict[str, Any]) -> Iterator[str]:
    for each in (schema, *schema.get("$defs", {}).values()):
        yield from each.get("properties", ())
