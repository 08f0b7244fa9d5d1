"""A permutation test of whether a seat's messages are related to their meanings at all.

It describes the messages in fixed ways that do not depend on the meanings, so the search for a dictionary
cannot bias it. Rounds are shuffled whole, and only messages from different rounds are compared. A cipher that
changes every round therefore does not pass.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from glossogen.evaluation.language.corpus import Said, attributes_of
from glossogen.evaluation.language.lattice import Floats, Ints
from glossogen.evaluation.language.spelling import exact_forms
from glossogen.evaluation.language.symbols import PUNCTUATION, form_of, runs_of, spans_of
from glossogen.evaluation.metric import grouped

SHUFFLES = 999
_MOST_MESSAGES = 48
_MOST_ITEMS = 32
_LONG_LIST = 3
_PLACES = 6
_FEWEST_ROUNDS = 3
_ROUNDING = 1e-6


def p_value(messages: Sequence[Said]) -> float:
    """The share of shuffles whose best comparison is at least as good as that of the real meanings."""
    coded = (
        said for said in messages if said.cut.symbols and not said.cut.is_prose and attributes_of([said])
    )
    rounds = list(grouped((said.round_number, said) for said in coded).values())[-_MOST_MESSAGES:]
    if len(rounds) < _FEWEST_ROUNDS:
        return 1.0
    sampled = [_sample(own, _MOST_MESSAGES // len(rounds)) for own in rounds]
    sample = [said for own in sampled for said in own]
    orders = shuffled_by_round([len(own) for own in sampled], SHUFFLES)
    attributes = list(attributes_of(sample))
    agreement = _agreement(sample, attributes, orders)
    spelled = np.column_stack(list(_spelled(sample, attributes, orders)))
    statistics = [agreement.max(axis=1), (agreement**2).sum(axis=1), spelled.max(axis=1)]
    best_rank = np.min(list(map(_ranks, statistics)), axis=0)
    # The real meanings already rank first. The last comparison is slow, and could add only one tie.
    if best_rank[0] == 1:
        return (int(np.sum(best_rank == 1)) + 1) / len(best_rank)
    best_rank = np.minimum(best_rank, _cooccurrence(rounds))
    return float(np.mean(best_rank <= best_rank[0]))


def _sample(messages: Sequence[Said], most: int) -> list[Said]:
    """The longest messages, which leave out the least, in the order in which they were sent."""
    return sorted(sorted(messages, key=lambda said: -len(said.cut.symbols))[:most], key=lambda said: said.seq)


def shuffled_by_round(sizes: Sequence[int], times: int) -> Ints:
    """For each message, the index of the message whose meaning it gets when whole rounds are shuffled.

    `sizes` counts the messages of each round. Row 0 is the real order, and each other row is a shuffle.
    """
    shuffles = np.tile(np.arange(len(sizes)), (times + 1, 1))
    shuffles[1:] = np.random.default_rng(0).permuted(shuffles[1:], axis=1)
    size = np.array(sizes)
    given = np.repeat(shuffles, size, axis=1)
    place = np.concatenate([np.arange(each) for each in sizes])
    return np.asarray((np.cumsum(size) - size)[given] + place % size[given])


def _agreement(sample: Sequence[Said], attributes: Sequence[str], orders: Ints) -> Floats:
    """For each order and attribute, the best correlation between similar forms and similar values."""
    rounds = np.array([said.round_number for said in sample])
    left, right = np.nonzero(np.less.outer(rounds, rounds))
    views = [dict(_views(said)) for said in sample]
    names = dict.fromkeys(name for each in views for name in each)
    forms = _standard(
        np.array([_likeness(each.get(name, ()) for each in views)[left, right] for name in names])
    )
    pairs = orders[:, left] * len(sample) + orders[:, right]
    best = []
    for attribute in attributes:
        values = _likeness(said.values(attribute) for said in sample).ravel()[pairs]
        best.append(np.maximum(_standard(values) @ forms.T, 0).max(axis=1))
    return np.column_stack(best).astype(float)


def _cooccurrence(rounds: Sequence[Sequence[Said]]) -> Ints:
    """Rank the real order and each shuffle by how closely forms appear in the same rounds as values.

    Even a cipher repeats a form in just those rounds that repeat a value. So the real meanings, which come
    first, must beat both shuffled rounds and values that are renamed within each round.
    """
    forms = [_standard(each) for bags in _by_name(list(map(_units, rounds))) if len(each := _profiles(bags))]
    values = [each for bags in _by_name(list(map(_facts, rounds))) if len(each := _profiles(bags))]
    rng, orders = np.random.default_rng(0), shuffled_by_round([1] * len(rounds), SHUFFLES)
    shuffled, renamed = np.zeros((2, SHUFFLES + 1))
    for profiles in values if forms else ():
        swapped = np.repeat(profiles[:, None], SHUFFLES + 1, axis=1)
        swapped[:, 1:] = rng.permuted(swapped[:, 1:], axis=0)
        shuffled += _fit(forms, _standard(profiles)[:, orders])
        renamed += _fit(forms, _standard(swapped.reshape(-1, len(rounds))).reshape(swapped.shape))
    ranks = _ranks(shuffled)
    ranks[0] = max(ranks[0], _ranks(renamed)[0])
    return ranks


def _fit(forms: Sequence[Floats], values: Floats) -> Floats:
    """For each trial in `values[value, trial, round]`, how unusually well the best kind of form fits it."""
    flat = values.reshape(-1, values.shape[2])
    best = [(flat @ each.T).reshape(*values.shape[:2], -1).max(axis=0) for each in forms]
    fits = _standard(np.array([(np.maximum(each, 0) ** 2).sum(axis=1) for each in best]))
    return np.asarray(np.maximum(fits.max(axis=0), 0) ** 2)


def _units(messages: Sequence[Said]) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield each symbol and each run of symbols, with its kind."""
    for symbols in (said.cut.symbols for said in messages):
        yield from ((symbol.kind, symbol.text) for symbol in symbols)
        yield from (((symbols[start].kind,), form_of(symbols[start:end])) for start, end in runs_of(symbols))


