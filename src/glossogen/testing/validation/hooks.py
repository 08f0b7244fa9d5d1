"""Checks what a scenario's hooks return. A wrong type would otherwise fail far from its cause."""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any, cast

from glossogen.authoring.layout import Budget, Channel, Result, Seat
from glossogen.authoring.scenario import AnyScenario
from glossogen.testing.validation.findings import Finding, place_of_definition

_Expectation = tuple[str, Callable[[object], bool]]


class WrongReturn(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.problem)
        self.finding = finding


def _list_of(kind: type) -> _Expectation:
    def holds(value: object) -> bool:
        if isinstance(value, list | tuple):
            return all(isinstance(each, kind) for each in value)
        return isinstance(value, Iterator)  # Checking its items would use it up.

    return f"a list of {kind.__name__}", holds


_VARIABLES: _Expectation = "a dict of the template's variables", lambda value: isinstance(value, Mapping)
_EXPECTED: dict[str, _Expectation] = {
    "seats": _list_of(Seat),
    "channels": _list_of(Channel),
    "score": _list_of(Result),
    "budget": ("a Budget, or None", lambda value: isinstance(value, Budget | None)),
    **dict.fromkeys(("standing", "view", "debrief"), _VARIABLES),
}


def with_checked_hooks(scenario_class: type[AnyScenario]) -> type[AnyScenario]:
    """Return a subclass of the same name whose hooks raise `WrongReturn` if they return the wrong type."""
    identity = ("__module__", "__doc__", "__firstlineno__")
    members = {name: value for name, value in vars(scenario_class).items() if name in identity}
    members |= {name: _checked(name, getattr(scenario_class, name)) for name in _EXPECTED}
    return cast(type[AnyScenario], type(scenario_class.__name__, (scenario_class,), members))


def _checked(name: str, hook: Callable[..., Any]) -> Callable[..., Any]:
    expected, holds = _EXPECTED[name]

    @wraps(hook)
    def checked(*arguments: object, **keywords: object) -> Any:
        if not holds(value := hook(*arguments, **keywords)):
            problem = f"{name}() returns {repr(value)[:80]}."
            raise WrongReturn(Finding(place_of_definition(hook), problem, f"Return {expected}."))
        return value

    return checked
