"""What the engine asks of players and judges. Not part of the author's API."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from glossogen.authoring.judging import Judge
from glossogen.authoring.layout import Seat
from glossogen.authoring.programs import Answer, Heard
from glossogen.models.event import JudgeAsked


@dataclass(frozen=True)
class Briefing:
    text: str
    view: Mapping[str, object]
    link: str | None
    is_postmortem: bool
    round_number: int


class TurnRequest(NamedTuple):
    """One reply, wanted from one seat.

    A model is given its conversation instead. The last four fields are the same news as data, for programs.
    """

    number: int
    seat: Seat
    round_number: int
    phase: int
    started_at: float
    may_act: bool
    briefing: Briefing | None
    facts: Mapping[str, object]
    heard: Sequence[Heard]
    answers: Sequence[Answer]


@dataclass(frozen=True)
class VerdictRequest:
    judge: Judge[BaseModel]
    question: JudgeAsked

    def __await__(self) -> Generator["VerdictRequest", Any, Any]:
        return (yield self)
