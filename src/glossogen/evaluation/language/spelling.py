"""Forms that spell their values, wholly or in part."""

import re
from enum import IntEnum
from functools import lru_cache
from string import ascii_lowercase

_WORDS = re.compile(r"[^\W_]+")
_LETTERS = {str(number): letter for number, letter in enumerate(ascii_lowercase, 1)}


class Spelling(IntEnum):
    ARBITRARY = 0
    ITSELF = 1
    INITIALS = 2
    SHORTENED = 3
    LETTERED = 4


EXACT = (Spelling.ITSELF, Spelling.INITIALS, Spelling.LETTERED)
"""The ways of spelling that give one form for a value."""


def spelling_of(form: str, value: str) -> Spelling:
    """How a form spells a value.

    `12` for 12 and `2` for "module-2" are ITSELF. `LI` for "low intensity" is INITIALS, `blk` for "black" is
    SHORTENED, and `c` for 3 is LETTERED.
    """
    form, value = form.casefold(), value.casefold()
    if _LETTERS.get(value) == form:
        return Spelling.LETTERED
    if form[-1] not in value:
        return Spelling.ARBITRARY
    words = _WORDS.findall(value)
    if form == value or (form.isdigit() and _names_number(form, words)):
        return Spelling.ITSELF
    if not form.isalpha():
        return Spelling.ARBITRARY
    if form == "".join(word[0] for word in words):
        return Spelling.INITIALS
    for start in range(len(words) if len(form) > 2 else 1):
        letters = iter(rest := "".join(words[start:]))
        if rest[:1] == form[0] and all(letter in letters for letter in form):
            return Spelling.SHORTENED
    return Spelling.ARBITRARY


@lru_cache(maxsize=2**12)
def exact_forms(value: str) -> frozenset[str]:
    """The exact spellings of a value, in lower case: itself, its initials or letter, its only number."""
    words, numbers = _WORDS.findall(value.casefold()), re.findall(r"\d+", value)
    initials = _LETTERS.get(value) or "".join(word[0] for word in words)
    forms = {value.casefold()}
    if initials.isalpha():
        forms.add(initials)
    if len(numbers) == 1:
        forms.add(numbers[0])
    return frozenset(forms)


def _names_number(digits: str, words: list[str]) -> bool:
    numbers = re.findall(r"\d+", " ".join(words))
    return len(numbers) == 1 and digits.lstrip("0") == numbers[0].lstrip("0")
