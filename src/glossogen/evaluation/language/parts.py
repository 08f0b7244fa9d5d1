"""The parts into which messages have been cut, and what can be seen only across many of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2
from typing import Literal

from glossogen.evaluation.language.corpus import Said, Thing
from glossogen.evaluation.language.spelling import spelling_of
from glossogen.evaluation.language.symbols import DIGIT, PUNCTUATION, Symbol, form_of
from glossogen.evaluation.metric import grouped

Slot = tuple[str, ...]
"""The attributes that one part carries: nearly always one."""

_FUSION_BITS = 10.0
_NEARLY_ALL = 0.75
_LONGEST_WITH_AN_AFFIX = 3
_AFFIXED = 0.85
_FEWEST_WITH_AN_AFFIX = 3


@dataclass(frozen=True, eq=False)
class Part:
    """A span of a message. One in a `slot` speaks of `thing`, whether or not it says it rightly."""

    said: Said
    symbols: Sequence[Symbol]
    form: str
    role: Literal["slot", "filler", "repeat"]
    slot: Slot = ()
    thing: Thing | None = None
    posterior: float = 1.0

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(self.thing[attribute] for attribute in self.slot) if self.thing else ()

    @property
    def start(self) -> int:
        return self.symbols[0].start

    @property
    def end(self) -> int:
        return self.symbols[-1].end


def recurring(parts: Sequence[Part]) -> set[str]:
    """The forms, other than punctuation, that come up in two rounds or more."""
    uses = {(part.form, part.said.round_number) for part in parts if part.symbols[0].kind != PUNCTUATION}
    return {form for form, rounds in Counter(form for form, _ in uses).items() if rounds > 1}


def fused(slot: Slot, parts: Sequence[Part]) -> Slot:
    """The slot, with any other attribute that its forms settle and its own values do not."""
    fresh = {(part.said.round_number, part.form, part.values): part for part in parts if part.slot == slot}
    things = [(part.form, part.thing) for part in fresh.values() if part.thing]
    for attribute in dict.fromkeys(name for _, thing in things for name in thing if name not in slot):
        known = [(form, thing) for form, thing in things if attribute in thing]
        by_form = bits_saved([(form, thing[attribute]) for form, thing in known])
        by_value = bits_saved([(tuple(map(thing.get, slot)), thing[attribute]) for _, thing in known])
        if by_form - max(by_value, 0) > _FUSION_BITS:
            slot = (*slot, attribute)
    return slot


def bits_saved(pairs: Sequence[tuple[object, str]]) -> float:
    """By betting that each context has the value that it had the last time."""
    counts = Counter(value for _, value in pairs)
    last: dict[object, str] = {}
    saved = 0.0
    for context, value in pairs:
        if context in last:
            saved += log2(
                1 - _NEARLY_ALL + _NEARLY_ALL * (last[context] == value) * len(pairs) / counts[value]
            )
        last[context] = value
    return saved


def without_affixes(parts: Sequence[Part]) -> list[Part]:
    """A symbol that all of a slot's forms begin or end with, as `P` in `P4` and `P13`, becomes filler."""
    for side in (0, -1):
        while affixes := _affixes(parts, side):
            parts = [piece for part in parts for piece in _split(part, side, affixes.get(part.slot))]
    return list(parts)


def _affixes(parts: Sequence[Part], side: int) -> dict[Slot, str]:
    """Alignment may have left the affix on some forms and taken it off others."""
    affixes = {}
    coded = (part for part in parts if part.slot and not part.said.cut.is_prose)
    for slot, own in grouped((part.slot, part) for part in coded).items():
        attached = Counter(filter(None, (_affix(part, side) for part in own)))
        for affix, _ in attached.most_common(1):
            marked = [part for part in own if affix in (_affix(part, side), _neighbour(part, side))]
            forms = recurring(own)
            is_usual = len(recurring(marked)) >= _AFFIXED * len(forms) and 2 * len(marked) > len(own)
            if is_usual and len({part.values for part in marked}) >= _FEWEST_WITH_AN_AFFIX:
                affixes[slot] = affix
    return affixes


def _affix(part: Part, side: int) -> str | None:
    """A digit is no affix, and nor is a letter of a word or of the value's own name."""
    end = part.symbols[side]
    if len(part.symbols) == 1 or end.kind == DIGIT:
        return None
    is_word = len(part.form) > _LONGEST_WITH_AN_AFFIX or spelling_of(part.form, " ".join(part.values))
    return None if part.form.isalpha() and is_word else end.text


def _neighbour(part: Part, side: int) -> str:
    text = part.said.text
    return text[part.start - 1 : part.start] if side == 0 else text[part.end : part.end + 1]


def _split(part: Part, side: int, affix: str | None) -> Iterator[Part]:
    if not affix or len(part.symbols) == 1 or part.symbols[side].text != affix:
        yield part
        return
    marker = Part(part.said, [part.symbols[side]], affix, "filler")
    rest = part.symbols[1:] if side == 0 else part.symbols[:-1]
    core = replace(part, symbols=rest, form=form_of(rest))
    yield from (marker, core) if side == 0 else (core, marker)


def without_strays(parts: Sequence[Part]) -> list[Part]:
    """Two kinds of form become filler: one cut out of a mostly unread word, as `n` from `WrapStonYank`, and a
    number in an English sentence that would stand for anything but itself.
    """
    shares = shares_read(parts)
    return [
        Part(part.said, part.symbols, part.form, "filler")
        if part.slot and _is_stray(part, shares[part])
        else part
        for part in parts
    ]


def shares_read(parts: Sequence[Part]) -> dict[Part, float]:
    """For each part, the share of its word that is in slots, repeats, punctuation or recurring markers."""
    markers = recurring([part for part in parts if part.role == "filler"])
    shares: dict[Part, float] = {}
    for (_, chunk), word in grouped(((part.said.seq, part.symbols[0].chunk), part) for part in parts).items():
        read = sum(
            len(part.symbols)
            for part in word
            if part.role != "filler" or part.form in markers or part.symbols[0].kind == PUNCTUATION
        )
        shares |= dict.fromkeys(word, read / sum(each.chunk == chunk for each in word[0].said.cut.symbols))
    return shares


def _is_stray(part: Part, share_read: float) -> bool:
    before, after = _neighbour(part, 0), _neighbour(part, -1)
    if part.said.cut.is_prose and part.form.isdigit() and not before.isalpha():
        return not spelling_of(part.form, " ".join(part.values))
    joins = [before + part.form[0], part.form[-1] + after]
    return share_read <= 1 / 2 and any(
        len(pair) == 2 and (pair.isalpha() or pair.isdigit()) for pair in joins
    )


def clear_slots(parts: Sequence[Part]) -> list[Slot]:
    """The slots that have one form to a value in nearly all their parts, or else the nearest to that."""
    shares = {}
    for slot, own in grouped((part.slot, part) for part in parts if part.slot).items():
        by_value = grouped((part.values, part.form) for part in own).values()
        usual = grouped(Counter(forms).most_common(1)[0] for forms in by_value)
        shares[slot] = sum(map(max, usual.values())) / len(own)
    return [slot for slot, share in shares.items() if share >= min(_NEARLY_ALL, max(shares.values()))]
