"""A fixed code for reference teams: a value is sent as one character, for its position in a list."""

from collections.abc import Iterable, Sequence
from random import Random
from string import ascii_letters, digits
from typing import TypeVar

T = TypeVar("T")

MOST_GUESSES = 5
"""How many times a silent team tries a stage that allows retries. No preset allows more attempts."""

_SYMBOLS = digits + ascii_letters


def encode(values: Iterable[T], codebook: Sequence[T]) -> str:
    """Write one character for each value. The codebook lists the possible values, and has at most 62."""
    return "".join(_SYMBOLS[codebook.index(value)] for value in values)


def decode(symbol: str, codebook: Sequence[T], rng: Random) -> T:
    """Return the value that a character stands for, or a random value if it stands for none."""
    return dict(zip(_SYMBOLS, codebook, strict=False)).get(symbol, rng.choice(codebook))
