"""Decides which aligned forms have enough evidence for a dictionary entry, and what became of each entry."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from glossogen.evaluation.language.corpus import Said
from glossogen.evaluation.language.parts import Part, Slot, recurring, shares_read
from glossogen.evaluation.language.spelling import EXACT, Spelling, spelling_of
from glossogen.evaluation.language.symbols import PUNCTUATION, WORD
from glossogen.evaluation.metric import grouped

Fate = Literal["changed", "replaced", "dropped"]

_RELIABLE = 2 / 3
_ENOUGH_ALONE = 3
_SURE = 0.7
_UNLIKELY = 0.05


@dataclass(frozen=True, eq=False)
class Sense:
    """One seat's `uses` of a form for one value. `rivals` are its uses for other values in that time."""

    uses: Sequence[Part]
    rivals: Sequence[Part]
    is_entry: bool

    @property
    def first(self) -> Part:
        return self.uses[0]

    @property
    def first_round(self) -> int:
        return self.first.said.round_number

    @property
    def last_round(self) -> int:
        return self.uses[-1].said.round_number

    @property
    def spelling(self) -> Spelling:
        return _spelling(self.first)

    @property
    def is_english(self) -> bool:
        """Whether the form is just the value's own name."""
        form = self.first.form
        return self.spelling == Spelling.ITSELF and len(form) > 2 and not any(map(str.isdigit, form))


def senses_of(parts: Sequence[Part]) -> list[Sense]:
    """The senses that are entries, and those seen too seldom to be. `parts` may come from several seats."""
    tidy = {part for part, share in shares_read(parts).items() if share == 1 and not part.said.cut.is_prose}
    spelled = _usual_spellings(parts)
    firsts = [use for own in _by_form(parts) for use in _firsts(own, parts)]
    shared = {(use.slot, use.form, use.values) for use in firsts}
    styles = Counter(map(_style, firsts))
    senses = []
    for seat in grouped((part.said.agent_id, part) for part in parts).values():
        for own in _by_form(seat):
            proven = [use.values for use in _firsts(own, seat)]
            by_value = grouped((use.values, use) for use in own)
            for values, uses in by_value.items():
                first = uses[0]
                is_tidy = any(use in tidy for use in uses)
                if not is_tidy and sum(not use.said.cut.is_prose for use in uses) < _ENOUGH_ALONE:
                    continue
                if (
                    styles[_style(first)] < 2
                    and _spelling(first) not in EXACT
                    and _rounds(uses) < _ENOUGH_ALONE
                ):
                    continue
                if values in proven:
                    senses.append(Sense(uses, _rivals(uses, own, proven), is_entry=True))
                elif not proven and len(uses) >= _RELIABLE * len(own) and _is_sure(uses):
                    is_tidy = is_tidy and first.symbols[0].kind not in (WORD, PUNCTUATION)
                    is_entry = (first.slot, first.form, values) in shared or (
                        is_tidy and (len(uses) > 1 or (first.slot, _spelling(first)) in spelled)
                    )
                    if is_entry or is_tidy:
                        senses.append(Sense(uses, _rivals(uses, own, [values]), is_entry))
    muddled = _muddled(parts, senses)
    return [sense for sense in senses if sense.first.slot not in muddled]


def _muddled(parts: Sequence[Part], senses: Sequence[Sense]) -> set[Slot]:
    """The slots in which recurring forms often have no entry. Even their entries are unreliable."""
    read = {use for sense in senses if sense.is_entry for use in sense.uses}
    muddled = set()
    coded = (part for part in parts if part.slot and not part.said.cut.is_prose)
    for slot, own in grouped((part.slot, part) for part in coded).items():
        forms = recurring(own)
        again = [part for part in own if part.form in forms]
        if sum(part in read for part in again) < _RELIABLE * len(again):
            muddled.add(slot)
    return muddled


def fate_of(sense: Sense, senses: Sequence[Sense], messages: Sequence[Said]) -> Fate | None:
    """What became of an entry, given its seat's senses and messages. None means it is still in use."""
    if sense.first_round == sense.last_round:
        return None
    first = sense.first
    later = [
        other.first
        for other in senses
        if other.is_entry and other.first.slot == first.slot and other.first_round > sense.last_round
    ]
    if any(other.form == first.form for other in later):
        return "changed"
    if any(other.values == first.values for other in later):
        return "replaced"
    occasions = {said.round_number for said in messages if said.holds(first.slot, first.values)}
    taken = len({use.said.round_number for use in sense.uses})
    passed = sum(sense.first_round <= number <= sense.last_round for number in occasions) - taken
    missed = sum(number > sense.last_round for number in occasions)
    return "dropped" if ((passed + 1) / (taken + passed + 1)) ** missed < _UNLIKELY else None


def _by_form(parts: Sequence[Part]) -> Iterator[list[Part]]:
    return iter(grouped(((part.slot, part.form), part) for part in parts if part.slot).values())


def _firsts(own: Sequence[Part], parts: Sequence[Part]) -> list[Part]:
    """The first use of each value that a form reliably stood for in two rounds or more."""
    occasions = {(use.said.round_number, use.values) for use in own}
    found, covered = [], 0
    for values, uses in grouped((use.values, use) for use in own).items():
        rounds = [number for number, each in occasions if each == values]
        meanwhile = sum(min(rounds) <= number <= max(rounds) for number, _ in occasions)
        if len(rounds) > 1 and len(rounds) >= _RELIABLE * meanwhile and _is_sure(uses):
            found.append(uses[0])
            covered += len(rounds)
    if not found or covered < _RELIABLE * len(occasions):
        return []
    idle = {
        part.said.round_number
        for part in parts
        if part.form == own[0].form and part.role == "filler" and not part.said.cut.is_prose
    }
    return found if covered >= len(idle) else []


def _rivals(uses: Sequence[Part], own: Sequence[Part], proven: Sequence[tuple[str, ...]]) -> list[Part]:
    """The uses of the same form that contradict `uses`.

    A use for an unproven value counts against the sense that was last used before it, or else the first
    sense.
    """
    held = next(use.values for use in own if use.values in proven)
    rivals = []
    for use in own:
        if use.values in proven:
            held = use.values
        elif held == uses[0].values and not use.said.cut.is_prose:
            rivals.append(use)
    return rivals


def _is_sure(uses: Sequence[Part]) -> bool:
    return fmean(use.posterior for use in uses) >= _SURE


def _spelling(part: Part) -> Spelling:
    return spelling_of(part.form, part.values[0]) if len(part.slot) == 1 else Spelling.ARBITRARY


def _usual_spellings(parts: Sequence[Part]) -> set[tuple[Slot, Spelling]]:
    """Each slot whose forms often spell their values, with that spelling. One use proves a form there."""
    forms = {(part.slot, part.form): _spelling(part) for part in parts if part.slot}
    sizes = Counter(slot for slot, _ in forms)
    ways = Counter((slot, spelling) for (slot, _), spelling in forms.items())
    return {way for way, count in ways.items() if way[1] in EXACT and count > max(2, sizes[way[0]] / 3)}


def _style(part: Part) -> tuple[Slot, str]:
    """A form's slot and kind of symbol. Two uses prove a form only if another proven one has its style."""
    return part.slot, part.symbols[0].kind


def _rounds(uses: Sequence[Part]) -> int:
    return len({use.said.round_number for use in uses})
