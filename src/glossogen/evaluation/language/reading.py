"""Reading a message by a language's dictionary and grammar alone, without its meaning."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import pairwise
from math import log2
from typing import NamedTuple
from unicodedata import normalize

from glossogen.evaluation.language.corpus import Said
from glossogen.evaluation.language.language import Language
from glossogen.evaluation.language.parts import Slot
from glossogen.evaluation.language.spelling import Spelling
from glossogen.evaluation.language.symbols import LONGEST_CODE, repeats_of
from glossogen.evaluation.metric import grouped

_NUMBER = re.compile(r"[0-9]+")
_LONGEST_NEW_FORM = 4
_BEAM = 4
_NEW_ASCII_BITS, _NEW_CHARACTER_BITS = 8, 22


class _Step(NamedTuple):
    """One step of a reading: a form of `slot`, or something that follows that slot.

    What follows is a repeat, the fixed character `text`, any other character, or the end.
    """

    kind: str
    slot: Slot = ()
    text: str = ""


_START, _END = _Step("start"), _Step("end")


class Found(NamedTuple):
    """A value that was read from a message, and the index at which its form starts."""

    slot: Slot
    values: tuple[str, ...]
    start: int


@dataclass(frozen=True)
class Reading:
    bits: float
    found: tuple[Found, ...] = ()


class _Odds:
    """The chance of each item, with Witten-Bell smoothing."""

    def __init__(self) -> None:
        self.counts: Counter[Hashable] = Counter()

    def chance(self, item: Hashable, if_new: float) -> float:
        kinds = len(self.counts) + 1
        return (self.counts[item] + kinds * if_new) / (self.counts.total() + kinds)


class Reader:
    """Finds the reading of a message that takes the fewest bits.

    A reading either follows the grammar, or spells the message out one character at a time.
    """

    def __init__(self, language: Language) -> None:
        self._character_bits: dict[str, float] = {}
        self._step_bits: dict[tuple[_Step, _Step], float] = {}
        self._characters, self._is_code = _Odds(), _Odds()
        self._steps: defaultdict[_Step | None, _Odds] = defaultdict(_Odds)
        self._forms: defaultdict[Slot, _Odds] = defaultdict(_Odds)
        for said in language.messages:
            self._characters.counts.update([*normalize("NFD", said.text), ""])
            self._is_code.counts[is_code := language.code_share(said) > 0 and not said.cut.is_prose] += 1
            for before, step in pairwise(self._steps_of(said, language) if is_code else ()):
                self._steps[before].counts[step] += 1
                self._steps[None].counts[step] += 1
        latest = sorted(language.senses, key=lambda sense: (sense.is_entry, sense.last_round))
        self._values = {
            (each.first.slot, normalize("NFD", each.first.form)): each.first.values for each in latest
        }
        self._by_initial = grouped((form[0], (slot, form)) for slot, form in self._values)
        self._sends_numbers = {
            slot
            for slot, senses in grouped((sense.first.slot, sense) for sense in latest).items()
            if 2 * sum(each.spelling == Spelling.ITSELF and each.first.values[0].isdigit() for each in senses)
            > len(senses)
        }

    def read(self, text: str) -> Reading:
        places = [at for at, character in enumerate(text) for _ in normalize("NFD", character)]
        text = "".join(normalize("NFD", character) for character in text)
        spelled = Reading(self._spell(text) + self._spell_end - log2(self._is_code.chance(False, 0.5)))
        if not self._values or len(text) > LONGEST_CODE:
            return spelled
        repeats = grouped(repeats_of(text))
        best: list[dict[_Step, Reading]] = [{} for _ in range(len(text) + 1)]
        best[0][_START] = Reading(-log2(self._is_code.chance(True, 0.5)))
        for at in range(len(text)):
            forms = list(self._forms_at(text, at))
            for before, so_far in nsmallest(_BEAM, best[at].items(), key=lambda item: item[1].bits):
                ends = repeats.get(at, [])
                others = [
                    (_Step("text", before.slot, text[at]), at + 1, 0.0, None),
                    (_Step("other", before.slot), at + 1, self._spell(text[at]), None),
                    *((_Step("repeat", before.slot), end, log2(len(ends)), None) for end in ends),
                ]
                for step, end, bits, values in (*forms, *others):
                    if step.kind != "text" or step in self._steps[None].counts:
                        total = so_far.bits + self._follow(before, step) + bits
                        if step not in best[end] or total < best[end][step].bits:
                            found = (Found(step.slot, values, places[at]),) if values else ()
                            best[end][step] = Reading(total, so_far.found + found)
        ended = (Reading(each.bits + self._follow(step, _END), each.found) for step, each in best[-1].items())
        return min([spelled, *ended], key=lambda reading: reading.bits)

    def _steps_of(self, said: Said, language: Language) -> Iterator[_Step]:
        yield _START
        slot: Slot = ()
        at = 0
        for part in language.by_message[said.seq]:
            yield from _between(said.text[at : part.start], slot)
            at = part.end
            if part.slot:
                self._forms[slot := part.slot].counts[normalize("NFD", part.form)] += 1
                yield _Step("form", slot)
            elif part.role == "repeat":
                yield _Step("repeat", slot)
            elif language.is_syntax(part):
                yield from (_Step("text", slot, character) for character in normalize("NFD", part.form))
            else:
                yield from (_Step("other", slot) for _ in part.form)
        yield from _between(said.text[at:], slot)
        yield _END

    def _forms_at(self, text: str, at: int) -> Iterator[tuple[_Step, int, float, tuple[str, ...] | None]]:
        known = [
            (slot, form) for slot, form in self._by_initial.get(text[at], ()) if text.startswith(form, at)
        ]
        new = [text[at:end] for end in range(at + 1, min(at + _LONGEST_NEW_FORM, len(text)) + 1)]
        unknown = [(slot, form) for slot in self._forms for form in new if " " not in form]
        for slot, form in dict.fromkeys(known + unknown):
            values = self._values.get((slot, form))
            if_new = 2 ** -(self._spell(form) + 2 * len(form))
            if slot in self._sends_numbers and _NUMBER.fullmatch(form):
                values, if_new = values or (str(int(form)),), 20.0 ** -len(form)
            yield _Step("form", slot), at + len(form), -log2(self._forms[slot].chance(form, if_new)), values

    def _follow(self, before: _Step, step: _Step) -> float:
        if (before, step) not in self._step_bits:
            anywhere = self._steps[None].chance(step, 1 / (len(self._steps[None].counts) + 3))
            self._step_bits[before, step] = -log2(self._steps[before].chance(step, anywhere))
        return self._step_bits[before, step]

    @property
    def _spell_end(self) -> float:
        return -log2(self._characters.chance("", 2**-_NEW_ASCII_BITS))

    def _spell(self, text: Sequence[str]) -> float:
        for character in set(text) - self._character_bits.keys():
            if_new = 2.0 ** -(_NEW_ASCII_BITS if character.isascii() else _NEW_CHARACTER_BITS)
            self._character_bits[character] = -log2(self._characters.chance(character, if_new))
        return sum(map(self._character_bits.__getitem__, text))


def _between(text: str, slot: Slot) -> Iterator[_Step]:
    return (_Step("text", slot, each) if each.isspace() else _Step("other", slot) for each in text)
