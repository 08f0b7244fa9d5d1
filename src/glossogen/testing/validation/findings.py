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
    """A problem, where it is (`place`), and how to fix it (`mend`). Only an `error` fails a check."""

    place: str
    problem: str
    mend: str
    severity: Severity = "error"
    when: str = field(default="", compare=False)
    """The preset and round in which it first showed. Findings that differ only in this are equal."""

    @classmethod
    def worded(cls, line: str, place: str, mend: str) -> Self:
        """Build a finding from one line of an `InputError`.

        A place at the start of the line, or a last sentence that says what to do, replaces the given one.
        """
        if placed := re.match(r"(\S+): (.*)", line, re.DOTALL):
            place, line = placed.groups()
        if mended := re.fullmatch(r"(.*\.) ([A-Z].*)", line, re.DOTALL):
            line, mend = mended.groups()
        return cls(place, line, mend)


def place_of(path: Path, line: int | None = None) -> str:
    """`file:line`, which an editor can open. The path is relative if it is under the current folder."""
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown}:{line}" if line else str(shown)


def place_of_definition(definition: Callable[..., object]) -> str:
    own = inspect.unwrap(definition)
    try:
        return place_of(Path(inspect.getfile(own)), inspect.getsourcelines(own)[1])
    except (OSError, TypeError):
        return definition.__qualname__
