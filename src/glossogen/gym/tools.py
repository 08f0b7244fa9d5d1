"""The tools that a scenario file declares over its state. They are data, so a file never runs code."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from glossogen.authoring.knobs import KnobGroup
from glossogen.authoring.tools import Refused
from glossogen.gym.transcript import Step
from glossogen.gym.verify.check import JsonPath, Text
from glossogen.gym.verify.matching import Matcher, Missing, as_text, follow, shown, steps_of
from glossogen.gym.verify.schemas import Schema, checked_schema, misfit
from glossogen.models.values import ToolSpec
from glossogen.support.errors import unknown_name

State = dict[str, Any]
Values = Mapping[str, Any]

_CALLER = "caller"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_EXACTLY = Matcher()
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")

Parameter = Annotated[
    Schema,
    BeforeValidator(
        lambda kind: {"type": kind} if isinstance(kind, str) else kind, json_schema_input_type=str | Schema
    ),
]


class Requirement(KnobGroup):
    """With only a path, something must be there."""

    path: JsonPath
    equals: Any = None
    at_least: Any = None
    contains: Any = None
    negate: bool = False
    otherwise: Text = Field(description="What the agent is told when its call is refused.")

    def enforce(self, state: State, values: Values) -> None:
        if self._holds(state, values) == self.negate:
            raise Refused(as_text(_filled(self.otherwise, values)))

    def _holds(self, state: State, values: Values) -> bool:
        try:
            found = follow(state, _steps(self.path, values))
        except Missing:
            return False
        equals, least, item = (_filled(each, values) for each in (self.equals, self.at_least, self.contains))
        items = found if isinstance(found, list | dict) else ()
        return (
            (self.equals is None or _EXACTLY.matches(equals, found))
            and (self.at_least is None or _number(found) >= _number(least))
            and (self.contains is None or any(_EXACTLY.matches(item, each) for each in items))
        )


class Effect(KnobGroup):
    do: Literal["set", "add", "subtract", "append", "remove"]
    path: JsonPath = Field(min_length=1)
    value: Any = Field(default=None, description="With none, remove takes away the path itself.")

    def apply(self, state: State, values: Values) -> None:
        steps, value = _steps(self.path, values), deepcopy(_filled(self.value, values))
        holder = follow(state, steps[:-1])
        if self.do == "set" and isinstance(holder, dict):
            holder[steps[-1]] = value
            return
        found = follow(state, steps)
        key = int(steps[-1]) if isinstance(holder, list) else steps[-1]
        if self.do == "set":
            holder[key] = value
        elif self.do in ("add", "subtract"):
            total = _number(found) + _number(value) * (1 if self.do == "add" else -1)
            holder[key] = int(total) if total == int(total) else float(total)
        elif self.do == "remove" and self.value is None:
            del holder[key]
        elif not isinstance(found, list):
            raise Missing(f"{'.'.join(steps)} is not a list")
        elif self.do == "append":
            found.append(value)
        elif fitting := [each for each in found if _EXACTLY.matches(value, each)]:
            found.remove(fitting[0])
        else:
            raise Missing(f"{shown(value)} is not in {'.'.join(steps)}")


class DeclaredTool(KnobGroup):
    """In its paths and values, `{name}` stands for that argument, and `{caller}` for the participant."""

    name: str = Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=64)
    description: Text
    parameters: dict[str, Parameter] = Field(
        default={}, description="A type's name or a JSON Schema for each. One with a default is optional."
    )
    requires: list[Requirement] = []
    effects: list[Effect] = []
    returns: JsonPath | None = Field(default=None, description="The part of the state that the caller sees.")
    by: list[str] | None = Field(default=None, description="The participants who have it. Default: all.")

    @model_validator(mode="after")
    def _names_its_own_parameters(self) -> Self:
        for kind in (schema.get("type") for schema in self.parameters.values()):
            if isinstance(kind, str) and kind not in _TYPES:
                raise ValueError(unknown_name("type", kind, _TYPES))
        checked_schema(self.spec.parameters)
        if _CALLER in self.parameters:
            raise ValueError(f"no parameter can be called {_CALLER}: that stands for who makes the call")
        if any(not steps_of(effect.path) for effect in self.effects):
            raise ValueError("an effect needs a path inside the state")
        known = [*self.parameters, _CALLER]
        for part in _parts_of(self.model_dump(include={"requires", "effects", "returns"})):
            if bare := [name for name in known if part == {name: None}]:
                raise ValueError(f'write "{{{bare[0]}}}" with its quotes: without them, YAML reads an object')
            for name in _PLACEHOLDER.findall(part) if isinstance(part, str) else ():
                if name not in known:
                    raise ValueError(unknown_name("parameter", name, known))
        return self

    @property
    def spec(self) -> ToolSpec:
        required = [name for name, schema in self.parameters.items() if "default" not in schema]
        schema = {"type": "object", "properties": self.parameters, "required": required}
        return ToolSpec(
            name=self.name, description=self.description, parameters=schema | {"additionalProperties": False}
        )

    def run(self, state: State, arguments: Values, caller: str | None) -> tuple[State, str]:
        """The new state, and the result. A call that is `Refused` changes nothing."""
        if fault := misfit(self.spec.parameters, arguments):
            takes = ", ".join(self.parameters) or "no arguments"
            raise Refused(
                f"Bad arguments. {fault.removeprefix('$').lstrip('.: ')}. {self.name} takes: {takes}."
            )
        return self.take_effect(state, arguments, caller)

    def take_effect(self, state: State, arguments: Values, caller: str | None) -> tuple[State, str]:
        """As `run`, for arguments that are known to fit."""
        defaults = {name: schema.get("default") for name, schema in self.parameters.items()}
        values, state = {**defaults, **arguments, _CALLER: caller or "you"}, deepcopy(state)
        try:
            for requirement in self.requires:
                requirement.enforce(state, values)
            for effect in self.effects:
                effect.apply(state, values)
            result = "Done." if self.returns is None else follow(state, _steps(self.returns, values))
        except Missing as missing:
            raise Refused(f"Not done: {missing}.") from None
        return state, as_text(result)


def state_after(state: State, tools: Sequence[DeclaredTool], steps: Iterable[Step]) -> State:
    by_name = {tool.name: tool for tool in tools}
    for step in steps:
        if step.kind == "call" and not step.refused and step.tool in by_name:
            state, _ = by_name[step.tool].take_effect(state, step.arguments, step.by)
    return state


def _steps(path: str, values: Values) -> list[str]:
    """An argument fills one step, so a dot in it cannot reach another part of the state."""
    return [as_text(_filled(step, values)) for step in steps_of(path)]


def _filled(template: Any, values: Values) -> Any:
    """A placeholder that stands alone keeps its argument's type."""
    if isinstance(template, dict):
        return {key: _filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if alone := _PLACEHOLDER.fullmatch(template):
        return values[alone[1]]
    return _PLACEHOLDER.sub(lambda each: as_text(values[each[1]]), template)


def _parts_of(value: Any) -> Iterator[Any]:
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts_of(item)


def _number(value: Any) -> Decimal:
    if type(value) not in (int, float):
        raise Missing(f"{shown(value)} is not a number")
    return Decimal(str(value))
