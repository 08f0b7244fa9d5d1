"""First guesses at which spans are forms, and of which attributes. Alignment starts once from each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glossogen.evaluation.language.corpus import SINGLE
from glossogen.evaluation.language.edges import Edge, Piece
from glossogen.evaluation.language.lattice import Floats
from glossogen.evaluation.language.parts import bits_saved
from glossogen.evaluation.language.symbols import DIGIT
from glossogen.evaluation.metric import grouped

_UNLIKELY = 0.02
_ALIKE = 0.9


class Guess(NamedTuple):
    """`weights` has a row for each edge, and a column for each attribute and then one for filler.

    `in_order` says whether messages are expected to keep a list's order.
    """

    weights: Floats
    in_order: bool = True


def first_guesses(
    pieces: Sequence[Piece], edges: Sequence[Edge], lists: Mapping[str, str]
) -> Iterator[Guess]:
    """Yield up to four guesses at what the forms are.

    They are: single symbols; whole runs of one kind of symbol; one symbol for each thing in a list, in any
    order; and one symbol for each attribute, at a fixed position.
    """
    evenly = np.ones(len(lists) + 1)
    as_symbols = np.array([_as_symbol(edge) for edge in edges])
    yield Guess(np.outer(as_symbols, evenly))
    if np.mean([edge.is_whole for edge in edges if len(edge.symbols) == 1]) < _ALIKE:
        kinds = (len({symbol.kind for symbol in edge.symbols}) - edge.is_whole for edge in edges)
        yield Guess(np.outer([_UNLIKELY**extra for extra in kinds], evenly))
    if next(iter(lists.values())) != SINGLE and len(lists) > 1:
        first_only = np.where(np.arange(len(evenly)) == 0, 1, _UNLIKELY**2)
        yield Guess(
            np.outer([_UNLIKELY ** (len(edge.symbols) - 1) for edge in edges], first_only), in_order=False
        )
    if list(lists.values()).count(SINGLE) > 1:
        singles = np.array([_UNLIKELY ** (len(edge.symbols) - 1) for edge in edges])
        yield Guess(singles[:, None] * _by_place(pieces, lists)[[edge.start for edge in edges]])


def _as_symbol(edge: Edge) -> float:
    is_number = len(edge.symbols) == 2 and all(symbol.kind == DIGIT for symbol in edge.symbols)
    return 0.5 if is_number else _UNLIKELY ** (len(edge.symbols) - 1)


def _by_place(pieces: Sequence[Piece], lists: Mapping[str, str]) -> Floats:
    """For each position in a message, how much the symbol there seems to say about each attribute."""
    places = grouped(
        (place, (said, symbol.text)) for said, symbols in pieces for place, symbol in enumerate(symbols)
    )
    bits = np.zeros((len(places), len(lists) + 1))
    for column, attribute in enumerate(lists):
        for place, seen in places.items() if lists[attribute] == SINGLE else ():
            coded = (each for each in seen if not each[0].cut.is_prose)
            fresh = {
                (said.round_number, text, value): None
                for said, text in coded
                for value in said.values(attribute)
            }
            bits[place, column] = max(bits_saved([(text, value) for _, text, value in fresh]), 0)
    weights = (1 + bits) ** 2
    return np.asarray(weights / weights.mean(axis=1, keepdims=True))
