"""Glosses: the meaning of each part of a message, to be shown beneath it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from glossogen.evaluation.language.corpus import Said
from glossogen.evaluation.language.language import Language
from glossogen.evaluation.language.parts import Part, slot_name
from glossogen.evaluation.language.reading import Reader, Reading

_REPEAT = "(again)"
_LONGEST_UNREAD = 20


@dataclass(frozen=True)
class Gloss:
    """`value` ends in `?` if the form has too little evidence for an entry. `note` explains the `mark`."""

    text: str
    attribute: str = ""
    value: str = ""
    mark: Literal["contradiction", "noise"] | None = None
    note: str = ""


def glosses_of(languages: Mapping[str, Language]) -> dict[int, list[Gloss]]:
    """The glosses of each message in which the dictionary reads something, by `seq`."""
    glosses = {}
    for language in languages.values():
        reader = Reader(language)
        for said in language.messages:
            if language.code_share(said) and not (said.cut.is_prose and _only_spells(said, language)):
                heard = reader.read(said.arrived) if said.arrived != said.text else None
                glosses[said.seq] = list(_glosses(said, language, heard))
    return glosses


def _only_spells(said: Said, language: Language) -> bool:
    """Whether the dictionary reads only plain numbers and names in the message. They need no gloss."""
    read = (part for part in language.by_message[said.seq] if part in language.sense_of)
    return all((part.form,) == language.sense_of[part].first.values for part in read)


def _glosses(said: Said, language: Language, heard: Reading | None) -> Iterator[Gloss]:
    at = 0
    for part in language.by_message[said.seq]:
        if part in language.sense_of or (part.role == "repeat" and not said.cut.is_prose):
            if unread := said.text[at : part.start].strip():
                yield Gloss(_clipped(unread))
            yield _gloss(part, language, heard)
            at = part.end
    if unread := said.text[at:].strip():
        yield Gloss(_clipped(unread))


def _gloss(part: Part, language: Language, heard: Reading | None) -> Gloss:
    said = part.said
    if part.role == "repeat":
        return Gloss(said.text[part.start : part.end], value=_REPEAT)
    sense = language.sense_of[part]
    values = sense.first.values
    read = part.form, slot_name(part.slot), " ".join(values) + ("" if sense.is_entry else "?")
    if not said.holds(part.slot, values):
        return Gloss(*read, "contradiction", f"contradicts the dictionary: it was {' '.join(part.values)}")
    if heard and said.arrived[part.start : part.end] != said.text[part.start : part.end]:
        own = [found for found in heard.found if found.slot == part.slot]
        wanted = sum(
            other.values == values for other in language.by_message[said.seq] if other.slot == part.slot
        )
        if sum(found.values == values for found in own) < wanted:
            became = next(
                (" ".join(found.values) for found in own if part.start <= found.start < part.end), None
            )
            return Gloss(*read, "noise", f"noise made it {became}" if became else "noise destroyed it")
    return Gloss(*read)


def _clipped(unread: str) -> str:
    """Shorten a long unread stretch. The whole message is shown above its gloss anyway."""
    half = _LONGEST_UNREAD // 2
    return f"{unread[:half]}…{unread[-half:]}" if len(unread) > _LONGEST_UNREAD + 1 else unread
