"""An exception in a scenario's code or templates, as a finding."""

import re
from collections.abc import Iterator

from jinja2 import UndefinedError

from glossogen.runs.bugs import ScenarioBug, describe_exception
from glossogen.testing.findings import Finding


def crash_finding(error: BaseException, when: str) -> Finding:
    mend = "Mend it at that line."
    if isinstance(error, ScenarioBug) and error.__cause__:
        error = error.__cause__
    if isinstance(error, UndefinedError):
        mend = "Give the template that value in every round, or guard its use with {% if %}."
    words = " ".join(describe_exception(error).split()).rstrip(".")
    placed = re.fullmatch(r"(\w+) at (.+?:\d+)(:.*)", words)
    place, words = (placed[2], placed[1] + placed[3]) if placed else ("scenario", words)
    return Finding(place, f"{words}.", mend, when=when)


def guarded(check: Iterator[Finding], when: str) -> Iterator[Finding]:
    """A check's findings, ending with its crash if the scenario's code raises."""
    try:
        yield from check
    except (Exception, SystemExit) as error:
        yield crash_finding(error, when)
