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
    """The engine's request for one reply from one seat.

    The last four fields hold the seat's news as data, for programs. A model gets its conversation instead.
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
    """The engine's request for one verdict.

    A tool awaits it, and the engine resumes the tool with the answer.
    """

    judge: Judge[BaseModel]
    question: JudgeAsked

    def __await__(self) -> Generator["VerdictRequest", Any, Any]:
        return (yield self)
