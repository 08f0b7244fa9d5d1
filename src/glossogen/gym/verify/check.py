"""What every criterion that a program can check has in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from glossogen.authoring.knobs import KnobGroup
from glossogen.gym.transcript import Step
from glossogen.gym.verify.matching import steps_of


def _checked_path(path: str) -> str:
    steps_of(path)
    return path


Text = Annotated[str, Field(pattern=r"\S")]
JsonPath = Annotated[str, AfterValidator(_checked_path)]


@dataclass(frozen=True)
class Evidence:
    """A trial up to some point. `data` is the JSON in `reply`, and `earlier_data` that in the one before."""

    reply: str = ""
    data: Any = None
    earlier_data: Any = None
    state: Any = None
    steps: Sequence[Step] = ()
    answers: Mapping[str, Any] = field(default_factory=dict)
    """Each participant's, as JSON if it holds any. None if it gave none."""


class Check(KnobGroup):
    negate: bool = Field(default=False, description="Pass when the check does not hold.")

    @abstractmethod
    def claim(self) -> str: ...

    @abstractmethod
    def test(self, evidence: Evidence) -> tuple[bool, str]:
        """Whether the claim holds, and what was seen. Raises `Missing`, or `NoVerdictError`."""

    @property
    def is_about_a_reply(self) -> bool:
        return False

    def is_broken_for_good(self, evidence: Evidence) -> bool:
        """Whether nothing that the agent could still do would make it pass."""
        return False

    def __str__(self) -> str:
        return f"not: {self.claim()}" if self.negate else self.claim()