def _facts(messages: Sequence[Said]) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield each attribute with its value. A long list has nearly every value, so it yields pairs too."""
    for facts in {said.occasion: said.facts for said in messages}.values():
        for things in facts.values():
            for thing in things:
                yield from thing.items()
                if len(things) > _LONG_LIST:
                    yield from (((a, b), (thing[a], thing[b])) for a, b in combinations(thing, 2))


def _by_name(rounds: Sequence[Iterable[tuple[Hashable, Hashable]]]) -> list[list[Sequence[Hashable]]]:
    named = [grouped(each) for each in rounds]
    names = dict.fromkeys(name for each in named for name in each)
    return [[each.get(name, ()) for each in named] for name in names]


def _profiles(bags: Sequence[Sequence[Hashable]]) -> Floats:
    """For the commonest recurring items, how far the count in each bag is above the expected count."""
    counts = _counts(bags)
    excess = counts - np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    spread = (counts > 0).sum(axis=1)
    commonest = np.argsort(-spread, kind="stable")[:_MOST_ITEMS]
    return np.asarray(excess[commonest[spread[commonest] > 1]])


def _counts(bags: Iterable[Sequence[Hashable]]) -> Floats:
    """A row for each item, and a column for each bag."""
    counted = [Counter(bag) for bag in bags]
    rows: defaultdict[Hashable, Floats] = defaultdict(lambda: np.zeros(len(counted)))
    for column, bag in enumerate(counted):
        for item, count in bag.items():
            rows[item][column] = count
    counts: Floats = np.array(list(rows.values()), dtype="float32")  # It halves the work of the shuffles.
    return counts.reshape(-1, len(counted))


def _views(said: Said) -> Iterator[tuple[Hashable, Sequence[Hashable]]]:
    """Yield the named views of a message that are compared.

    A view takes the message's symbols, pairs of symbols or runs: all of them, those of one kind, or the one
    at a given position.
    """
    symbols = said.cut.symbols
    singles = [(symbol.kind, symbol.text) for symbol in symbols if symbol.kind != PUNCTUATION]
    runs = [(symbols[start].kind, form_of(symbols[start:end])) for start, end in runs_of(symbols)]
    pairs = [(first[0], first[1] + second[1]) for first, second in pairwise(singles)]
    for size, units in enumerate((singles, pairs, [run for run in runs if run[0] != PUNCTUATION])):
        yield size, units
        for kind, own in grouped(units).items():
            yield (size, kind), own
        for place in range(-min(len(units), _PLACES), min(len(units), _PLACES)):
            yield (size, place), [units[place]]


def _likeness(bags: Iterable[Sequence[Hashable]]) -> Floats:
    """The cosine similarity of each pair of bags, after subtracting the mean bag. An empty bag gets zeros."""
    vectors = _counts(bags)
    present = vectors.any(axis=0)
    if present.any():
        vectors[:, present] /= np.linalg.norm(vectors[:, present], axis=0)
        vectors[:, present] -= vectors[:, present].mean(axis=1, keepdims=True)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=0), 1e-3)
    return np.asarray(vectors.T @ vectors)


def _spelled(sample: Sequence[Said], attributes: Sequence[str], orders: Ints) -> Iterator[Floats]:
    """For each attribute and order, how many values their messages spell out or give the initials of."""
    cuts = [said.cut.symbols for said in sample]
    forms = [{form_of(symbols[start:end]).casefold() for start, end in spans_of(symbols)} for symbols in cuts]
    for attribute in attributes:
        values = [set(said.values(attribute)) for said in sample]
        every = set().union(*values)
        named = [{value for value in every if exact_forms(value) & own} for own in forms]
        counts = np.array([[len(spelled & own) for own in values] for spelled in named], float)
        yield _standard(counts[np.arange(len(sample)), orders].sum(axis=1)[None])[0]


def _standard(rows: Floats) -> Floats:
    """Centre each row and scale it to length 1. A row that does not vary becomes all zeros."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.where(length > 1e-4, length, np.inf))


def _ranks(values: Floats) -> Ints:
    """For each value, how many values are at least as large."""
    return len(values) - np.searchsorted(np.sort(values), values - _ROUNDING)
