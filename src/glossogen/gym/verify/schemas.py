"""JSON Schemas that users write. The library is slow to load, so it is imported where it is used."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from glossogen.gym.verify.json_values import KeyPath
from glossogen.gym.verify.matching import shown
from glossogen.gym.verify.patterns import checked_pattern, search
from glossogen.support.errors import NoVerdictError, unknown_name

Schema = dict[str, Any]


def checked_schema(schema: Schema) -> Schema:
    """Raises `ValueError`."""
    from jsonschema import SchemaError, validators

    try:
        validators.validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message[:200]}") from error
    for part in _parts(schema):
        checked_pattern(part.get("pattern", ""))
    return schema


def misfit(schema: Schema, value: Any) -> str | None:
    """Why the value does not fit, if it does not."""
    from jsonschema import FormatChecker, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = _with_timed_patterns(validators.validator_for(schema))
    validator = kind(schema, registry=Registry(), format_checker=FormatChecker())  # It fetches nothing.
    try:
        fault = exceptions.best_match(validator.iter_errors(value))
    except Unresolvable as error:
        raise NoVerdictError(f"the schema refers to {error.ref}, which is not inside it") from error
    return f"{fault.json_path}: {fault.message[:200]}" if fault else None


@cache
def _with_timed_patterns(draft: type) -> Any:
    from jsonschema import ValidationError, validators

    def timed_pattern(_: object, pattern: str, value: Any, __: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not search(pattern, value):
            yield ValidationError(f"{shown(value)} does not match {pattern!r}")

    extend: Callable[..., Any] = validators.extend
    return extend(draft, {"pattern": timed_pattern})


def idle_words(schema: Schema) -> Iterator[str]:
    """JSON Schema ignores a keyword or format that it does not know, so a misspelled one checks nothing."""
    from jsonschema import FormatChecker

    for part in _parts(schema):
        for keyword in part:
            if keyword not in _keywords() and not keyword.startswith("x-"):
                yield unknown_name("JSON Schema keyword", keyword, _keywords())
        if "format" in part and part["format"] not in FormatChecker.checkers:
            yield unknown_name("JSON Schema format", part["format"], FormatChecker.checkers)


def named_keys(schema: Any, above: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(schema, dict):
        required = schema.get("required")
        inner = dict.fromkeys(required if isinstance(required, list) else ()) | schema.get("properties", {})
        for key, part in inner.items():
            yield (path := (*above, key))
            yield from named_keys(part, path)


def _parts(schema: Any) -> Iterator[Schema]:
    from referencing.jsonschema import DRAFT7, DRAFT202012

    if isinstance(schema, dict):
        yield schema
        inner = (part for draft in (DRAFT7, DRAFT202012) for part in draft.subresources_of(schema))
        for part in {id(part): part for part in inner}.values():
            yield from _parts(part)


@cache
def _keywords() -> frozenset[str]:
    from jsonschema.validators import SPECIFICATIONS  # type: ignore[attr-defined]

    return frozenset(key for each in SPECIFICATIONS.values() for key in each.contents.get("properties", ()))
