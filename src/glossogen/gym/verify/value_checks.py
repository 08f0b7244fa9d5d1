"""Criteria on what a reply says, or on what the state holds."""

import math
from abc import abstractmethod
from decimal import Decimal
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from glossogen.gym.format_versions import SINCE_0_2
from glossogen.gym.verify.check import Check, Evidence, JsonPath, Text
from glossogen.gym.verify.matching import Matcher, Missing, as_text, shown, steps_of, value_at
from glossogen.gym.verify.patterns import checked_pattern, search
from glossogen.gym.verify.schemas import Schema, checked_schema, misfit
from glossogen.gym.verify.text import composed, count_words, folded, numbers_in
from glossogen.support.errors import NoVerdictError, unknown_name

CHECKS_GROUP = "glossogen.gym_checks"


class ValueCheck(Check):
    path: JsonPath | None = Field(default=None, description="Where in the JSON, such as orders[0].total.")
    of: Annotated[Literal["reply", "state"], SINCE_0_2] = "reply"
    by: Annotated[str | None, SINCE_0_2] = Field(default=None, description="Only this participant's answer.")

    @abstractmethod
    def predicate(self) -> str: ...

    @abstractmethod
    def holds(self, reply: str, data: Any) -> tuple[bool, str]: ...

    @property
    def is_about_a_reply(self) -> bool:
        return self.of == "reply"

    @property
    def place(self) -> str:
        if self.is_about_a_reply:
            return self.path or "the reply"
        return f"the state's {self.path}" if self.path else "the state"

    def claim(self) -> str:
        return f"{self.place} {self.predicate()}"

    def test(self, evidence: Evidence) -> tuple[bool, str]:
        if self.is_about_a_reply:
            return self.holds(evidence.reply, evidence.data)
        return self.holds(as_text(evidence.state), evidence.state)

    def subject(self, reply: str, data: Any) -> Any:
        return reply if self.path is None else value_at(data, self.path)


class FitsSchema(ValueCheck):
    type: Literal["json_schema"]
    json_schema: Annotated[Schema, AfterValidator(checked_schema)] = Field(alias="schema", min_length=1)

    def predicate(self) -> str:
        return "fits the JSON Schema"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        fault = misfit(self.json_schema, value_at(data, self.path or ""))
        return not fault, fault or "it fits"


class HasValue(ValueCheck):
    type: Literal["value"]
    path: JsonPath
    equals: Any
    ignore_case: Annotated[bool, SINCE_0_2] = False
    ignore_order: Annotated[bool, SINCE_0_2] = False

    def predicate(self) -> str:
        return f"is {shown(self.equals)}"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        value, matcher = value_at(data, self.path), Matcher(self.ignore_case, self.ignore_order)
        return matcher.matches(self.equals, value), f"{self.place} is {shown(value)}"


class IsNear(ValueCheck):
    type: Literal["number"]
    equals: float
    tolerance: float = Field(default=0.0, ge=0, description="The largest difference that passes.")

    def predicate(self) -> str:
        return f"is within {self.tolerance:g} of {self.equals:.15g}"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        number = self._number(reply, data)  # In binary, 1.1 is further than 0.1 from 1.
        is_near = abs(number - Decimal(str(self.equals))) <= Decimal(str(self.tolerance))
        return is_near, f"{self.place} is {str(number)[:80]}"

    def _number(self, reply: str, data: Any) -> Decimal:
        if not (self.path and steps_of(self.path)):
            if len(numbers := numbers_in(reply)) != 1:
                raise Missing(f"{self.place} holds {len(numbers)} numbers, not one")
            return numbers.pop()
        value = value_at(data, self.path)
        if not (type(value) is int or (type(value) is float and math.isfinite(value))):
            raise Missing(f"{self.place} is {shown(value)}, which is not a number")
        return Decimal(str(value))


class Contains(ValueCheck):
    type: Literal["contains"]
    text: Text
    ignore_case: bool = False

    def predicate(self) -> str:
        return f"contains {shown(self.text)}"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        def plain(value: Any) -> str:
            return folded(as_text(value), ignore_case=self.ignore_case)

        subject = self.subject(reply, data)
        within = [plain(item) for item in subject] if isinstance(subject, list) else plain(subject)
        found = plain(self.text) in within
        return found, f"{shown(self.text)} is {'there' if found else 'not there'}"


class Matches(ValueCheck):
    type: Literal["regex"]
    pattern: Annotated[Text, AfterValidator(checked_pattern)]
    ignore_case: Annotated[bool, SINCE_0_2] = False

    def predicate(self) -> str:
        return f"matches /{self.pattern}/"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        match = search(self.pattern, as_text(self.subject(reply, data)), ignore_case=self.ignore_case)
        return bool(match), f"{shown(match[0])} matches" if match else "nothing matches"


class HasLength(ValueCheck):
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

    def predicate(self) -> str:
        return "has a length " + (
            f"of {self.min} or more" if self.max is None else f"from {self.min or 0} to {self.max}"
        )

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
        subject = self.subject(reply, data)
        if isinstance(subject, str):
            length = count_words(subject) if self.unit == "words" else len(composed(subject.strip()))
        elif isinstance(subject, list | dict):
            length = len(subject)
        else:
            raise Missing(f"{self.place} is {shown(subject)}, which has no length")
        longest = math.inf if self.max is None else self.max
        unit = self.unit if isinstance(subject, str) else "items"
        return (self.min or 0) <= length <= longest, f"it has {length} {unit}"


class PassesFunction(ValueCheck):
    """Only installed entry points can be named, so that a scenario file alone never runs code."""

    type: Literal["python"]
    function: str = Field(description=f"An entry point in the group {CHECKS_GROUP}.")
    arguments: dict[str, Any] = {}

    @field_validator("function")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        _load_function(name)
        return name

    def predicate(self) -> str:
        return f"passes {self.function}"

    def holds(self, reply: str, data: Any) -> tuple[bool, str]:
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
