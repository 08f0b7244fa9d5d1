"""Metrics built on a run's dictionary: how decodable, compositional and compact its language is."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from statistics import fmean

import numpy as np

from glossogen.evaluation.language.chance import shuffled_by_round
from glossogen.evaluation.language.corpus import SINGLE, Said, attributes_of, varying_attributes
from glossogen.evaluation.language.dictionary import decipher
from glossogen.evaluation.language.language import Language, fitted_on
from glossogen.evaluation.language.lattice import Floats
from glossogen.evaluation.language.parts import Slot
from glossogen.evaluation.language.reading import Reader
from glossogen.evaluation.language.symbols import WORD
from glossogen.evaluation.metric import (
    AgentValue,
    Measurement,
    for_team,
    grouped,
    in_team_order,
    round_values,
)
from glossogen.models.recording import Recording
from glossogen.support.statistics import permutation_p_value

_FEWEST_ROUNDS = 5
_FOLDS = 5
_SHUFFLES = 200
_SHUFFLES_OF_TEXT = 39
_MOST_SHUFFLED_CHARACTERS = 400
_SYNONYMS = 1.5

_Fit = Callable[[Language, frozenset[int]], Language]
"""Fits a seat's language again, leaving out the given rounds."""


@dataclass(frozen=True)
class _Scores:
    """One seat's scores: a value and a round for each sample, and the mean value under each shuffle."""

    rounds: Sequence[int]
    values: Sequence[float]
    shuffled: Floats
    p_value: float | None = None


def decodability(run: Recording) -> Iterator[Measurement]:
    """The share of attributes that a dictionary fitted on other rounds recovers."""
    return _measure(run, "decodability", "share of attributes", _decodability)


def compositionality(run: Recording) -> Iterator[Measurement]:
    """How much of the coded messages is made of reusable parts that each carry one attribute."""
    return _measure(run, "compositionality", "share of characters", _compositionality)


def description_length(run: Recording) -> Iterator[Measurement]:
    """The bits needed for a message of the later rounds, given the grammar of the earlier half."""
    return _measure(run, "description_length", "bits a message", _description_length, sign=-1)


def _measure(
    run: Recording, name: str, unit: str, score: Callable[[Language, _Fit], _Scores | None], sign: int = 1
) -> Iterator[Measurement]:
    """Score each seat, and give each team the mean of its seats. `sign` is -1 if a lower score is better."""
    fits: dict[tuple[int, frozenset[int]], Mapping[str, Language]] = {}

    def fit(language: Language, without: frozenset[int]) -> Language:
        own = [said for said in language.messages if said.round_number not in without]
        if not language.entries:
            return Language(own, own, [], [])
        if (key := (id(language.peers), without)) not in fits:
            fits[key] = fitted_on([said for said in language.peers if said.round_number not in without])
        return fits[key][own[0].agent_id]

    teams = grouped(
        (language.messages[0].team_id, (seat, scores))
        for seat, language in sorted(decipher(run).languages.items())
        if len(_rounds(language)) >= _FEWEST_ROUNDS and (scores := score(language, fit))
    )
    for team in in_team_order(teams):
        seats = dict(teams[team])
        mean = fmean(fmean(each.values) for each in seats.values())
        shuffled = np.mean([each.shuffled for each in seats.values()], axis=0)
        tested = [each.p_value for each in seats.values() if each.p_value]
        p = (
            min(1.0, min(tested) * len(tested))
            if tested
            else permutation_p_value(sign * mean, sign * shuffled)
        )
        n = sum(len(each.values) for each in seats.values())
        by_round = grouped(
            pair for each in seats.values() for pair in zip(each.rounds, each.values, strict=True)
        )
        yield Measurement(
            metric_name=for_team(name, team),
            score=mean,
            score_unit=unit,
            summary=f"Shuffled: {shuffled.mean():.3f} (p = {p:.3f}, n = {n}).",
            per_round=round_values({number: fmean(values) for number, values in by_round.items()}),
            per_agent=[_seat_value(seat, each, sign) for seat, each in seats.items()],
            n=n,
            baseline=float(shuffled.mean()),
            p_value=p,
        )


def _seat_value(seat: str, scores: _Scores, sign: int) -> AgentValue:
    mean = fmean(scores.values)
    p = scores.p_value or permutation_p_value(sign * mean, sign * scores.shuffled)
    note = f"n={len(scores.values)}, baseline {scores.shuffled.mean():.3f}, p={p:.3f}"
    return AgentValue(agent_id=seat, value=mean, note=note)


def _rounds(language: Language) -> list[int]:
    return sorted({said.round_number for said in language.messages})


def _against_meanings(
    samples: Sequence[Said], score: Callable[[int, Said], float], p_value: float | None = None
) -> _Scores:
    """Score each sample against its own meaning, and then against shuffled meanings.

    `score` takes a sample's index, and the message whose meaning the sample is checked against.
    """
    rounds = [said.round_number for said in samples]
    pair = cache(lambda own, other: score(own, samples[other]))
    orders = shuffled_by_round(list(Counter(rounds).values()), _SHUFFLES).tolist()
    real, *shuffled = ([pair(*each) for each in enumerate(order)] for order in orders)
    return _Scores(rounds, real, np.mean(shuffled, axis=1), p_value)


