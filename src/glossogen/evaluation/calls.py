"""The model calls of an evaluation. They run concurrently, and each is saved with its cost.

The file that they are saved in is both a record and a cache.
"""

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
from glossogen.models.model_settings import DELIVERY, ModelSettings
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, Bill, ModelRef, RunLimits
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import REFUSALS, CallFailed, Fault
from glossogen.providers.gate import Gate
from glossogen.providers.model import FailedAttempt, Models, Watcher
from glossogen.providers.prices import missing_prices
from glossogen.providers.projection import CostEstimate, estimate_requests
from glossogen.providers.verdicts import judge_max_tokens, read_verdict, verdict_prompt
from glossogen.support.errors import InputError
from glossogen.support.storage import append_rows, read_rows

T = TypeVar("T")
V = TypeVar("V", bound=BaseModel)
Effort = Literal["low", "medium", "high"]

CALLS_FILE = "evaluation_calls.jsonl"
NEEDS_JUDGE = "needs a judge: give --model and --provider."
_FINAL = (*REFUSALS, Fault.TRANSIENT)
"""If a call fails with one of these after its retries, further calls to that model would fail too."""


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
    """The connections and limits that the evaluations of many runs share.

    `async with` closes the connections. In a dry run `planned` is a list. Nothing is sent: each request that
    is not cached is added to it, and every request fails.
    """

    models: Models
    limits: RunLimits
    on_failure: Callable[[FailedAttempt], None] = lambda attempt: None
    planned: list[tuple[ModelRef, int]] | None = None

    @classmethod
    def under(cls, limits: RunLimits, concurrency: int = 8, *, dry_run: bool = False) -> Self:
        gate = Gate(limits, default_in_flight=concurrency, outages=_FINAL)
        return cls(Models(read_environment(), gate), limits, planned=[] if dry_run else None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.models.__aexit__()

    def estimate(self) -> CostEstimate:
        return estimate_requests(self.planned or (), self.limits.prices)

    def require_prices(self, models: Iterable[ModelRef]) -> None:
        if problems := list(missing_prices(models, self.limits)):
            raise InputError(*problems)


@dataclass
class _FailureWatcher(Watcher):
    note: Callable[[FailedAttempt], None]

    def on_failure(self, attempt: FailedAttempt) -> None:
        self.note(attempt)


@dataclass
class Calls:
    """The model calls that are made about one run, cached in its folder.

    A stand-in's answers are never cached, since it has no name to tell it from another.
    """

    folder: Path
    pool: CallPool
    judge_ref: ModelRef | None = None
    reasoning_effort: Effort | None = None
    stand_in_judge: StructuredJudge | None = None
    stand_in_seats: ProbeModel | None = None
    judge_settings: ModelSettings = field(default_factory=ModelSettings)
    spend: Spend = field(default_factory=Spend)
    reused: int = 0
    _asking: dict[str, asyncio.Lock] = field(default_factory=dict)

    async def judge(
        self, instructions: str, evidence: Mapping[str, object], verdict: type[V], replica: int | None = None
    ) -> V:
        """Ask the judge for a verdict on the evidence.

        Give a `replica` number to ask the same question several times. Replicas use the model's default
        temperature, since at zero they would all be alike.
        """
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
        settings = self.judge_settings
        if self.reasoning_effort and settings.thinking is None:
            settings = settings.changed(thinking=self.reasoning_effort)
        prompt = replace(prompt, temperature=temperature, settings=settings)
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
        """Put a question to a seat's own model.

        Different seats and cutoffs never share a cached answer, even to the same prompt, since that would
        look like agreement.
        """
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
        """Return the cached answer, or call the model and save its answer together with `about`.

        `sample` is part of the cache key, to tell apart calls that are otherwise the same.
        """
        turns = [(turn.role, turn.text, turn.calls) for turn in prompt.turns]
        request = [ref, prompt.system, turns, prompt.settings.thinking, sample]
        # Empty settings stay out of the key, so that answers cached before there were settings are found.
        if others := prompt.settings.changed(thinking=None, **dict.fromkeys(DELIVERY)):
            request.append(others)
        key = sha256(to_json(request)).hexdigest()

        def note_failure(attempt: FailedAttempt) -> None:
            self._keep(attempt.bill, key=key, error=str(attempt.failure))
            self.pool.on_failure(attempt)

        async with self._asking.setdefault(key, asyncio.Lock()):
            if self.pool.planned is not None:
                if key not in self._answers:
                    self.pool.planned.append((ref, prompt.tokens))
                    self._answers[key] = None  # The same request again would be answered from the cache.
                raise CallFailed(Fault.HALTED, "This is a dry run.")
            if key in self._answers:
                self.reused += 1
            else:
                answered = await self.pool.models.get(ref).call(
                    prompt, read, self.pool.limits, _FailureWatcher(note_failure)
                )
                self._answers[key] = answered.value
                self._keep(
                    answered.bill, key=key, **about, text=answered.completion.text, answer=answered.value
                )
        return self._answers[key]

    @cached_property
    def _answers(self) -> dict[str, object]:
        return {row["key"]: row["answer"] for row in read_rows(self.folder / CALLS_FILE) if "answer" in row}

    def _keep(self, bill: Bill, **fields: object) -> None:
        self.spend.add(bill)
        append_rows(self.folder / CALLS_FILE, [fields | bill.model_dump(exclude_none=True)])


async def each_answer(asking: Iterable[Awaitable[T]]) -> list[T | None]:
    """Await all the questions, and give None for each that got no usable answer.

    It raises instead if every question failed, or if the model became unavailable. Either way it first waits
    for every call, so that what was paid for is cached.
    """
    results = await asyncio.gather(*asking, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    for error in errors:
        if len(errors) == len(results) or not isinstance(error, CallFailed) or error.fault in _FINAL:
            raise error
    return [None if isinstance(result, BaseException) else result for result in results]


def _read_text(completion: Completion) -> str:
    if completion.stop_reason == "max_tokens":
        raise CallFailed(Fault.UNUSABLE_REPLY, "the answer was cut off at agent_max_tokens")
    if not (completion.text and completion.text.strip()):
        raise CallFailed(Fault.UNUSABLE_REPLY, "the answer held no text")
    return completion.text.strip()
