"""The forward-backward algorithm over every way to cut messages into parts and give each part a state.

A state is one attribute (a column) of one thing (a row). The last column is the start state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

SAME, NEXT, FIRST, ANY = range(4)
"""The thing of which the next part speaks."""
FILLER, REPEAT, END = range(3)
"""What else can follow a part. Filler and repeats leave the state as it is."""


@dataclass(frozen=True)
class Transitions:
    """`moves[move, column, next column]` and `others[outcome, column]`, as chances or as counts."""

    moves: Floats
    others: Floats

    def normalised(self) -> "Transitions":
        total = self.moves.sum(axis=(0, 2)) + self.others.sum(axis=0)
        return Transitions(self.moves / total[None, :, None], self.others / total)


@dataclass(frozen=True)
class Weights:
    """The weight or posterior of each edge in each role: `parts[edge, row, column]`, filler, or a repeat."""

    parts: Floats
    filler: Floats
    repeat: Floats


class Lattice:
    """Each row of `edges` has a message's number and the start and end of a span in it.

    `things[message, column]` is the number of rows that exist for that column.
    """

    def __init__(self, lengths: Sequence[int], edges: Ints, things: Ints) -> None:
        message, start, end = edges.T
        sizes = np.array(lengths) + 1
        self._lasts = np.cumsum(sizes) - 1
        self._firsts = self._lasts - sizes + 1
        self._sources, self._targets = self._firsts[message] + start, self._firsts[message] + end
        self._shares = np.repeat(1 / np.maximum(things, 1), sizes, axis=0)
        self._forwards = _steps(end, self._targets)
        self._backwards = _steps(start, self._sources)[::-1]

    def bits(self, weights: Weights, chances: Transitions) -> float:
        """The log of the total weight of all readings."""
        reached, _ = self._forward(weights, chances)
        return float(np.log2(self._totals(reached, chances)).sum())

    def expect(self, weights: Weights, chances: Transitions) -> tuple[Weights, Transitions, float]:
        """The posterior of each edge, the expected count of each transition, and `bits`."""
        reached, moved = self._forward(weights, chances)
        totals = self._totals(reached, chances)
        stays = _stays(weights, chances)
        rest, entering = np.zeros_like(reached), np.zeros_like(reached)
        rest[self._lasts] = chances.others[END] / totals[:, None, None]
        for edges, nodes, groups in self._backwards:
            after = rest[self._targets[edges]]
            entering[nodes] = entered = np.add.reduceat(weights.parts[edges] * after, groups)
            stayed = np.add.reduceat(stays[edges] * after, groups)
            rest[nodes] = stayed + self._move_back(entered, nodes, chances.moves)

        after = rest[self._targets]
        through = np.einsum("erc,erc->ec", reached[self._sources], after)
        filler = through * chances.others[FILLER] * weights.filler[:, None]
        repeat = through * chances.others[REPEAT] * weights.repeat[:, None]
        ended = (reached[self._lasts] * rest[self._lasts]).sum(axis=(0, 1))
        anywhere = over_rows(reached)
        moves = [
            np.tensordot(reached, entering, axes=([0, 1], [0, 1])),
            np.tensordot(reached[:, :-1], entering[:, 1:], axes=([0, 1], [0, 1])),
            anywhere.T @ entering[:, 0],
            anywhere.T @ (over_rows(entering) * self._shares),
        ]
        return (
            Weights(moved[self._sources] * weights.parts * after, filler.sum(axis=1), repeat.sum(axis=1)),
            Transitions(chances.moves * moves, np.array([filler.sum(axis=0), repeat.sum(axis=0), ended])),
            float(np.log2(totals).sum()),
        )

    def _forward(self, weights: Weights, chances: Transitions) -> tuple[Floats, Floats]:
        """The weight of reaching each state at each node, and of moving on from there to each state."""
        reached = np.zeros((len(self._shares), *weights.parts.shape[1:]))
        moved = np.zeros_like(reached)
        reached[self._firsts, 0, -1] = 1
        moved[self._firsts] = self._move(reached[self._firsts], self._firsts, chances.moves)
        stays = _stays(weights, chances)
        for edges, nodes, groups in self._forwards:
            sources = self._sources[edges]
            arriving = moved[sources] * weights.parts[edges] + reached[sources] * stays[edges]
            reached[nodes] = here = np.add.reduceat(arriving, groups)
            moved[nodes] = self._move(here, nodes, chances.moves)
        return reached, moved

    def _totals(self, reached: Floats, chances: Transitions) -> Floats:
        return np.asarray(reached[self._lasts].sum(axis=1) @ chances.others[END])

    def _move(self, here: Floats, nodes: Ints, moves: Floats) -> Floats:
        anywhere = over_rows(here)
        there: Floats = _times(here, moves[SAME]) + (anywhere @ moves[ANY] * self._shares[nodes])[:, None]
        there[:, 1:] += _times(here, moves[NEXT])[:, :-1]
        there[:, 0] += anywhere @ moves[FIRST]
        return there

    def _move_back(self, there: Floats, nodes: Ints, moves: Floats) -> Floats:
        jumps = there[:, 0] @ moves[FIRST].T + (over_rows(there) * self._shares[nodes]) @ moves[ANY].T
        here: Floats = _times(there, moves[SAME].T) + jumps[:, None]
        here[:, :-1] += _times(there, moves[NEXT].T)[:, 1:]
        return here


def over_rows(states: Floats) -> Floats:
    """The same as `states.sum(axis=1)`, but several times faster."""
    return np.asarray(np.ones(states.shape[1]) @ states)


def _times(states: Floats, matrix: Floats) -> Floats:
    return np.asarray(states.reshape(-1, len(matrix)) @ matrix).reshape(states.shape)


def _stays(weights: Weights, chances: Transitions) -> Floats:
    filler, repeat = chances.others[FILLER], chances.others[REPEAT]
    return np.asarray(np.outer(weights.filler, filler) + np.outer(weights.repeat, repeat))[:, None]


def _steps(positions: Ints, nodes: Ints) -> list[tuple[Ints, Ints, Ints]]:
    """Group the edges of all messages by position.

    Each group has its edges sorted by node, its distinct nodes, and the index at which each node's edges
    begin.
    """
    order = np.lexsort((nodes, positions))
    steps = np.split(order, np.flatnonzero(np.diff(positions[order])) + 1)
    return [(edges, *np.unique(nodes[edges], return_index=True)) for edges in steps]
