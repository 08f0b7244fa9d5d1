"""What was said and done in a trial, step by step. Every verdict is derived from this."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Literal

from glossogen.gym.verify.matching import as_text
from glossogen.gym.verify.text import without_reasoning
from glossogen.models.event_base import Record

EVERYONE = "all"
SUBMIT = "submit_answer"


class Step(Record):
    """A `prompt` is ours, and a `reply` the agent's. `turn` is 0 for the task, then that of each follow-up.

    A `call` has its result as `text`. A `message` went to another participant or resident, and an `answer` is
    what a participant submitted. `cut` says why the trial ended early. `by` is a role, if there are several.
    """

    kind: Literal["prompt", "reply", "call", "message", "answer", "cut"]
    text: str
    turn: int = 0
    by: str | None = None
    to: str | None = None
    reasoning: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] = {}
    refused: bool = False

    @property
    def heading(self) -> str:
        who = self.by or "The agent"
        return {
            "prompt": f"To {self.to or 'the agent'}",
            "reply": f"{who} {'notes' if self.by else 'replies'}",
            "call": f"{who} calls {self.tool} {as_text(self.arguments)}{', refused' if self.refused else ''}",
            "message": f"{who} to {self.to}",
            "answer": f"{who} answers",
            "cut": "Cut short",
        }[self.kind]


Mail = Callable[[], Awaitable[Sequence[Step]]]
"""Gives the messages that an agent has sent on its bus since it was last asked."""


def one_exchange(task: str, reply: str) -> list[Step]:
    return [Step(kind="prompt", text=task), Step(kind="reply", text=reply)]


def reply_in(steps: Iterable[Step], turn: int) -> str:
    """All that the agent wrote in that turn, before its calls and after them, less its reasoning."""
    texts = (without_reasoning(step.text) for step in steps if (step.kind, step.turn) == ("reply", turn))
    return "\n\n".join(filter(None, texts))


def story_of(steps: Sequence[Step]) -> str:
    """For a judge, who is shown no reasoning. A lone task needs no heading."""
    if len(steps) == 1:
        return steps[0].text
    texts = (without_reasoning(step.text) if step.kind == "reply" else step.text for step in steps)
    return "\n\n".join(f"[{step.heading}]\n{text}" for step, text in zip(steps, texts, strict=True) if text)
