"""A run's dictionary: entries, grammar and history, as `glossogen dictionary --json` gives them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal
from weakref import finalize

from pydantic import BaseModel

from glossogen.evaluation.language.corpus import attributes_of, corpus_of
from glossogen.evaluation.language.entries import Fate, Sense, fate_of
from glossogen.evaluation.language.grammar import Template, templates_of
from glossogen.evaluation.language.language import Language, languages_of
from glossogen.evaluation.metric import grouped
from glossogen.models.recording import Recording
from glossogen.support.text import counted

_HALF = 0.5


class Entry(BaseModel):
    """A form and the value that it stands for. A form that carries several attributes has an entry for each.

    `place` is the usual position of its slot in a message, from 1. `reliability` is the share of the form's
    uses in that slot that had this value. `messages` holds the `seq` of each event that uses it.
    """

    agent_id: str
    form: str
    attribute: str
    value: str
    place: int
    uses: int
    reliability: float
    first_round: int
    last_round: int
    spelling: Literal["arbitrary", "itself", "initials", "shortened", "lettered"]
    fate: Fate | None
    messages: list[int]


class Speaker(BaseModel):
    """`p_value` is that of the seat's test against shuffled meanings. `note` says why it has no entries."""

    agent_id: str
    messages: int
    p_value: float | None
    took_hold: int | None
    note: str | None


class RoundShare(BaseModel):
    round_number: int
    code_share: float


class Dictionary(BaseModel):
    """`unproven` holds the forms that fit the grammar, but were seen too seldom to be entries."""

    entries: list[Entry]
    unproven: list[Entry]
    grammar: list[Template]
    seats: list[Speaker]
    history: list[RoundShare]
    took_hold: int | None


@dataclass(frozen=True)
class Decipherment:
    dictionary: Dictionary
    languages: Mapping[str, Language]


_deciphered: dict[int, Decipherment] = {}


def decipher(run: Recording) -> Decipherment:
    """Work out a run's dictionary. It is cached, since several metrics and pages need it."""
    if id(run) not in _deciphered:
        corpus = corpus_of(run)
        languages = languages_of(corpus.messages)
        _deciphered[id(run)] = Decipherment(compile_dictionary(languages, corpus.problem), languages)
        finalize(run, _deciphered.pop, id(run), None)
    return _deciphered[id(run)]


def dictionary_of(run: Recording) -> Dictionary:
    return decipher(run).dictionary


def compile_dictionary(languages: Mapping[str, Language], problem: str | None = None) -> Dictionary:
    history = _history(list(languages.values()))
    return Dictionary(
        entries=[entry for each in languages.values() for entry in _entries(each, proven=True)],
        unproven=[entry for each in languages.values() for entry in _entries(each, proven=False)],
        grammar=[template for each in languages.values() for template in templates_of(each)],
        seats=[
            Speaker(
                agent_id=seat,
                messages=len(language.messages),
                p_value=language.p_value,
                took_hold=_took_hold(_history([language])),
                note=None if language.entries else _why_none(language, problem),
            )
            for seat, language in languages.items()
        ],
        history=history,
        took_hold=_took_hold(history),
    )


def _entries(language: Language, *, proven: bool) -> Iterator[Entry]:
    places = grouped(
        (slot, place)
        for parts in language.by_message.values()
        if not parts[0].said.cut.is_prose
        for place, slot in enumerate(dict.fromkeys(part.slot for part in parts if part.slot), 1)
    )
    usual = {slot: Counter(own).most_common(1)[0][0] for slot, own in places.items()}

    def order(sense: Sense) -> tuple[object, ...]:
        first = sense.first
        number = int(first.form) if first.form.isdecimal() else -1
        return usual[first.slot], first.slot, number, first.form.casefold(), first.form, sense.first_round

    for sense in sorted((each for each in language.senses if each.is_entry == proven), key=order):
        first = sense.first
        for attribute, value in zip(first.slot, first.values, strict=True):
            yield Entry(
                agent_id=first.said.agent_id,
                form=first.form,
                attribute=attribute,
                value=value,
                place=usual[first.slot],
                uses=len(sense.uses),
                reliability=len(sense.uses) / (len(sense.uses) + len(sense.rivals)),
                first_round=sense.first_round,
                last_round=sense.last_round,
                spelling=sense.spelling.name.lower(),
                fate=fate_of(sense, language.senses, language.messages),
                messages=list(dict.fromkeys(use.said.seq for use in sense.uses)),
            )


def _history(languages: Sequence[Language]) -> list[RoundShare]:
    """The share of code in each round.

    Messages count equally, so one long sentence cannot outweigh many codes.
    """
    shares = grouped(
        (said.round_number, each.code_share(said)) for each in languages for said in each.messages
    )
    return [RoundShare(round_number=number, code_share=fmean(shares[number])) for number in sorted(shares)]


def _took_hold(history: Sequence[RoundShare]) -> int | None:
    """The first round that is mostly code, if the next round is too, and so is the rest on average."""
    shares = [each.code_share for each in history]
    for at, each in enumerate(history):
        if min(*shares[at : at + 2], fmean(shares[at:])) > _HALF:
            return each.round_number
    return None


def _why_none(language: Language, problem: str | None) -> str:
    if not attributes_of(language.messages):
        return (
            f"Its meanings could not be read: {problem}" if problem else "The scenario gives it no meanings."
        )
    if all(said.cut.is_prose for said in language.messages):
        return "It speaks plain English."
    rounds = len({said.round_number for said in language.messages if not said.cut.is_prose})
    return f"Too little evidence: no form kept a meaning beyond chance in {counted(rounds, 'round')}."