def _decodability(language: Language, fit: _Fit) -> _Scores | None:
    lists = attributes_of(language.messages)
    spoken = {attribute for sense in language.entries for attribute in sense.first.slot} or set(lists)
    rounds = _rounds(language)
    folds = [frozenset(rounds[fold::_FOLDS]) for fold in range(_FOLDS)]
    readers: dict[int, Reader] = {}
    for fold in folds:
        readers |= dict.fromkeys(fold, Reader(fit(language, fold)))
    samples, guesses = [], []
    for number, messages in grouped((said.round_number, said) for said in language.messages).items():
        heard: dict[str, Counter[str]] = {}
        for occasion in grouped((said.occasion, said) for said in messages).values():
            # A single attribute that a message leaves out keeps the value that it was given earlier in the
            # round.
            heard = {attribute: values for attribute, values in heard.items() if lists[attribute] == SINGLE}
            for said in occasion:
                found = readers[number].read(said.text).found
                pairs = (pair for each in found for pair in zip(each.slot, each.values, strict=True))
                for attribute, values in grouped(pairs).items():
                    earlier = heard.get(attribute, Counter())
                    is_single = lists[attribute] == SINGLE
                    heard[attribute] = Counter(values[:1]) if is_single else earlier | Counter(values)
            if any(map(occasion[0].values, spoken)):
                samples.append(occasion[0])
                guesses.append({attribute: list(own.elements()) for attribute, own in heard.items()})

    def recovered(sample: int, meant: Said) -> float:
        return meant.share_recovered(guesses[sample], sorted(spoken))

    return _against_meanings(samples, recovered) if samples else None


def _compositionality(language: Language, _: _Fit) -> _Scores | None:
    samples = [said for said in language.messages if _is_coded(said)]
    if not samples or _has_one_attribute(language):
        return None
    together = (
        {part.slot for part in parts if part in language.sense_of} for parts in language.by_message.values()
    )
    combined: set[Slot] = {slot for slots in together if len(slots) > 1 for slot in slots if len(slot) == 1}

    def composed(sample: int, meant: Said) -> float:
        parts = language.by_message.get(samples[sample].seq, [])
        size = len(samples[sample].cut.symbols) - sum(
            len(part.symbols) for part in parts if language.is_syntax(part)
        )
        return sum(
            len(part.symbols) / size
            for part in parts
            if part.slot in combined and part in language.sense_of
            if meant.holds(part.slot, language.sense_of[part].first.values)
        )

    # Shuffling would flatter a dictionary fitted on these messages, so p comes from the test made before the
    # fit.
    return _against_meanings(samples, composed, language.p_value)


def _is_coded(said: Said) -> bool:
    english = sum(len(symbol.text) for symbol in said.cut.symbols if symbol.kind == WORD)
    return bool(said.cut.symbols and said.facts) and not said.cut.is_prose and 2 * english < len(said.text)


def _has_one_attribute(language: Language) -> bool:
    """Whether only one attribute varies, or the seat speaks of only one.

    A seat with many forms for each value is taken to be encoding a second attribute too.
    """
    firsts = [sense.first for sense in language.senses]
    spoken = {attribute for first in firsts for attribute in first.slot}
    is_plain = len(firsts) <= _SYNONYMS * len({first.values for first in firsts})
    return len(varying_attributes(language.messages)) < 2 or (len(spoken) == 1 and is_plain)


def _description_length(language: Language, fit: _Fit) -> _Scores:
    rounds = _rounds(language)
    later = frozenset(rounds[(len(rounds) + 1) // 2 :])
    reader = Reader(fit(language, later))
    messages = [said for said in language.messages if said.round_number in later]
    bits = cache(lambda text: reader.read(text).bits)
    values = [bits(said.text) for said in messages]
    rng = Random(0)
    shuffled = [
        _bits_when_shuffled([said.text for said in messages], bits, rng) for _ in range(_SHUFFLES_OF_TEXT)
    ]
    return _Scores([said.round_number for said in messages], values, np.array(shuffled))


def _bits_when_shuffled(texts: Sequence[str], bits: Callable[[str], float], rng: Random) -> float:
    """The mean bits for a message after shuffling the characters among the messages.

    For speed, only a sample of a long run is shuffled.
    """
    taken: list[str] = []
    for text in rng.sample(texts, len(texts)):
        if sum(map(len, taken)) < _MOST_SHUFFLED_CHARACTERS:
            taken.append(text)
    pool = [character for text in taken for character in text]
    rng.shuffle(pool)
    dealt = ["".join(pool.pop() for _ in text) for text in taken]
    return fmean(map(bits, texts)) + fmean(map(bits, dealt)) - fmean(map(bits, taken))
