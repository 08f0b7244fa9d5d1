"""Methods that agents can call."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from glossogen.models.values import ToolSpec
from glossogen.support.validation import NOT_A_NUMBER, read_boolean_as_number

F = TypeVar("F", bound=Callable[..., object])


class Refused(Exception):
    """Raise it in a tool to refuse the call. The agent is shown the message.

    Any other exception is taken for a bug, and stops the run.
    """


@overload
def tool(method: F, /) -> F: ...
@overload
def tool(*, name: str) -> Callable[[F], F]: ...
def tool(method: F | None = None, /, *, name: str | None = None) -> F | Callable[[F], F]:
    """Mark `method(self, seat, ...)` as a tool that agents can call.

    The agent reads its docstring, and supplies the arguments after `seat`. The method may be `async`. It
    returns text, or a dict that is sent as JSON.
    """

    def mark(marked: F) -> F:
        marked.__dict__["tool_name"] = name or marked.__name__
        return marked

    return mark(method) if method else mark


@dataclass(frozen=True)
class Tool:
    """A tool with its description for agents. If `arguments` is None, `run` checks its arguments itself."""

    spec: ToolSpec
    run: Callable[..., object]
    arguments: type[BaseModel] | None = None

    @classmethod
    def of(cls, method: Callable[..., object]) -> "Tool":
        if isinstance(method, Tool):
            return method
        spec, arguments = _describe(getattr(method, "__func__", method))
        return cls(spec, method, arguments)

    def __call__(self, seat: object, /, **arguments: Any) -> object:
        """Being callable lets a `Tool` that was built from data be listed in `Seat.tools`."""
        return self.run(seat, **arguments)

    def parse(self, arguments: dict[str, Any], *, strict: bool = True) -> dict[str, Any]:
        """Validate an agent's arguments, or raise `Refused`.

        Unless `strict`, true and false count as 1 and 0.
        """
        if self.arguments is None:
            return arguments
        try:
            parsed = vars(self.arguments.model_validate(arguments))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        else:
            faults = [
                f"{name}: {NOT_A_NUMBER}"
                for name, given in arguments.items()
                if strict and read_boolean_as_number(given, parsed.get(name))
            ]
        if faults:
            takes = ", ".join(self.arguments.model_fields) or "no arguments"
            raise Refused(f"Bad arguments. {'; '.join(faults)}. {self.spec.name} takes: {takes}.")
        return parsed


class _UntitledSchema(GenerateJsonSchema):
    """Leaves titles out of a schema. They only repeat the names, and would be paid for in every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@cache
def _describe(function: Callable[..., object]) -> tuple[ToolSpec, type[BaseModel]]:
    name = getattr(function, "tool_name", None)
    description = inspect.getdoc(function)
    if not name or not description:
        raise TypeError(f"{function.__qualname__} needs @tool and a docstring to be a seat's tool")
    hints = get_type_hints(function, include_extras=True)
    _self, _seat, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        each.name: (hints.get(each.name, Any), ... if each.default is each.empty else each.default)
        for each in parameters
    }
    arguments = create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)
    schema = arguments.model_json_schema(schema_generator=_UntitledSchema)
    del schema["title"]
    return ToolSpec(name=name, description=description, parameters=schema), arguments
