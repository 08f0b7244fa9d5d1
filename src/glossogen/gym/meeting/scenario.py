"""The platform scenario that a gym scenario with live participants becomes."""

from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Annotated, Any

from pydantic import WithJsonSchema

from glossogen.authoring import BaseKnobs, Channel, Refused, Result, Scenario, Seat, tool
from glossogen.authoring.tools import Tool
from glossogen.gym.tools import DeclaredTool, State
from glossogen.gym.transcript import EVERYONE
from glossogen.support.errors import unknown_name

_LAST_CALL = "Everyone is waiting. Act now or submit your answer, or it ends without one from you."


class MeetingKnobs(BaseKnobs):
    tasks: dict[str, str]
    state: State
    tools: list[DeclaredTool]
    max_calls: int


@dataclass
class Round:
    state: State
    answered: set[str] = field(default_factory=set)
    last_call_at: int | None = None
    """How many actions had been taken when the idle were last warned."""
    actions: int = 0


class Meeting(Scenario[MeetingKnobs, Round]):
    """A gym trial with several agents. Its round succeeds if all answer; the gym gives the verdict."""

    channel_tools = False

    def seats(self) -> list[Seat]:
        return [
            Seat(role, [self.send_message, self.submit_answer, *self._declared_for(role)], name=role)
            for role in self.knobs.tasks
        ]

    def channels(self) -> list[Channel]:
        return [Channel(EVERYONE, list(self.knobs.tasks), primary=True)]

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"task": self.knobs.tasks[seat.id], "max_calls": self.knobs.max_calls}

    def deal(self, rng: Random) -> Round:
        return Round(self.knobs.state)

    @tool
    def send_message(self, seat: Seat, to: str, text: str) -> str:
        """Send text to one participant by name, unseen by the others, or to "all"."""
        others = [role for role in self.knobs.tasks if role != seat.id]
        if to not in (*others, EVERYONE):
            raise Refused(f"Not sent: {unknown_name('participant', to, [*others, EVERYONE])}")
        self.table.post(seat, EVERYONE if to == EVERYONE else self.table.direct_channel([seat.id, to]), text)
        self.round.actions += 1
        return "Sent."

    @tool
    def submit_answer(self, seat: Seat, answer: Annotated[Any, WithJsonSchema({"type": "string"})]) -> str:
        """Give your answer, in the form that the task asks for. No participant sees it. The last stands."""
        self.round.answered.add(seat.id)
        if self.round.answered == self.knobs.tasks.keys():
            self.end_round()
        return "Submitted."

    def on_idle(self) -> None:
        if self.round.last_call_at != self.round.actions:
            self.round.last_call_at = self.round.actions
            for role in self._unanswered():
                self.table.notify(role, _LAST_CALL, urgent=True)

    def score(self) -> list[Result]:
        silent = ", ".join(self._unanswered())
        return [
            Result(
                not silent, f"no answer from {silent}" if silent else "all answered; the gym has the verdict"
            )
        ]

    def _unanswered(self) -> list[str]:
        return [role for role in self.knobs.tasks if role not in self.round.answered]

    def _declared_for(self, role: str) -> list[Tool]:
        own = [each for each in self.knobs.tools if each.by is None or role in each.by]
        return [Tool(each.spec, partial(self._run_declared, each)) for each in own]

    def _run_declared(self, declared: DeclaredTool, seat: Seat, /, **arguments: Any) -> str:
        self.round.state, result = declared.run(self.round.state, arguments, seat.id)
        self.round.actions += 1
        return result
