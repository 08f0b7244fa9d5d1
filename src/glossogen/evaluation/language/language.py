"""One seat's language: its messages cut into parts, and the senses of its forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from glossogen.evaluation.language.alignment import align
from glossogen.evaluation.language.chance import SHUFFLES, p_value
from glossogen.evaluation.language.corpus import Said, attributes_of
from glossogen.evaluation.language.entries import Sense, senses_of
from glossogen.evaluation.language.parts import Part, recurring
from glossogen.evaluation.language.symbols import PUNCTUATION, WORD
from glossogen.evaluation.metric import grouped

_FALSE_ALARMS = 0.02
"""The share of runs without a language in which some seat may pass the test of chance."""


@dataclass(frozen=True)
class Language:
    """`peers` holds the messages of every seat that was deciphered with this one, its own included."""

    messages: Sequence[Said]
    peers: Sequence[Said]
    parts: Sequence[Part]
    senses: Sequence[Sense]
    p_value: float | None = None

    @cached_property
    def entries(self) -> list[Sense]:
        return [sense for sense in self.senses if sense.is_entry]

    @cached_property
    def sense_of(self) -> dict[Part, Sense]:
        """The sense that a reader of the dictionary would give each part, even where that is wrong."""
        return {part: sense for sense in self.senses for part in (*sense.uses, *sense.rivals)}

    @cached_property
    def by_message(self) -> dict[int, list[Part]]:
        return grouped((part.said.seq, part) for part in self.parts)

    @cached_property
    def _fixed(self) -> set[str]:
        coded = {part.said.seq for part in self.sense_of if not part.said.cut.is_prose}
        filler = [part for part in self.parts if part.role == "filler" and part.said.seq in coded]
        return recurring([part for part in filler if part.symbols[0].kind != WORD])

    def is_syntax(self, part: Part) -> bool:
        """Whether a part is a repeat, punctuation, or a marker that recurs beside the code."""
        if part.role != "filler":
            return part.role == "repeat"
        return part.form in self._fixed or part.symbols[0].kind == PUNCTUATION

    def code_share(self, said: Said) -> float:
        """The share of a message's characters that the dictionary reads, not counting spaces and syntax."""
        parts = self.by_message.get(said.seq, [])
        coded = [part for part in parts if part in self.sense_of and not self.sense_of[part].is_english]
        read = {at for part in coded for at in range(part.start, part.end)}
        syntax = {at for part in parts if self.is_syntax(part) for at in range(part.start, part.end)}
        rest = {at for at, character in enumerate(said.text) if not character.isspace()} - syntax
        return len(read & rest) / len(rest) if rest else 0.0


def languages_of(messages: Sequence[Said]) -> dict[str, Language]:
    """Each seat's language.

    Teammates with the same attributes are deciphered together, if the one that says most passes the test
    against chance.
    """
    seats = grouped((said.agent_id, said) for said in messages)
    kinds = {seat: (own[0].team_id, *attributes_of(own)) for seat, own in seats.items()}
    groups = grouped((kinds[said.agent_id], said) for said in messages).values()
    level = max(_FALSE_ALARMS / max(len(groups), 1), 4 / (SHUFFLES + 1))
    languages: dict[str, Language] = {}
    for peers in groups:
        names = dict.fromkeys(said.agent_id for said in peers)
        fullest = max((seats[name] for name in names), key=lambda own: sum(map(_code_length, own)))
        p = p_value(fullest) if attributes_of(fullest) else None
        languages |= _by_seat(peers, align(peers) if p is not None and p <= level else [], p)
    return {seat: languages[seat] for seat in seats}


def fitted_on(peers: Sequence[Said]) -> dict[str, Language]:
    """Each seat's language, with no test against chance. Use it only to score rounds not in `peers`."""
    return _by_seat(peers, align(peers), None)


def _code_length(said: Said) -> int:
    return 0 if said.cut.is_prose else len(said.cut.symbols)


def _by_seat(peers: Sequence[Said], parts: Sequence[Part], p: float | None) -> dict[str, Language]:
    senses = grouped((sense.first.said.agent_id, sense) for sense in senses_of(parts))
    languages = {}
    for seat, own in grouped((said.agent_id, said) for said in peers).items():
        if any(sense.is_entry for sense in senses.get(seat, ())):
            own_parts = [part for part in parts if part.said.agent_id == seat]
            languages[seat] = Language(own, peers, own_parts, senses[seat], p)
        else:
            languages[seat] = Language(own, peers, [], [], p)
    return languages
