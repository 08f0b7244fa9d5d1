"""Aligning one seat's messages with its meanings, by expectation maximisation."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from math import comb, log2

import numpy as np

from glossogen.evaluation.language.corpus import SINGLE, Said, Thing, attributes_of
from glossogen.evaluation.language.edges import Edge, edges_of, pieces_of
from glossogen.evaluation.language.emissions import Emissions
from glossogen.evaluation.language.guesses import first_guesses
from glossogen.evaluation.language.lattice import (
    ANY,
    FIRST,
    NEXT,
    SAME,
    Lattice,
    Transitions,
    Weights,
    over_rows,
)
from glossogen.evaluation.language.parts import Part, Slot, clear_slots, fused, recurring
from glossogen.evaluation.language.tidying import without_affixes, without_strays
from glossogen.evaluation.metric import grouped

_MOST_THINGS = 40
_LATER_ATTRIBUTE = 0.8
_GUIDED_STEPS = 5
_FREE_STEPS = 4
_NEGLIGIBLE = 0.002
_MOST_STEPS = 15
_LARGE = 150_000
"""With this many states only one first guess is tried: a fit is slow, and seldom depends on the guess."""
_SETTLED_BITS = 0.01
"""A fit stops when a step gains fewer bits than this for each symbol."""
_SLOT_BITS = 3.0
"""A slot is kept only if it saves at least this many bits."""


def align(messages: Sequence[Said]) -> list[Part]:
    """Cut the messages into parts, in order, and give each a slot or mark it as filler or a repeat."""
    messages = [said for said in messages if said.cut.symbols and attributes_of([said])]
    if not messages:
        return []
    model = _Model(messages)
    model.search()
    parts = model.parts()
    if (slots := [fused(slot, parts) for slot in model.slots]) != model.slots:
        model.widen(slots)
        model.fit()
    model = max([model, *model.with_things_whole()], key=_Model.bits)
    while savings := model.savings():
        weakest = min(savings, key=savings.__getitem__)
        if savings[weakest] >= _SLOT_BITS:
            break
        model.keep_only([slot for slot in savings if slot != weakest])
        model.fit()
    return without_strays(without_affixes(model.parts()))


class _Model:
    def __init__(self, messages: Sequence[Said]) -> None:
        self._lists = attributes_of(messages)
        self._all_slots: list[Slot] = [(attribute,) for attribute in self._lists]
        self._kept = np.ones(len(self._all_slots) + 1)
        self._pieces = pieces_of(messages)
        self._said = [said for said, _ in self._pieces]
        self._prior = _prior(list(self._lists.values()))
        self._counts = Transitions(0 * self._prior.moves, 0 * self._prior.others)
        self._set_up(edges_of(self._pieces))
        self._used = self._emissions.nothing()

    @property
    def slots(self) -> list[Slot]:
        return [slot for slot, kept in zip(self._all_slots, self._kept, strict=False) if kept]

    def search(self) -> None:
        """Fit from each first guess at the forms, and continue with the fit that saves the most bits."""
        fits = []
        guesses = first_guesses(self._pieces, self._edges, self._lists)
        for guess, in_order in islice(guesses, 1 if self._used.parts.size > _LARGE else None):
            self._used = self._emissions.nothing()
            chances = _prior(list(self._lists.values()), in_order=in_order).normalised()
            # The order of parts stays open at first. If it were learnt early, it would settle before the
            # meanings do.
            for _ in range(_GUIDED_STEPS):
                free = self._emissions.weights(self._used)
                guided = Weights(free.parts * guess[:, None], free.filler * guess[:, -1], free.repeat)
                self._used, self._counts, _ = self._lattice.expect(guided, chances)
            self.fit(_FREE_STEPS)
            fits.append((self.bits(), self._used, self._counts))
        _, self._used, self._counts = max(fits, key=lambda fit: fit[0])
        self._prune()
        self.fit()

    def fit(self, steps: int = _MOST_STEPS) -> None:
        last = -np.inf
        for _ in range(steps):
            weights = self._emissions.weights(self._used)
            self._used, self._counts, bits = self._lattice.expect(weights, self._chances())
            if abs(bits - last) < _SETTLED_BITS * sum(len(symbols) for _, symbols in self._pieces):
                break
            last = bits

    def bits(self) -> float:
        """The bits saved over random symbols, when each round is predicted from the earlier ones."""
        return self._lattice.bits(self._emissions.weights(self._used, earlier_only=True), self._chances())

    def with_things_whole(self) -> Iterator["_Model"]:
        """Yield models in which one form carries all of a thing's attributes that have no clear form.

        This fits a code that has one letter for a whole object.
        """
        clear = clear_slots(self.parts())
        unclear = [name for name in self._lists if not any(name in slot for slot in clear)]
        names = list(self._lists)
        for name, attributes in grouped((self._lists[each], each) for each in unclear).items():
            columns = [names.index(attribute) for attribute in attributes]
            parts = self._used.parts.copy()
            parts[:, :, columns[0]] = parts[:, :, columns].sum(axis=2)
            parts[:, :, columns[1:]] = 0
            if name != SINGLE and len(columns) > 1 and parts[:, :, columns[0]].sum() > len(self._pieces) / 2:
                model = copy(self)
                model._used = replace(self._used, parts=parts)
                model._counts = Transitions(0 * self._prior.moves, 0 * self._prior.others)
                model.widen(
                    [
                        tuple(attributes) if at == columns[0] else slot
                        for at, slot in enumerate(self._all_slots)
                    ]
                )
                model.keep_only([slot for at, slot in enumerate(model._all_slots) if at not in columns[1:]])
                model.fit()
                yield model

    def widen(self, slots: list[Slot]) -> None:
        """Replace the slots with these, which may each carry more attributes."""
        self._all_slots = [tuple(name for name in self._lists if name in slot) for slot in slots]
        self.keep_only(self._all_slots)
        self._set_up(self._edges)

    def keep_only(self, slots: Sequence[Slot]) -> None:
        firsts = [self._all_slots.index(slot) for slot in slots]
        self._kept = np.isin(np.arange(len(self._kept)), [*firsts, len(self._all_slots)]).astype(float)

    def savings(self) -> dict[Slot, float]:
        """The net bits that each slot in use saves.

        A slot's saving is how much its values help to predict each round from the earlier ones. Its cost is
        that of naming its attribute, and of picking its recurring forms out of the filler.
        """
        parts, chances = self.parts(), self._chances()
        by_slot = grouped((part.slot, part) for part in parts)
        spare = len(recurring([part for part in by_slot.get((), []) if part.role == "filler"]))
        informed = self.bits()
        savings = {}
        for column, slot in enumerate(self._all_slots):
            if self._kept[column] and (own := by_slot.get(slot)):
                blind = self._emissions.weights(self._used, earlier_only=True, blind=column)
                # What is said again within a round is no new evidence.
                fresh = len({(part.said.round_number, part.values) for part in own}) / len(own)
                picking = log2(comb(spare + len(recurring(own)), spare) * len(self._lists))
                savings[slot] = fresh * (informed - self._lattice.bits(blind, chances)) - picking
        return savings

    def parts(self) -> list[Part]:
        """The spans with a posterior above one half. No two of them can overlap."""
        used = self._used
        roles = np.column_stack([over_rows(used.parts)[:, :-1] * self._kept[:-1], used.filler, used.repeat])
        parts = []
        for edge in np.flatnonzero(roles.sum(axis=1) > 0.5).tolist():
            said, column = self._said[self._piece[edge]], int(roles[edge].argmax())
            span = said, self._edges[edge].symbols, self._edges[edge].form
            if column < len(self._all_slots):
                slot = self._all_slots[column]
                rows, values = used.parts[edge, :, column], self._values[self._piece[edge], :, column]
                row = int(rows.argmax())
                sure = float(rows[values == values[row]].sum())
                parts.append(Part(*span, "slot", slot, self._things(said, slot)[row], sure))
            else:
                parts.append(Part(*span, "filler" if column == len(self._all_slots) else "repeat"))
        return parts

    def _chances(self) -> Transitions:
        moves = (self._counts.moves + self._prior.moves) * self._kept
        return Transitions(moves, self._counts.others + self._prior.others).normalised()

    def _things(self, said: Said, slot: Slot) -> Sequence[Thing]:
        return said.facts.get(self._lists[slot[0]], ())[:_MOST_THINGS]

    def _prune(self) -> None:
        """Drop the spans of several symbols that have a negligible posterior, which most of them have."""
        used = self._used
        posterior = used.parts.sum(axis=(1, 2)) + used.filler + used.repeat
        kept = np.flatnonzero((posterior > _NEGLIGIBLE) | [len(edge.symbols) == 1 for edge in self._edges])
        self._used = Weights(used.parts[kept], used.filler[kept], used.repeat[kept])
        self._set_up([self._edges[edge] for edge in kept.tolist()])

    def _set_up(self, edges: Sequence[Edge]) -> None:
        self._edges = edges
        places = np.array([(edge.piece, edge.start, edge.end) for edge in edges])
        self._piece = places[:, 0]
        things = [[self._things(said, slot) for slot in self._all_slots] for said in self._said]
        sizes = np.array([[*map(len, row), 1] for row in things])
        values = self._values = np.full((len(things), sizes.max(), sizes.shape[1]), -1)
        numbers: dict[tuple[int, str], int] = {}
        for piece, columns in enumerate(things):
            for column, slot in enumerate(self._all_slots):
                for row, thing in enumerate(columns[column]):
                    if all(attribute in thing for attribute in slot):
                        name = " ".join(thing[attribute] for attribute in slot)
                        values[piece, row, column] = numbers.setdefault((column, name), len(numbers))
        rounds = np.array([said.round_number for said in self._said])[self._piece]
        names = [name for _, name in numbers]
        self._emissions = Emissions(self._edges, rounds, values[self._piece], names)
        self._lattice = Lattice([len(symbols) for _, symbols in self._pieces], places, sizes)


def _prior(lists: Sequence[str], *, in_order: bool = True) -> Transitions:
    """Prior counts of transitions. Any order is possible, but a list's own order is favoured.

    So are the attributes that the meaning names first.
    """
    names = np.array([*lists, None])
    in_list = np.array([name not in (SINGLE, None) for name in names])
    together, itself = np.equal.outer(names, names) & in_list, np.eye(len(names), dtype=bool)
    moves = np.zeros((4, len(names), len(names)))
    moves[SAME] = 0.6 * (together & ~itself)
    moves[NEXT] = 0.3 * together
    moves[FIRST] = np.where(in_list, 0.6, 1) * (~together & ~itself)
    moves[ANY] = np.where(together, 0.1, 0.4) * in_list
    if not in_order:
        moves[NEXT], moves[FIRST, :, in_list], moves[ANY] = 0, 0, in_list
    preference = np.append(np.maximum(_LATER_ATTRIBUTE ** np.arange(len(lists)), 0.3), 0)
    others = np.repeat([[0.3], [0.1], [0.3]], len(names), axis=1)
    return Transitions(moves * preference / preference.sum(), others)
