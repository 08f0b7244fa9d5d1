"""Telling the keys of scenario format 0.2 from those of 0.1."""

from collections.abc import Iterator

from pydantic import BaseModel

SINCE_0_2 = object()
"""Annotates a field that format 0.1 lacks."""


def newer_keys(value: object, path: str = "") -> Iterator[str]:
    """Where a scenario, or any part of one, uses format 0.2."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from newer_keys(item, f"{path}{index}.")
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if name in value.model_fields_set:
                is_new = SINCE_0_2 in field.metadata
                yield from [path + name] if is_new else newer_keys(getattr(value, name), f"{path}{name}.")
