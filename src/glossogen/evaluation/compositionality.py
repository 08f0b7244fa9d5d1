"""Measures of how messages relate to meanings.

A meaning is a tuple of attributes, and a message is a sequence of symbols, such as a string. Each function
returns None where its value is undefined.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import zip_longest

import numpy as np
import scipy  # Its submodules load on first use, which takes a second.
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

__all__ = ["bosdis", "posdis", "topsim"]

Tuples = Sequence[Sequence[Hashable]]
Codes = NDArray[np.int64]
Statistic = Callable[[Codes], float]
"""Computes a measure with the meanings put in the given order, while the messages keep theirs."""
Measure = Callable[[Tuples, Tuples], Statistic | None]


def topsim(meanings: Tuples, messages: Tuples) -> float | None:
    """Topographic similarity: whether similar meanings get similar messages.

    It is the Spearman correlation, over all pairs, between the Hamming distance of the meanings and the
    Levenshtein distance of the messages divided by their mean length.
    """
    return _observed(topography, meanings, messages)


def posdis(meanings: Tuples, messages: Tuples) -> float | None:
    """Positional disentanglement: how far each position in a message carries one attribute only.

    Shorter messages are padded with a blank.
    """
    return _observed(by_position, meanings, messages)


def bosdis(meanings: Tuples, messages: Tuples) -> float | None:
    """Bag-of-symbols disentanglement: how far the count of each symbol carries one attribute only."""
    return _observed(by_symbol, meanings, messages)


def _observed(measure: Measure, meanings: Tuples, messages: Tuples) -> float | None:
    if len(meanings) != len(messages):
        raise ValueError(f"{len(meanings)} meanings were given for {len(messages)} messages")
    statistic = measure(meanings, messages)
    return statistic(np.arange(len(meanings))) if statistic else None


def topography(meanings: Tuples, messages: Tuples) -> Statistic | None:
    attributes = _columns(meanings)
    if not attributes.any():
        return None
    rankdata, squareform = scipy.stats.rankdata, scipy.spatial.distance.squareform
    lengths = np.array([len(message) for message in messages])
    edits = cdist(messages, messages, scorer=Levenshtein.distance)
    apart = squareform(edits / np.maximum(np.add.outer(lengths, lengths) / 2, 0.5), checks=False)
    # Shuffling moves distances from pair to pair but leaves their ranks, so they are ranked once.
    of_messages = rankdata(apart)
    of_meanings = rankdata(scipy.spatial.distance.pdist(attributes.T, "hamming"))
    if not (np.ptp(of_messages) and np.ptp(of_meanings)):
        return None
    square = squareform(of_meanings)
    return lambda order: float(
        np.corrcoef(of_messages, squareform(square[np.ix_(order, order)], checks=False))[0, 1]
    )


def by_position(meanings: Tuples, messages: Tuples) -> Statistic | None:
    return _disentanglement(_columns(meanings), _columns(messages))


def by_symbol(meanings: Tuples, messages: Tuples) -> Statistic | None:
    bags = [Counter(message) for message in messages]
    symbols = dict.fromkeys(symbol for bag in bags for symbol in bag)
    return _disentanglement(_columns(meanings), _columns([[bag[each] for each in symbols] for bag in bags]))


def information(meanings: Tuples, messages: Tuples) -> Statistic | None:
    """The mutual information between whole messages and whole meanings, in bits."""
    meant, said = (_columns([[tuple(each)] for each in side]) for side in (meanings, messages))
    if not meant.any():
        return None
    between = mutual_information(said, meant)
    return lambda order: float(between(order)[0, 0])


def mutual_information(left: Codes, right: Codes) -> Callable[[Codes], NDArray[np.float64]]:
    """Return a function that gives the bits shared by each row of `left` with each row of `right`.

    Its argument is the order in which to take the columns of `right`, which are the samples.
    """
    apart = np.add.outer(_entropies(left), _entropies(right))
    shifted = left[:, None, :] * (right.max() + 1)
    return lambda order: np.maximum(apart - _entropies(shifted + right[None, :, order]), 0.0)


def _disentanglement(attributes: Codes, features: Codes) -> Statistic | None:
    varying = features[features.any(axis=1)]
    if len(attributes) < 2 or not attributes.any() or not len(varying):
        return None
    between, entropies = mutual_information(varying, attributes), _entropies(varying)

    def mean_gap(order: Codes) -> float:
        ranked = np.sort(between(order), axis=1)
        return float(np.mean((ranked[:, -1] - ranked[:, -2]) / entropies))

    return mean_gap


def _columns(tuples: Tuples) -> Codes:
    """One row for each position in the tuples, with its values numbered from zero.

    A position that never varies gives a row of zeros.
    """
    rows = [_numbered(column) for column in zip_longest(*tuples, fillvalue=object())]
    return np.array(rows, dtype=np.int64).reshape(len(rows), len(tuples))


def _numbered(values: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _entropies(codes: Codes) -> NDArray[np.float64]:
    """The entropy in bits along the last axis."""
    rows, span = codes.reshape(-1, codes.shape[-1]), codes.max() + 1
    values, counts = np.unique(rows + np.arange(len(rows))[:, None] * span, return_counts=True)
    nats = np.bincount(values // span, weights=scipy.special.entr(counts / rows.shape[1]))
    return np.asarray(nats / np.log(2)).reshape(codes.shape[:-1])
