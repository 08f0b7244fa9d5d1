"""Turns an exception in a scenario's code or templates into a finding."""

import re
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jinja2 import UndefinedError

from glossogen.runs.scenario_errors import ScenarioBug, describe_exception
from glossogen.testing.validation.findings import Finding
from glossogen.testing.validation.hooks import WrongReturn

_PLATFORM = Path(__file__).parents[2]


def crash_finding(error: BaseException, when: str) -> Finding:
    mend = "Mend it at that line."
    if isinstance(error, ScenarioBug) and error.__cause__:
        error = error.__cause__
    if isinstance(error, WrongReturn):
        return replace(error.finding, when=when)
    if isinstance(error, UndefinedError):
        mend = "Give the template that value in every round, or guard its use with {% if %}."
    words = " ".join(describe_exception(error).split()).rstrip(".")
    placed = re.fullmatch(r"(\w+) at (.+?:\d+)(:.*)", words)
    place, words = (placed[2], placed[1] + placed[3]) if placed else ("scenario", words)
    if place == _place_in_the_platform(error):
        mend = "That line is glossogen's. Mend the hook, tool or program that gave it this."
    return Finding(place, f"{words}.", mend, when=when)


def _place_in_the_platform(error: BaseException) -> str | None:
    """The file and line where the error was raised, if that is in glossogen and not in a scenario."""
    for frame in traceback.extract_tb(error.__traceback__)[-1:]:
        path = Path(frame.filename)
        if path.is_relative_to(_PLATFORM) and not path.is_relative_to(_PLATFORM / "scenarios"):
            return f"{path.name}:{frame.lineno}"
    return None


def guarded(check: Iterator[Finding], when: str) -> Iterator[Finding]:
    """Yield a check's findings. If the scenario's code raises, yield that as the last one."""
    try:
        yield from check
    except (Exception, SystemExit) as error:
        yield crash_finding(error, when)
