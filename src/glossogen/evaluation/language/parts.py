"""The parts into which messages are cut, and statistics over many of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2
from typing import Literal

from glossogen.evaluation.language.corpus import Said, Thing
from glossogen.evaluation.language.symbols import PUNCTUATION, Symbol
from glossogen.evaluation.metric import grouped

Slot = tuple[str, ...]
"""The attributes that one part carries. There is nearly always just one."""

_FUSION_BITS = 10.0
_NEARLY_ALL = 0.75


@dataclass(frozen=True, eq=False)
class Part:
    """A span of a message. If it is in a `slot`, it refers to `thing`, though it may describe it wrongly."""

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


def slot_name(slot: Slot) -> str:
    return "+".join(slot)


def recurring(parts: Sequence[Part]) -> set[str]:
    """The forms, other than punctuation, that come up in two rounds or more."""
    uses = {(part.form, part.said.round_number) for part in parts if part.symbols[0].kind != PUNCTUATION}
    return {form for form, rounds in Counter(form for form, _ in uses).items() if rounds > 1}


def fused(slot: Slot, parts: Sequence[Part]) -> Slot:
    """Extend the slot with each attribute that its forms predict and its own values do not."""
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
    """The bits saved over (context, value) pairs by predicting that each context repeats its last value."""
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


def clear_slots(parts: Sequence[Part]) -> list[Slot]:
    """The slots in which values and forms nearly always match one to one, or else the closest to that."""
    shares = {}
    for slot, own in grouped((part.slot, part) for part in parts if part.slot).items():
        by_value = grouped((part.values, part.form) for part in own).values()
        usual = grouped(Counter(forms).most_common(1)[0] for forms in by_value)
        shares[slot] = sum(map(max, usual.values())) / len(own)
    return [slot for slot, share in shares.items() if share >= min(_NEARLY_ALL, max(shares.values()))]
