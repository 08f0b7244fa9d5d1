"""Corrections to an alignment: shared affixes and stray fragments are taken out of its forms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from glossogen.evaluation.language.parts import Part, Slot, recurring, shares_read
from glossogen.evaluation.language.spelling import spelling_of
from glossogen.evaluation.language.symbols import DIGIT, form_of
from glossogen.evaluation.metric import grouped

_LONGEST_WITH_AN_AFFIX = 3
_AFFIXED = 0.85
_FEWEST_WITH_AN_AFFIX = 3


def without_affixes(parts: Sequence[Part]) -> list[Part]:
    """Split off as filler a symbol that a slot's forms begin or end with, such as `P` in `P4` and `P13`."""
    for side in (0, -1):
        while affixes := _affixes(parts, side):
            parts = [piece for part in parts for piece in _split(part, side, affixes.get(part.slot))]
    return list(parts)


def _affixes(parts: Sequence[Part], side: int) -> dict[Slot, str]:
    """Each slot's affix on this side, if any. Alignment may already have split it off some of the forms."""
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
    """The symbol at this end of the form, unless it is a digit, or part of a word or of the value."""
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
    """Turn two kinds of accidental form into filler.

    One is a fragment of a word that is mostly unread, such as `n` in `WrapStonYank`. The other is a number in
    an English sentence that was aligned with some other value.
    """
    shares = shares_read(parts)
    return [
        Part(part.said, part.symbols, part.form, "filler")
        if part.slot and _is_stray(part, shares[part])
        else part
        for part in parts
    ]


def _is_stray(part: Part, share_read: float) -> bool:
    before, after = _neighbour(part, 0), _neighbour(part, -1)
    if part.said.cut.is_prose and part.form.isdigit() and not before.isalpha():
        return not spelling_of(part.form, " ".join(part.values))
    joins = [before + part.form[0], part.form[-1] + after]
    return share_read <= 1 / 2 and any(
        len(pair) == 2 and (pair.isalpha() or pair.isdigit()) for pair in joins
    )
