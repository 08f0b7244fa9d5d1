"""Errors that are shown to a user as they are, each with its exit code."""

from collections.abc import Iterable
from difflib import get_close_matches

INTERRUPTED = 130


class GlossogenError(Exception):
    """Says what is wrong, where, and what to do. Shown without a traceback."""

    exit_code = 1


class InputError(GlossogenError):
    """Bad usage or input: nothing was started."""

    exit_code = 2

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = list(problems)


class NoVerdictError(GlossogenError):
    """Something other than the agents stands in the way of a result. Trying again later may work."""

    exit_code = 3


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """Word a failed look-up, with the nearest name or else the choices."""
    known = sorted(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known) or 'none'}."
    return f"unknown {kind} {name[:80]!r}. {advice}"


def missing_extra(extra: str) -> str:
    """The project is not on PyPI, so the line names a checkout and not the package."""
    return f"the {extra} extra. In a checkout of glossogen, run: pip install '.[{extra}]'"
