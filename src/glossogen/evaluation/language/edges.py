"""The spans of a seat's messages that alignment may choose among."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glossogen.evaluation.language.corpus import Said
from glossogen.evaluation.language.symbols import (
    DIGIT,
    Symbol,
    form_of,
    is_doubled,
    repeats_of,
    runs_of,
    spans_of,
)

Piece = tuple[Said, Sequence[Symbol]]

_LONGEST_PIECE = 100
_CUT_INSIDE_A_RUN = 0.5
_UNLIKELY = 0.02


class Edge(NamedTuple):
    """A span of a message, with its prior weights as a form and as a repeat.

    It `is_whole` if neither of its ends cuts a run of symbols of one kind.
    """

    piece: int
    start: int
    end: int
    symbols: Sequence[Symbol]
    form: str
    as_form: float
    as_repeat: float
    is_whole: bool


def pieces_of(messages: Sequence[Said]) -> list[Piece]:
    """Cut long messages into pieces, so that the weight of a reading cannot overflow a float."""
    return [
        (said, said.cut.symbols[at : at + _LONGEST_PIECE])
        for said in messages
        for at in range(0, len(said.cut.symbols), _LONGEST_PIECE)
    ]


def edges_of(pieces: Sequence[Piece]) -> list[Edge]:
    texts = [[symbol.text for symbol in symbols] for said, symbols in pieces if not said.cut.is_prose]
    doubles = 2 * sum(map(is_doubled, texts)) > len(texts)
    edges = [edge for number, (_, symbols) in enumerate(pieces) for edge in _edges(number, symbols, doubles)]
    rounds = Counter(form for form, _ in {(edge.form, pieces[edge.piece][0].round_number) for edge in edges})
    return [edge for edge in edges if rounds[edge.form] > 1 or edge.as_repeat or _may_be_new(edge)]


def _may_be_new(edge: Edge) -> bool:
    """Whether a span that occurs in only one round is still worth considering as a form."""
    return len(edge.symbols) <= 2 or len({symbol.kind for symbol in edge.symbols[1:]}) == 1


def _edges(piece: int, symbols: Sequence[Symbol], seat_doubles: bool) -> Iterator[Edge]:
    texts = [symbol.text for symbol in symbols]
    forms, repeats = set(spans_of(symbols)), set(repeats_of(texts))
    bounds = {0, *(end for _, end in runs_of(symbols))}
    for start, end in sorted(forms | repeats):
        span = symbols[start:end]
        weight = 1 if end in bounds else _CUT_INSIDE_A_RUN
        as_form, as_repeat = weight * ((start, end) in forms), weight * ((start, end) in repeats)
        kinds = {symbol.kind for symbol in span}
        # "bb" is likelier a repeat than one form. "11" is too, but only if the seat usually says things
        # twice.
        if kinds == {DIGIT} and not seat_doubles:
            as_repeat *= 1 if start in bounds else _UNLIKELY**2
        elif is_doubled(texts[start:end]):
            as_form *= _UNLIKELY
        yield Edge(piece, start, end, span, form_of(span), as_form, as_repeat, {start, end} <= bounds)
