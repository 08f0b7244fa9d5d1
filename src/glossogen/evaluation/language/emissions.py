"""How likely each span is to be the form of each value, judged only from the other rounds.

A value usually takes a form that it had in other rounds. Otherwise it is spelled out or shortened, takes
another form of the same attribute, or takes a new form that is shaped like those. Weights are relative to
random symbols.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import prod

import numpy as np

from glossogen.evaluation.language.edges import Edge
from glossogen.evaluation.language.lattice import Floats, Ints, Weights
from glossogen.evaluation.language.spelling import Spelling, spelling_of
from glossogen.evaluation.language.symbols import DIGIT, WORD, Symbol

_NEW_FORM = 0.5
"""The weight of a value's new form, against 1 for each use that it has had."""
_HOMONYM = 0.25
"""The chance that a value's new form may be one that its attribute already has."""
_NEW_SHAPE = 2.0
_ENDS_HERE = 0.5
"""The chance that a random form ends after any one symbol."""
_SPELLING_PRIOR = np.array([1.0, 0.5, 0.3, 0.2, 0.05])
_WAYS_TO_SPELL = np.array([np.inf, 1, 1, 8, 1])
_SIZE_OF_KIND = {DIGIT: 10, WORD: 500, "signal": 2}
_USUAL_SIZE = 26


class _Tally:
    """Adds up the weights of items with the same key, leaving out each item's own round."""

    def __init__(self, keys: Ints, rounds: Ints) -> None:
        span = int(rounds.max()) + 1
        cells, self._cell = np.unique(keys * span + rounds, return_inverse=True)
        _, self._first_cell, self._key = np.unique(cells // span, return_index=True, return_inverse=True)
        self._item_key = self._key[self._cell]

    def elsewhere(self, weights: Floats, *, earlier_only: bool = False) -> Floats:
        own = _totals(self._cell, weights)
        if earlier_only:
            before = np.cumsum(own) - own
            return np.asarray(np.maximum(before - before[self._first_cell][self._key], 0)[self._cell])
        return np.asarray(np.maximum(_totals(self._key, own)[self._key] - own, 0)[self._cell])

    def as_types(self, weights: Floats) -> Floats:
        """Scale the weights down so that those of each key add up to at most 1."""
        return np.asarray(weights / np.maximum(_totals(self._item_key, weights), 1)[self._item_key])


class Emissions:
    """`values[edge, row, column]` is the number of each state's value, or -1. `names` lists the values."""

    def __init__(self, edges: Sequence[Edge], rounds: Ints, values: Ints, names: Sequence[str]) -> None:
        spans = [edge.symbols for edge in edges]
        can_be_form, is_repeat = np.array([(edge.as_form, edge.as_repeat) for edge in edges]).T
        forms = _numbered(edge.form for edge in edges)
        shapes = _numbered(tuple(symbol.kind for symbol in span) for span in spans)
        kinds = Counter(kind for kind, _ in {(span[0].kind, span[0].text) for span in spans})
        chance_of_kind = {kind: count / kinds.total() for kind, count in kinds.items()}
        of_kinds = np.array([prod(chance_of_kind[symbol.kind] for symbol in span) for span in spans])
        self._given_shape = np.array([prod(1 / _size(symbol) for symbol in span) for span in spans])
        self._shape_prior = of_kinds * _ENDS_HERE ** np.array([len(span) for span in spans])
        self._scale = can_be_form / (of_kinds * self._given_shape)
        self._repeat = is_repeat / (of_kinds * self._given_shape)

        # Here the last column stands for filler, which has forms and no values.
        self._dimensions = values.shape
        columns = np.arange(width := values.shape[2])
        by_edge = np.repeat(rounds, width)
        self._columns = _Tally(np.tile(columns, len(spans)), by_edge)
        self._forms = _Tally((forms[:, None] * width + columns).ravel(), by_edge)
        self._shapes = _Tally((shapes[:, None] * width + columns).ravel(), by_edge)

        self._states = np.flatnonzero((values >= 0) & (can_be_form > 0)[:, None, None])
        edge_of_state = self._states // (values.shape[1] * width)
        # Many things share a value, so the counting is done once for each edge and value: a cell.
        keys = edge_of_state * len(names) + values.ravel()[self._states]
        cells, first_state, self._cell = np.unique(keys, return_index=True, return_inverse=True)
        self._edge, value = np.divmod(cells, len(names))
        self._column = self._states[first_state] % width
        pairs = forms[self._edge] * len(names) + value
        self._values = _Tally(value, rounds[self._edge])
        self._pairs = _Tally(pairs, rounds[self._edge])
        _, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        distinct = zip(self._edge[first].tolist(), value[first].tolist(), strict=True)
        spellings = np.array([spelling_of(edges[edge].form, names[at]) for edge, at in distinct])
        self._spelling = spellings[inverse]

    def nothing(self) -> Weights:
        return Weights(np.zeros(self._dimensions), *np.zeros((2, self._dimensions[0])))

    def weights(self, used: Weights, *, earlier_only: bool = False, blind: int | None = None) -> Weights:
        """The weight of each edge in each role, given how much each was `used` in the last step.

        In the column `blind`, forms are weighted without regard to values.
        """
        uses = _totals(self._cell, used.parts.ravel()[self._states])
        edge, column = self._edge, self._column
        size, _, width = self._dimensions
        by_column = _totals(edge * width + column, uses, size * width).reshape(size, width)
        by_column[:, -1] = used.filler
        of_column, as_new = self._of_columns(by_column, earlier_only)
        ways = _totals(
            column * len(Spelling) + self._spelling,
            self._pairs.as_types(uses),
            width * len(Spelling),
        ).reshape(-1, len(Spelling))
        ways = (ways + _SPELLING_PRIOR) / (ways + _SPELLING_PRIOR).sum(axis=1, keepdims=True)
        unknowing = of_column[edge, column]
        arbitrary = _HOMONYM * unknowing + (1 - _HOMONYM) * as_new[edge, column]
        new = ways[column, Spelling.ARBITRARY] * arbitrary + (ways / _WAYS_TO_SPELL)[column, self._spelling]
        chances = (self._pairs.elsewhere(uses, earlier_only=earlier_only) + _NEW_FORM * new) / (
            self._values.elsewhere(uses, earlier_only=earlier_only) + _NEW_FORM
        )
        parts = np.zeros(self._dimensions)
        chances = np.where(column == blind, unknowing, chances) * self._scale[edge]
        parts.ravel()[self._states] = chances[self._cell]
        return Weights(parts, of_column[:, -1] * self._scale, self._repeat)

    def _of_columns(self, uses: Floats, earlier_only: bool) -> tuple[Floats, Floats]:
        """The chance of each edge's form in each column (Witten-Bell), and its chance as a new form."""

        def elsewhere(tally: _Tally, weights: Floats) -> Floats:
            return tally.elsewhere(weights.ravel(), earlier_only=earlier_only).reshape(uses.shape)

        types = self._forms.as_types(uses.ravel())
        known = elsewhere(self._columns, types)
        shape = (elsewhere(self._shapes, types) + _NEW_SHAPE * self._shape_prior[:, None]) / (
            known + _NEW_SHAPE
        )
        new = shape * self._given_shape[:, None]
        tokens = elsewhere(self._columns, uses)
        return (elsewhere(self._forms, uses) + (known + 1) * new) / (tokens + known + 1), new


def _totals(keys: Ints, weights: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(keys, weights, size), float)


def _size(symbol: Symbol) -> int:
    return _SIZE_OF_KIND.get(symbol.kind, _USUAL_SIZE)


def _numbered(items: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items])
