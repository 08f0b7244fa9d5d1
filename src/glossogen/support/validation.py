"""Pydantic's errors in plain words, and a check that it leaves out."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from glossogen.support.documents import KeyPath
from glossogen.support.errors import unknown_name

NOT_A_NUMBER = "expected a number, not true or false"
QUOTE_IT = "expected text. In YAML, text that has a colon needs quotes"


def is_text_with_a_colon(value: object) -> bool:
    """YAML reads `Listen: stop` as an object with one key."""
    return (
        isinstance(value, dict)
        and len(value) == 1
        and all(isinstance(each, str | None) for each in value.values())
    )


def read_boolean_as_number(given: object, validated: object) -> bool:
    """Whether validation turned a true or false, at any depth, into 1 or 0."""
    if isinstance(given, bool):
        return isinstance(validated, int | float) and not isinstance(validated, bool)
    if isinstance(given, str | int | float):
        return False
    fields = vars(validated) if isinstance(validated, BaseModel) else validated
    if isinstance(given, Mapping) and isinstance(fields, Mapping):
        return any(read_boolean_as_number(value, fields.get(key)) for key, value in given.items())
    if isinstance(given, list) and isinstance(validated, list | tuple):
        return any(map(read_boolean_as_number, given, validated))
    return False


UNION_TAG = "tag:"
"""Pydantic puts a union's tag in an error's path. Ours start with this, so that they can be left out."""


def explain(fault: ErrorDetails, shape: object, place_of: Callable[[KeyPath], str], noun: str = "key") -> str:
    """One of Pydantic's errors about a `shape`, with its place. `noun` is what the user calls a field."""
    path = tuple(part for part in fault["loc"] if not str(part).startswith((UNION_TAG, "[key]")))
    place, name, value = place_of(path), ".".join(map(str, path)), fault["input"]
    if fault["type"] == "extra_forbidden":
        within = f"{'.'.join(map(str, path[:-1]))}: " if len(path) > 1 else ""
        return f"{place}: {within}{unknown_name(noun, str(path[-1]), _keys_at(shape, fault['loc'][:-1]))}"
    if fault["type"] == "missing":
        return f"{place}: {name} is missing."
    expectation = _expectation(fault, shape, noun)
    sentence = expectation if expectation.endswith("?") else f"{expectation}."
    return f"{place}: {name}{_shown(value)}: {sentence}" if name else f"{place}: {sentence}"


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ""
    text = "empty" if value is None else repr(value)
    return f" is {text if len(text) <= 60 else text[:57] + '...'}"


def _expectation(fault: ErrorDetails, shape: object, noun: str) -> str:
    value = fault["input"]
    match fault["type"]:
        case "model_type" if noun == "knob":
            parts = (".".join(map(str, (*fault["loc"], part))) for part in _keys_at(shape, fault["loc"]))
            return f"it is a group of knobs. Set {' or '.join(parts)}"
        case "model_type":
            return f"expected an object with the {noun}s {', '.join(_keys_at(shape, fault['loc']))}"
        case "list_type":
            return "expected a list, written as [1, 2], or as [1] for one item"
        case "string_type" if is_text_with_a_colon(value):
            return QUOTE_IT
        case "too_short" if not value:
            return "expected at least one value"
        case "string_pattern_mismatch":
            return "use only letters, digits and . _ -" if value.strip() else "expected some text"
        case "int_parsing" | "float_parsing" if re.fullmatch(r"-?\d+,\d+", str(value)):
            return "write a number without a comma; decimals take a point"
    return fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".")


def _keys_at(shape: object, location: Sequence[str | int]) -> list[str]:
    """A part of the location is a field, a union's tag, or else a key or index, which changes nothing."""
    models = list(_models_in(shape))
    for part in map(str, location):
        tag = (part.removeprefix(UNION_TAG),)
        fields = [field for each in models if (field := each.model_fields.get(part))]
        inner = [model for field in fields for model in _models_in(field.annotation)]
        tagged = [
            each
            for each in models
            if (kind := each.model_fields.get("type")) and get_args(kind.annotation) == tag
        ]
        models = tagged or inner or models
    return list({field.alias or name: None for each in models for name, field in each.model_fields.items()})


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
