"""Cutting a message into symbols, setting its English aside, and listing the spans that could be forms."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

WORD = "word"
DIGIT = "digit"
PUNCTUATION = "punctuation"

_WORD = re.compile(r"[A-Za-z]+(?:[_'][a-z]+)*")
_STEM = 5
_SHORTEST_WHOLE_WORD = 4
_FEWEST_WORDS_IN_PROSE = 5
_LONGEST_FORM = 4
_LONGEST_RUN = 16
_MOST_REPEATS = 3
LONGEST_CODE = 400
"""A message of more symbols is not read."""


class Symbol(NamedTuple):
    """`start` and `end` are its indices in the message. A `chunk` ends at a space, and no form spans two."""

    text: str
    kind: str
    start: int
    end: int
    chunk: int


@dataclass(frozen=True)
class Cut:
    symbols: Sequence[Symbol]
    is_prose: bool = False


def vocabulary_of(texts: Iterable[str]) -> frozenset[str]:
    """The stems of the words in these texts. Whatever has such a stem counts as plain English."""
    return frozenset(word.lower()[:_STEM] for text in set(texts) for word in _WORD.findall(text))


def cut_text(text: str, vocabulary: frozenset[str]) -> Cut:
    """Cut a text into symbols: characters, and whole English words. In prose those words are dropped."""
    words = [word for word in _WORD.finditer(text) if word[0][1:] == word[0][1:].lower()]
    plain = [word for word in words if word[0].lower()[:_STEM] in vocabulary]
    lengths = [len(word[0]) for word in plain if len(word[0]) > 2]
    is_prose = len(lengths) >= _FEWEST_WORDS_IN_PROSE and 2 * sum(lengths) >= len("".join(text.split()))
    dropped = {word.start() for word in plain if is_prose and not _touches_digit(word)}
    whole = {
        word.start(): word.end()
        for word in (words if is_prose else plain)
        if len(word[0]) >= _SHORTEST_WHOLE_WORD or word.start() in dropped
    }
    symbols: list[Symbol] = []
    at = chunk = 0
    while at < len(text):
        end = whole.get(at, at + 1)
        if text[at].isspace() or at in dropped or (is_prose and _kind_of(text[at]) == PUNCTUATION):
            chunk += 1
        elif at in whole:
            symbols.append(Symbol(text[at:end], WORD, at, end, chunk))
        else:
            # A character that Unicode composes of parts, as it does a Hangul syllable, may mean by its parts.
            parts = unicodedata.normalize("NFD", text[at])
            symbols += (Symbol(part, _kind_of(part), at, end, chunk) for part in parts)
        at = end
    return Cut(symbols if len(symbols) <= LONGEST_CODE else [], is_prose)


def cut_signals(signals: Sequence[str]) -> Cut:
    """Make a symbol of each wordless signal. Its indices are those in the signals joined by spaces."""
    symbols, at = [], 0
    for signal in signals:
        symbols.append(Symbol(signal, "signal", at, at + len(signal), 0))
        at += len(signal) + 1
    return Cut(symbols)


@cache
def _kind_of(character: str) -> str:
    """A character's kind. Letters are told apart by script and case, as in "LATIN SMALL"."""
    category = unicodedata.category(character)
    if category.startswith("L"):
        return " ".join(unicodedata.name(character, "letter").split()[:2])
    if character in "|+=<>~":
        return PUNCTUATION
    return {"N": DIGIT, "P": PUNCTUATION}.get(category[0], "sign")


def form_of(symbols: Sequence[Symbol]) -> str:
    between = " " if symbols[0].kind == "signal" else ""
    return unicodedata.normalize("NFC", between.join(symbol.text for symbol in symbols))


def runs_of(symbols: Sequence[Symbol]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of symbols of one kind."""
    at = 0
    for _, run in groupby(symbols, lambda symbol: (symbol.chunk, symbol.kind)):
        yield at, (at := at + len(list(run)))


def spans_of(symbols: Sequence[Symbol]) -> list[tuple[int, int]]:
    """Every short span, and the longer ones that end where the kind of symbol changes."""
    bounds = {0, *(end for _, end in runs_of(symbols))}
    spans = []
    for start, first in enumerate(symbols):
        for end in range(start + 1, min(start + _LONGEST_RUN, len(symbols)) + 1):
            last = symbols[end - 1]
            if last.chunk != first.chunk or (
                end > start + 1 and {first.kind, last.kind} & {WORD, PUNCTUATION}
            ):
                break
            # A capital often opens a word, so a run may begin one symbol before its kind does.
            is_run = start in bounds and end in bounds and bounds.isdisjoint(range(start + 2, end))
            if end - start <= _LONGEST_FORM or is_run:
                spans.append((start, end))
    return spans


def is_doubled(texts: Sequence[str]) -> bool:
    """Whether the symbols are a shorter sequence repeated two or more times."""
    sizes = (size for size in range(1, len(texts) // 2 + 1) if len(texts) % size == 0)
    return any(texts[size:] == texts[:-size] for size in sizes)


def repeats_of(texts: Sequence[str]) -> list[tuple[int, int]]:
    """The spans that repeat what comes just before them, with at most one separator in between."""
    found = set()
    for start in range(1, len(texts)):
        for before in {start, start - (not texts[start - 1].isalnum())}:
            sizes = range(1, min(before, len(texts) - start) + 1)
            alike = (size for size in sizes if texts[before - size] == texts[start])
            copies = (size for size in alike if texts[before - size : before] == texts[start : start + size])
            found |= {(start, start + size) for size in islice(copies, _MOST_REPEATS)}
    return sorted(found)


def _touches_digit(word: re.Match[str]) -> bool:
    around = word.string[max(word.start() - 1, 0) : word.end() + 1]
    return len(word[0]) < _SHORTEST_WHOLE_WORD and any(character.isdigit() for character in around)
