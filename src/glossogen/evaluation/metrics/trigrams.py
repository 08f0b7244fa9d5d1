"""Character trigram models of English. A word is `^^word$`, and only its letters and `$` are predicted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from math import log
from statistics import fmean
from string import ascii_lowercase

_UNKNOWN = "\0"
_PUNCTUATION = frozenset(".,;:!?'\"()[]{}-/+=*&%#@_<>~")
_BACKOFF = 0.4


def _padded(word: Iterable[str]) -> str:
    return f"^^{''.join(word)}$"


def _grams(padded: str, size: int) -> Iterator[str]:
    return (padded[start : start + size] for start in range(len(padded) - size + 1))


def _count(words: Iterable[tuple[str, int]], sizes: Iterable[int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, times in words:
        for size in sizes if word else ():
            for gram in _grams(_padded(word), size):
                counts[gram] += times
    return counts


def _trigrams(text: str, vocabulary: frozenset[str]) -> Iterator[str]:
    for word in text.split():
        yield from _grams(_padded(each if each in vocabulary else _UNKNOWN for each in word), 3)


class SmoothedTrigrams:
    """Lower case `a` to `z`, with add-one smoothing."""

    _LETTERS = frozenset(ascii_lowercase)
    _VOCABULARY_SIZE = len(_LETTERS) + len("^$")

    def __init__(self, words: Mapping[str, int]) -> None:
        kept = (("".join(filter(self._LETTERS.__contains__, word.lower())), n) for word, n in words.items())
        self.counts = _count(kept, [3])
        self._contexts: Counter[str] = Counter()
        for trigram, times in self.counts.items():
            self._contexts[trigram[:2]] += times

    def surprisal(self, text: str) -> float | None:
        costs = [
            -log((self.counts[trigram] + 1) / (self._contexts[trigram[:2]] + self._VOCABULARY_SIZE))
            for trigram in _trigrams(text.lower(), self._LETTERS)
        ]
        return fmean(costs) if costs else None


class BackoffTrigrams:
    """Case, digits and punctuation kept, with stupid backoff."""

    def __init__(self, words: Mapping[str, int]) -> None:
        kept = (
            ("".join(each for each in word if each.isalnum() or each in _PUNCTUATION), times)
            for word, times in words.items()
        )
        self.counts = _count(kept, [1, 2, 3])
        unigrams = {gram: times for gram, times in self.counts.items() if len(gram) == 1}
        self._total = sum(unigrams.values())
        self._vocabulary = frozenset(unigrams) - set("^$")

    def surprisal(self, text: str) -> float | None:
        costs = [-log(self._probability(trigram)) for trigram in _trigrams(text, self._vocabulary)]
        return fmean(costs) if costs else None

    def _probability(self, trigram: str) -> float:
        for dropped in range(3):
            gram = trigram[dropped:]
            if self.counts[gram]:
                return _BACKOFF**dropped * self.counts[gram] / (self.counts[gram[:-1]] or self._total)
        return _BACKOFF**3 / self._total
