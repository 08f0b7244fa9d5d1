"""What the validator and the linter report."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

Severity = Literal["error", "warning", "advice"]


@dataclass(frozen=True)
class Finding:
    """Only an `error` fails a check."""

    place: str
    problem: str
    mend: str
    severity: Severity = "error"
    when: str = field(default="", compare=False)
    """Where in play it first showed. The same fault in another round or preset is the same finding."""

    @classmethod
    def worded(cls, line: str, place: str, mend: str) -> Self:
        """From a problem of an `InputError`, which may begin with a place and end with a mend of its own."""
        if placed := re.match(r"(\S+): (.*)", line, re.DOTALL):
            place, line = placed.groups()
        if mended := re.fullmatch(r"(.*\.) ([A-Z].*)", line, re.DOTALL):
            line, mend = mended.groups()
        return cls(place, line, mend)


def place_of(path: Path, line: int | None = None) -> str:
    """`file:line`, from the current folder if it is under it, so that an editor can open it."""
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown}:{line}" if line else str(shown)


def place_of_definition(definition: Callable[..., object]) -> str:
    own = inspect.unwrap(definition)
    try:
        return place_of(Path(inspect.getfile(own)), inspect.getsourcelines(own)[1])
    except (OSError, TypeError):
        return definition.__qualname__
