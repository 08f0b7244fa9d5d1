"""A fixed code for reference teams."""

from collections.abc import Iterable, Sequence
from random import Random
from string import ascii_letters, digits
from typing import TypeVar

T = TypeVar("T")

MOST_GUESSES = 5
"""How often a silent team tries one stage, where it may retry. The presets allow no more."""

_SYMBOLS = digits + ascii_letters


def encode(values: Iterable[T], codebook: Sequence[T]) -> str:
    """One character for each value, from a codebook of at most 62."""
    return "".join(_SYMBOLS[codebook.index(value)] for value in values)


def decode(symbol: str, codebook: Sequence[T], rng: Random) -> T:
    """The value that one character stands for, or a guess if it is missing or stands for none."""
    return dict(zip(_SYMBOLS, codebook, strict=False)).get(symbol, rng.choice(codebook))
