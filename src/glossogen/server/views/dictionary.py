"""A run's dictionary by seat, and the glosses that the page sets beneath its messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glossogen.evaluation.language.dictionary import Dictionary, Speaker, decipher
from glossogen.evaluation.language.glosses import Gloss, glosses_of
from glossogen.evaluation.language.wording import FATES, Row, remarks_on, rows_of
from glossogen.evaluation.metric import grouped
from glossogen.models.recording import Recording


@dataclass(frozen=True)
class SeatEntries:
    """`templates` holds each with its remarks, and `rows` are grouped by attribute."""

    speaker: Speaker
    templates: Sequence[tuple[str, str]]
    rows: Mapping[str, Sequence[Row]]


class DictionaryView:
    fates = FATES

    def __init__(self, run: Recording) -> None:
        found = decipher(run)
        self.dictionary = found.dictionary
        self.seats = [_seat(found.dictionary, speaker) for speaker in found.dictionary.seats]
        self.glosses: Mapping[int, Sequence[Gloss]] = glosses_of(found.languages)
        self.messages = {said.seq: said for each in found.languages.values() for said in each.messages}


def _seat(dictionary: Dictionary, speaker: Speaker) -> SeatEntries:
    templates = [each for each in dictionary.grammar if each.agent_id == speaker.agent_id]
    rows = rows_of([each for each in dictionary.entries if each.agent_id == speaker.agent_id])
    return SeatEntries(
        speaker,
        [(each.template, remarks_on(each)) for each in templates],
        grouped((row.attribute, row) for row in rows),
    )
