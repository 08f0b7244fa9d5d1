"""A check that Pydantic leaves out."""

from collections.abc import Mapping

from pydantic import BaseModel

NOT_A_NUMBER = "expected a number, not true or false"


def read_boolean_as_number(given: object, validated: object) -> bool:
    """Whether validation turned a true or false, at any depth, into 1 or 0."""
    if isinstance(given, bool):
        return isinstance(validated, int | float) and not isinstance(validated, bool)
    fields = vars(validated) if isinstance(validated, BaseModel) else validated
    if isinstance(given, Mapping) and isinstance(fields, Mapping):
        return any(read_boolean_as_number(value, fields.get(key)) for key, value in given.items())
    if isinstance(given, list) and isinstance(validated, list | tuple):
        return any(map(read_boolean_as_number, given, validated))
    return False
