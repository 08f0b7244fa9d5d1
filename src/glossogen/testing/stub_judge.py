"""A judge whose answers a test chooses."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from glossogen.evaluation.calls import JudgeMessage

V = TypeVar("V", bound=BaseModel)

JudgeResponse = BaseModel | Mapping[str, Any] | Exception


class ScriptExhausted(AssertionError):
    """The judge or a probed seat was asked more questions than the test supplied answers for."""


@dataclass(frozen=True)
class RecordedCall:
    """One question that a `StubLLMProvider` was asked."""

    system_prompt: str
    messages: Sequence[JudgeMessage]
    output_schema: type[BaseModel]


@dataclass
class StubLLMProvider:
    """A judge that gives its `responses` in order, and records each question in `calls`.

    A response that is an exception is raised.
    """

    responses: deque[JudgeResponse] = field(default_factory=deque)
    calls: list[RecordedCall] = field(default_factory=list)

    def queue(self, *, response: JudgeResponse) -> None:
        self.responses.append(response)

    async def generate_structured(
        self, system_prompt: str, messages: list[JudgeMessage], output_schema: type[V], sampling: Any = None
    ) -> V:
        self.calls.append(RecordedCall(system_prompt, messages, output_schema))
        if not self.responses:
            raise ScriptExhausted(
                f"the judge has no response left for call {len(self.calls)}, a {output_schema.__name__}"
            )
        response = self.responses.popleft()
        if isinstance(response, Exception):
            raise response
        return output_schema.model_validate(
            response.model_dump() if isinstance(response, BaseModel) else response
        )
