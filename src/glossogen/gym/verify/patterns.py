"""Regular expressions that users write."""

import regex

from glossogen.gym.verify.text import composed, folded, folded_pattern
from glossogen.support.errors import NoVerdictError

REGEX_SECONDS = 1.0


def checked_pattern(pattern: str) -> str:
    """Raises `ValueError`."""
    if "\b" in pattern:
        raise ValueError(
            r'it holds a backspace, which is what JSON makes of "\b". For a word boundary, write "\\b"'
        )
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def search(pattern: str, text: str, *, ignore_case: bool = False) -> regex.Match[str] | None:
    """Searches the text as written, so that a pattern can name one exact dash, and then `folded`."""
    flags = regex.IGNORECASE | regex.FULLCASE if ignore_case else 0
    readings = [(composed(pattern), composed(text)), (folded_pattern(pattern), folded(text))]
    try:
        for each, within in dict.fromkeys(readings):
            if match := regex.search(each, within, flags, timeout=REGEX_SECONDS, concurrent=True):
                return match
    except TimeoutError:
        raise NoVerdictError(f"/{pattern}/ ran for more than {REGEX_SECONDS:g} s") from None
    return None
