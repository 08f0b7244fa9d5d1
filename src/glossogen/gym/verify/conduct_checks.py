"""Criteria on what agents did: their calls and messages, and whether they agreed or changed their minds."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import Field, model_validator

from glossogen.authoring.knobs import KnobGroup
from glossogen.gym.format_versions import SINCE_0_2
from glossogen.gym.transcript import EVERYONE, Step
from glossogen.gym.verify.check import Check, Evidence, JsonPath, Text
from glossogen.gym.verify.matching import Matcher, Missing, follow, shown, steps_of, value_at
from glossogen.gym.verify.text import folded
from glossogen.support.text import counted

_LOOSELY = Matcher(ignore_case=True)


class Call(KnobGroup):
    tool: str
    arguments: dict[str, Any] = {}
    by: str | None = Field(default=None, description="A participant.")

    def __str__(self) -> str:
        arguments = f" {shown(self.arguments)}" if self.arguments else ""
        return f"{self.tool}{arguments}{f' by {self.by}' if self.by else ''}"

    def is_made_in(self, step: Step) -> bool:
        is_same_call = (step.kind, step.tool) == ("call", self.tool) and self.by in (None, step.by)
        return is_same_call and _LOOSELY.matches(self.arguments, step.arguments)


class _Count(Check):
    min: int | None = Field(default=None, ge=0, description="Default: 1, or 0 if there is a max.")
    max: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.negate and (self.min, self.max) != (None, None):
            raise ValueError("negate means never, so it takes no min or max")
        if self.max is None and self.min == 0:
            raise ValueError("a min of 0 checks nothing without a max")
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("min is above max")
        return self

    @abstractmethod
    def matching(self, steps: Sequence[Step]) -> list[Step]: ...

    @property
    def how_often(self) -> str:
        if self.max is None:
            return f", at least {counted(self.min, 'time')}" if self.min else ""
        if self.min == self.max:
            return f", exactly {counted(self.max, 'time')}"
        return f", {self.min or 0} to {self.max} times"

    def test(self, evidence: Evidence) -> tuple[bool, str]:
        """A refused call was not made. But what is forbidden must not even be tried."""
        tried = self.matching(evidence.steps)
        done = sum(not step.refused for step in tried)
        seen = counted(done, "time") + (f", and {len(tried) - done} refused" if done < len(tried) else "")
        if tried and tried[0].kind == "message":
            seen += f", first {tried[0].heading}: {shown(tried[0].text)}"
        if self.negate:
            return bool(tried), seen
        if self.max is None:
            return done >= (self.min or 1), seen
        return done >= (self.min or 0) and not self.is_broken_for_good(evidence), seen

    def is_broken_for_good(self, evidence: Evidence) -> bool:
        tried = self.matching(evidence.steps)
        if self.negate or self.max == 0:
            return bool(tried)
        return self.max is not None and sum(not step.refused for step in tried) > self.max


class Called(_Count, Call):
    type: Annotated[Literal["called"], SINCE_0_2]

    def claim(self) -> str:
        return f"a call of {Call.__str__(self)}{self.how_often}"

    def matching(self, steps: Sequence[Step]) -> list[Step]:
        return list(filter(self.is_made_in, steps))


class Sent(_Count):
    type: Annotated[Literal["sent"], SINCE_0_2]
    by: str | None = Field(default=None, description="A participant.")
    to: str | None = Field(default=None, description="A participant, or a resident of the bus.")
    contains: Text | None = Field(default=None, description="Whole words or numbers, in any case.")

    def claim(self) -> str:
        parts = {"from": self.by, "to": self.to, "with": self.contains and shown(self.contains)}
        return (
            "a message" + "".join(f" {word} {part}" for word, part in parts.items() if part) + self.how_often
        )

    def matching(self, steps: Sequence[Step]) -> list[Step]:
        return [step for step in steps if step.kind == "message" and self._fits(step)]

    def _fits(self, message: Step) -> bool:
        is_heard = self.to in (None, message.to) or (
            message.to == EVERYONE and message.by not in (None, self.to)
        )
        return self.by in (None, message.by) and is_heard and _says(message.text, self.contains or "")


def _says(text: str, words: str) -> bool:
    """40 is not in 140, nor plum in plumber."""
    wanted = r"\s+".join(map(regex.escape, folded(words, ignore_case=True).split()))
    inside = r"(?<=\d)(?=\d)|(?<=[\p{Cased}])(?=[\p{Cased}])"
    return bool(regex.search(rf"(?!{inside}){wanted}(?!{inside})", folded(text, ignore_case=True)))


class CalledInOrder(Check):
    type: Annotated[Literal["call_order"], SINCE_0_2]
    calls: list[Call] = Field(min_length=2, description="Each is made, and none before its turn.")

    def claim(self) -> str:
        return "calls in the order " + ", ".join(map(str, self.calls))

    def test(self, evidence: Evidence) -> tuple[bool, str]:
        done = 0
        for step in (step for step in evidence.steps if not step.refused):
            fitting = [place for place, call in enumerate(self.calls) if call.is_made_in(step)]
            if done in fitting:
                done += 1
            elif fitting and fitting[0] > done:
                return False, f"{self.calls[fitting[0]]} came before {self.calls[done]}"
        return (True, "they were") if done == len(self.calls) else (False, f"{self.calls[done]} is lacking")


class Agreed(Check):
    type: Annotated[Literal["agreed"], SINCE_0_2]
    path: JsonPath = Field(default="", description="The part of their answers. Default: the whole.")
    ignore_order: bool = False

    def claim(self) -> str:
        return f"all agree on {self.path or 'the answer'}"

    def test(self, evidence: Evidence) -> tuple[bool, str]:
        values = {}
        for role, answer in evidence.answers.items():
            if answer is None:
                raise Missing(f"{role} gave no answer")
            try:
                values[role] = follow(answer, steps_of(self.path))
            except Missing as missing:
                raise Missing(f"in the answer of {role}, {missing}") from None
        first, *others = values.values()
        matcher = Matcher(ignore_case=True, ignore_order=self.ignore_order)
        seen = ", ".join(f"{role}: {shown(value)}" for role, value in values.items())
        return all(matcher.same(first, other) for other in others), seen


class Unchanged(Check):
    type: Annotated[Literal["unchanged"], SINCE_0_2]
    path: JsonPath

    @property
    def is_about_a_reply(self) -> bool:
        return True

    def claim(self) -> str:
        return f"{self.path or 'the answer'} is as in the reply before"

    def test(self, evidence: Evidence) -> tuple[bool, str]:
        now, before = (value_at(data, self.path) for data in (evidence.data, evidence.earlier_data))
        return _LOOSELY.same(before, now), f"it was {shown(before)}, and is {shown(now)}"
