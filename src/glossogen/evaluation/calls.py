"""The model calls of an evaluation: concurrent, costed, and kept in a file that is both audit and cache."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from glossogen.evaluation.metric import Unavailable
from glossogen.models.conversation import Completion, Prompt
from glossogen.models.event import Billed
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, ModelRef, RunLimits
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Answered, FailedAttempt, Models, Watcher
from glossogen.providers.verdicts import judge_max_tokens, read_verdict, verdict_prompt
from glossogen.support.storage import append_rows, read_rows

T = TypeVar("T")
V = TypeVar("V", bound=BaseModel)
Effort = Literal["low", "medium", "high"]

CALLS_FILE = "evaluation_calls.jsonl"
NEEDS_JUDGE = "needs a judge: give --model and --provider."
OUTAGES = (Fault.TRANSIENT, Fault.QUOTA, Fault.CREDENTIALS, Fault.UNKNOWN_MODEL)
"""Faults of the server or the account: once one is final, no other call to that model would fare better."""


class JudgeMessage(NamedTuple):
    role: str
    content: str


class StructuredJudge(Protocol):
    """Stands in for the judge's model."""

    async def generate_structured(
        self, system_prompt: str, messages: list[JudgeMessage], output_schema: type[V], sampling: Any = None
    ) -> V: ...


ProbeModel = Callable[[ModelRef, Prompt], Awaitable[str]]
"""Stands in for the seats' own models. The question is the prompt's last turn."""


@dataclass
class CallPool:
    """The connections, and the limit on calls in flight, that many runs share. Use it with `async with`."""

    limits: RunLimits = field(default_factory=RunLimits)
    concurrency: int = 8
    on_failure: Callable[[FailedAttempt], None] = lambda attempt: None

    def __post_init__(self) -> None:
        self.models = Models(read_environment())
        self._slots = asyncio.Semaphore(self.concurrency)
        self._outages: dict[ModelRef, CallFailed] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.models.__aexit__()

    async def call(
        self, ref: ModelRef, prompt: Prompt, read: Callable[[Completion], T], watcher: Watcher
    ) -> Answered[T]:
        model = self.models.get(ref)
        async with self._slots:
            if ref in self._outages:
                raise self._outages[ref]
            try:
                return await model.call(prompt, read, self.limits, watcher)
            except CallFailed as failure:
                if failure.fault in OUTAGES:
                    self._outages.setdefault(ref, failure)
                raise


@dataclass
class _FailureWatcher(Watcher):
    note: Callable[[FailedAttempt], None]

    def on_failure(self, attempt: FailedAttempt) -> None:
        self.note(attempt)


@dataclass
class Calls:
    """The calls made about one folder. A stand-in is never cached, since nothing tells one from another."""

    folder: Path
    pool: CallPool
    judge_ref: ModelRef | None = None
    reasoning_effort: Effort | None = None
    stand_in_judge: StructuredJudge | None = None
    stand_in_seats: ProbeModel | None = None
    spend: Spend = field(default_factory=Spend)
    reused: int = 0
    _asking: dict[str, asyncio.Lock] = field(default_factory=dict)

    async def judge(
        self, instructions: str, evidence: Mapping[str, object], verdict: type[V], replica: int | None = None
    ) -> V:
        """A replica is sampled at the model's own temperature: at zero, they would all be alike."""
        max_tokens = judge_max_tokens(self.pool.models.environment)
        prompt = verdict_prompt(instructions, evidence, verdict, max_tokens)
        if self.stand_in_judge:
            messages = [JudgeMessage(turn.role, turn.text) for turn in prompt.turns]
            return await self.stand_in_judge.generate_structured(
                system_prompt=prompt.system, messages=messages, output_schema=verdict
            )
        if self.judge_ref is None:
            raise Unavailable(NEEDS_JUDGE)
        temperature = prompt.temperature if replica is None else None
        prompt = replace(prompt, temperature=temperature, reasoning_effort=self.reasoning_effort)
        about = {"kind": "judge", "instructions": instructions, "evidence": evidence, "replica": replica}
        answer = await self._ask(
            self.judge_ref, prompt, partial(read_verdict, verdict), about, sample=replica
        )
        return verdict.model_validate(answer)

    def can_probe(self, player: ModelRef) -> bool:
        return player.is_model or (self.stand_in_seats is not None and player.provider != BUILTIN)

    async def probe(
        self, player: ModelRef, agent_id: str, prompt: Prompt, cutoff: int | None, replica: int
    ) -> str:
        """Two seats or cutoffs never share an answer, even to one prompt: it would pass for agreement."""
        if self.stand_in_seats:
            return await self.stand_in_seats(player, prompt)
        about = {"kind": "probe", "agent_id": agent_id, "question": prompt.turns[-1].text, "replica": replica}
        return str(await self._ask(player, prompt, _read_text, about, sample=(agent_id, cutoff, replica)))

    async def _ask(
        self,
        ref: ModelRef,
        prompt: Prompt,
        read: Callable[[Completion], object],
        about: dict[str, Any],
        sample: object,
    ) -> object:
        """`about` is kept for audit. `sample` tells apart calls that are otherwise the same."""
        turns = [(turn.role, turn.text, turn.calls) for turn in prompt.turns]
        request = [ref, prompt.system, turns, prompt.reasoning_effort, sample]
        key = sha256(to_json(request)).hexdigest()

        def note_failure(attempt: FailedAttempt) -> None:
            self._keep(attempt.bill, key=key, error=str(attempt.failure))
            self.pool.on_failure(attempt)

        async with self._asking.setdefault(key, asyncio.Lock()):
            if key in self._answers:
                self.reused += 1
            else:
                answered = await self.pool.call(ref, prompt, read, _FailureWatcher(note_failure))
                self._answers[key] = answered.value
                self._keep(
                    answered.bill, key=key, **about, text=answered.completion.text, answer=answered.value
                )
        return self._answers[key]

    @cached_property
    def _answers(self) -> dict[str, object]:
        return {row["key"]: row["answer"] for row in read_rows(self.folder / CALLS_FILE) if "answer" in row}

    def _keep(self, bill: dict[str, Any], **fields: object) -> None:
        self.spend.add(Billed(event_type="evaluation_call", **bill))
        append_rows(self.folder / CALLS_FILE, [fields | bill])


async def each_answer(asking: Iterable[Awaitable[T]]) -> list[T | None]:
    """None for each question that got no usable answer. It raises if all did, or if the model was out.

    Either way it first waits for every call, so that what was paid for is cached.
    """
    results = await asyncio.gather(*asking, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    for error in errors:
        if len(errors) == len(results) or not isinstance(error, CallFailed) or error.fault in OUTAGES:
            raise error
    return [None if isinstance(result, BaseException) else result for result in results]


def _read_text(completion: Completion) -> str:
    if completion.stop_reason == "max_tokens":
        raise CallFailed(Fault.UNUSABLE_REPLY, "the answer was cut off at agent_max_tokens")
    if not (completion.text and completion.text.strip()):
        raise CallFailed(Fault.UNUSABLE_REPLY, "the answer held no text")
    return completion.text.strip()
