"""The criteria that a program can check."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from glossogen.authoring.knobs import KnobGroup
from glossogen.gym.verify.matching import Missing, as_text, composed, differences, shown, steps_of, value_at
from glossogen.support.errors import NoVerdictError, unknown_name
from glossogen.support.validation import UNION_TAG

CHECKS_GROUP = "glossogen.gym_checks"
REGEX_SECONDS = 1.0

Text = Annotated[str, Field(pattern=r"\S")]


class Check(KnobGroup):
    path: str | None = Field(default=None, description="Where to look in the JSON, such as orders[0].total.")
    negate: bool = Field(default=False, description="Pass when the check does not hold.")

    @field_validator("path")
    @classmethod
    def _is_a_path(cls, path: str | None) -> str | None:
        steps_of(path or "")
        return path

    @abstractmethod
    def claim(self) -> str: ...

    @abstractmethod
    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        """Whether the claim holds, and what was seen. Raises `Missing`, or `NoVerdictError`."""

    def __str__(self) -> str:
        return f"{'not: ' * self.negate}{self.path or 'the reply'} {self.claim()}"

    def subject(self, reply: str, data: Any) -> Any:
        return reply if self.path is None else value_at(data, self.path)


class FitsSchema(Check):
    type: Literal["json_schema"]
    json_schema: dict[str, Any] = Field(alias="schema", min_length=1)

    @field_validator("json_schema")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        from jsonschema import SchemaError, validators

        try:
            validators.validator_for(schema).check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"not a JSON Schema: {error.message[:200]}") from error
        return schema

    def claim(self) -> str:
        return "fits the JSON Schema"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        from jsonschema import ValidationError, exceptions, validators
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        def timed_pattern(_: object, pattern: str, value: Any, __: object) -> Iterator[ValidationError]:
            if isinstance(value, str) and not _search(pattern, value):
                yield ValidationError(f"{shown(value)} does not match {pattern!r}")

        extend: Callable[..., Any] = validators.extend
        kind = extend(validators.validator_for(self.json_schema), {"pattern": timed_pattern})
        validator = kind(self.json_schema, registry=Registry())  # An empty registry fetches nothing.
        try:
            fault = exceptions.best_match(validator.iter_errors(value_at(data, self.path or "")))
        except Unresolvable as error:
            raise NoVerdictError(f"the schema refers to {error.ref}, which is not inside it") from error
        return (False, f"{fault.json_path}: {fault.message[:200]}") if fault else (True, "it fits")


class HasValue(Check):
    type: Literal["value"]
    path: str
    equals: Any

    def claim(self) -> str:
        return f"is {shown(self.equals)}"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        value = value_at(data, self.path)
        return not any(differences(self.equals, value)), f"{self.path} is {shown(value)}"


class IsNear(Check):
    type: Literal["number"]
    path: str
    equals: float
    tolerance: float = Field(default=0.0, ge=0, description="The largest difference that passes.")

    def claim(self) -> str:
        return f"is within {self.tolerance:g} of {self.equals:.15g}"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        value = value_at(data, self.path)
        if not (type(value) is int or (type(value) is float and math.isfinite(value))):
            raise Missing(f"{self.path} is {shown(value)}, which is not a number")
        # In binary, 1.1 is further than 0.1 from 1.
        distance = abs(Decimal(str(value)) - Decimal(str(self.equals)))
        return distance <= Decimal(str(self.tolerance)), f"{self.path} is {shown(value)}"


class Contains(Check):
    type: Literal["contains"]
    text: Text
    ignore_case: bool = False

    def claim(self) -> str:
        return f"contains {shown(self.text)}"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        def plain(value: Any) -> str:
            text: str = composed(as_text(value))
            return text.casefold() if self.ignore_case else text

        subject = self.subject(reply, data)
        within = [plain(item) for item in subject] if isinstance(subject, list) else plain(subject)
        found = plain(self.text) in within
        return found, f"{shown(self.text)} is {'there' if found else 'not there'}"


class Matches(Check):
    type: Literal["regex"]
    pattern: Text

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern

    def claim(self) -> str:
        return f"matches /{self.pattern}/"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        match = _search(self.pattern, as_text(self.subject(reply, data)))
        return bool(match), f"{shown(match[0])} matches" if match else "nothing matches"


class HasLength(Check):
    type: Literal["length"]
    min: int | None = Field(default=None, ge=0)
    max: int | None = Field(default=None, ge=0)
    unit: Literal["characters", "words"] = Field(default="characters", description="Lists count items.")

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if not self.min and self.max is None:
            raise ValueError("a length needs a min above 0, or a max")
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("min is above max")
        return self

    def claim(self) -> str:
        return "has a length " + (
            f"of {self.min} or more" if self.max is None else f"from {self.min or 0} to {self.max}"
        )

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        subject, unit = self.subject(reply, data), "items"
        if isinstance(subject, str):
            subject, unit = subject.split() if self.unit == "words" else subject.strip(), self.unit
        elif not isinstance(subject, list | dict):
            raise Missing(f"{self.path} is {shown(subject)}, which has no length")
        longest = math.inf if self.max is None else self.max
        return (self.min or 0) <= len(subject) <= longest, f"it has {len(subject)} {unit}"


class PassesFunction(Check):
    """Only installed entry points can be named, so that a scenario file alone never runs code."""

    type: Literal["python"]
    function: str = Field(description=f"An entry point in the group {CHECKS_GROUP}.")
    arguments: dict[str, Any] = {}

    @field_validator("function")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        _load_function(name)
        return name

    def claim(self) -> str:
        return f"passes {self.function}"

    def test(self, reply: str, data: Any) -> tuple[bool, str]:
        data = data if self.path is None else value_at(data, self.path)
        try:
            result = _load_function(self.function)(reply, data, **self.arguments)
        except Exception as error:
            raise NoVerdictError(f"{self.function} raised {type(error).__name__}: {error}") from error
        match result:
            case bool():
                return result, f"it returned {result}"
            case (bool(holds), str(reason)):
                return holds, as_text(reason)
        raise NoVerdictError(f"{self.function} returned {repr(result)[:80]}, not (True or False, a reason)")


@cache
def _load_function(name: str) -> Any:
    installed = entry_points(group=CHECKS_GROUP)
    if name not in installed.names:
        raise ValueError(f"{unknown_name('check', name, installed.names)} See glossogen gym new-check")
    try:
        return installed[name].load()
    except Exception as error:
        raise ValueError(f"it cannot be loaded: {type(error).__name__}: {error}") from error


def _search(pattern: str, text: str) -> regex.Match[str] | None:
    try:
        return regex.search(pattern, text, timeout=REGEX_SECONDS, concurrent=True)
    except TimeoutError:
        raise NoVerdictError(f"/{pattern}/ ran for more than {REGEX_SECONDS:g} s") from None


def _tag_of(criterion: object) -> str:
    if isinstance(criterion, str):
        return f"{UNION_TAG}str"
    kind = criterion.get("type") if isinstance(criterion, dict) else getattr(criterion, "type", None)
    return f"{UNION_TAG}{kind}"


Criterion = Annotated[
    Annotated[Text, Tag(f"{UNION_TAG}str")]
    | Annotated[FitsSchema, Tag(f"{UNION_TAG}json_schema")]
    | Annotated[HasValue, Tag(f"{UNION_TAG}value")]
    | Annotated[IsNear, Tag(f"{UNION_TAG}number")]
    | Annotated[Contains, Tag(f"{UNION_TAG}contains")]
    | Annotated[Matches, Tag(f"{UNION_TAG}regex")]
    | Annotated[HasLength, Tag(f"{UNION_TAG}length")]
    | Annotated[PassesFunction, Tag(f"{UNION_TAG}python")],
    Discriminator(
        _tag_of,
        custom_error_type="unknown_criterion",
        custom_error_message="expected a sentence, or an object whose type is json_schema, value, number, "
        "contains, regex, length or python",
    ),
]
