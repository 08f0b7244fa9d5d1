"""A model that can be called. Every retry in the project happens here."""

import asyncio
import random
from asyncio import sleep
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, Self, TypeVar
from uuid import uuid4

from glossogen.models.conversation import ChatTurn, Completion, Prompt
from glossogen.models.values import Estimate, ModelRef, RunLimits, Usage
from glossogen.providers.clients import client_for
from glossogen.providers.endpoints import URL_VARIABLES, Endpoint, find_endpoint
from glossogen.providers.failures import OUTAGES, CallFailed, Fault
from glossogen.providers.gate import Gate, Halted, OpenGate, Passage
from glossogen.providers.prices import cost_of
from glossogen.providers.transport import as_failure
from glossogen.support.text import count_tokens

T = TypeVar("T")

TRIES_FOR_A_USABLE_REPLY = 3
_LONGEST_BACKOFF = 30.0


@dataclass(frozen=True)
class FailedAttempt:
    """`bill` holds the fields of a `Billed` event. `retry_in` is None when this was the last attempt."""

    number: int
    failure: CallFailed
    bill: dict[str, Any]
    retry_in: float | None


@dataclass(frozen=True)
class Answered(Generic[T]):
    value: T
    completion: Completion
    bill: dict[str, Any]
    latency: float


class Watcher:
    """Override these to record failures, or to stop a call between attempts by raising."""

    def before_attempt(self) -> None:
        pass

    def on_failure(self, attempt: FailedAttempt) -> None:
        pass

    async def back_off(self, seconds: float) -> None:
        await sleep(seconds)


class Model:
    def __init__(self, endpoint: Endpoint, gate: Gate) -> None:
        self.ref = endpoint.ref
        self._endpoint = endpoint
        self._client = client_for(endpoint)
        self._gate = gate

    async def call(
        self, prompt: Prompt, read: Callable[[Completion], T], limits: RunLimits, watcher: Watcher
    ) -> Answered[T]:
        """Ask until `read` accepts a completion; it turns one down by raising `CallFailed`.

        Raises `CallFailed`, worded for the user, once trying again is of no use.
        """
        failures: Counter[Fault] = Counter()
        time_lost = 0.0
        while True:
            # Every clock starts after the wait for a turn, which is ours and not the model's.
            async with self._turn(watcher) as passage:
                started = monotonic()
                bill: dict[str, Any] = {"model": self.ref.model, "provider": self.ref.provider}
                try:
                    completion = await self._attempt(prompt, limits.request_timeout)
                    latency = monotonic() - started
                    bill |= self._charges(prompt, completion, limits)
                    passage.answered, passage.cost = True, _counted_cost(bill)
                    if completion.stop_reason == "content_filter":
                        raise CallFailed(Fault.CONTENT_FILTER, "the reply was withheld")
                    return Answered(read(completion), completion, bill, latency)
                except CallFailed as raw:
                    failure = CallFailed(raw.fault, self._endpoint.redact(str(raw)), raw.retry_after)
                    passage.throttled = raw.throttled
                passage.outage = self._explain(failure.fault, limits) if failure.fault in OUTAGES else None
            failures[failure.fault] += 1
            time_lost += monotonic() - started
            delay = _delay(failure, failures[failure.fault], limits.patience - time_lost)
            watcher.on_failure(FailedAttempt(failures.total(), failure, bill, delay))
            if delay is None:
                raise CallFailed(failure.fault, f"{self._explain(failure.fault, limits)} ({failure})")
            await watcher.back_off(delay)
            time_lost += delay

    async def close(self) -> None:
        await self._client.close()

    @asynccontextmanager
    async def _turn(self, watcher: Watcher) -> AsyncIterator[Passage]:
        ticket, passage = uuid4().hex, Passage()
        try:
            refusal = await self._gate.enter(ticket, self.ref)
            watcher.before_attempt()
            if refusal:
                raise Halted(refusal)
            yield passage
        finally:
            self._gate.leave(ticket, passage)

    async def _attempt(self, prompt: Prompt, timeout: float) -> Completion:
        try:
            async with asyncio.timeout(timeout) as limit:
                return await self._client.complete(prompt)
        except Exception as error:
            if limit.expired():
                raise CallFailed(
                    Fault.TRANSIENT, f"no answer within --request-timeout, {timeout:g} s"
                ) from error
            raise as_failure(error) from error

    def _charges(self, prompt: Prompt, completion: Completion, limits: RunLimits) -> dict[str, Any]:
        if completion.usage:
            return {"usage": completion.usage, "cost_usd": cost_of(self.ref, completion.usage, limits.prices)}
        written = ChatTurn("model", completion.text or "", completion.calls).tokens
        usage = Usage(
            input_tokens=prompt.tokens, output_tokens=written + count_tokens(completion.thinking or "")
        )
        return {"estimate": Estimate(usage=usage, cost_usd=cost_of(self.ref, usage, limits.prices))}

    def _explain(self, fault: Fault, limits: RunLimits) -> str:
        ref, tries = self.ref, TRIES_FOR_A_USABLE_REPLY
        return {
            Fault.TRANSIENT: f"{ref} will not answer within --patience, {limits.patience:g} s.",
            Fault.QUOTA: f"The quota or credit for {ref} is used up.",
            Fault.CREDENTIALS: f"{ref} refused the key. Check {self._endpoint.key_variable}.",
            Fault.UNKNOWN_MODEL: f"{ref.provider} has no model {ref.model!r}. "
            f"Check the name, and {URL_VARIABLES[ref.provider]} if it is set.",
            Fault.CONTEXT_LENGTH: f"The prompt is too long for {ref}.",
            Fault.CONTENT_FILTER: f"The content filter of {ref} refused {tries} times running.",
            Fault.REJECTED: f"{ref} rejected the request.",
            Fault.UNUSABLE_REPLY: f"{ref} gave nothing usable in {tries} tries.",
        }[fault]


def _counted_cost(bill: dict[str, Any]) -> float:
    cost: float | None = bill["estimate"].cost_usd if "estimate" in bill else bill["cost_usd"]
    return cost or 0.0


def _delay(failure: CallFailed, count: int, patience_left: float) -> float | None:
    if failure.fault in (Fault.CONTENT_FILTER, Fault.UNUSABLE_REPLY):
        return 0.0 if count < TRIES_FOR_A_USABLE_REPLY else None
    if failure.fault is not Fault.TRANSIENT or patience_left <= (failure.retry_after or 0.0):
        return None
    backoff = min(2.0 ** min(count - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1.0)
    return min(max(backoff, failure.retry_after or 0.0), patience_left)


class Models:
    """Models by reference, sharing their connections. Use it with `async with`."""

    def __init__(self, environment: Mapping[str, str], gate: Gate | None = None) -> None:
        self.environment = environment
        self._gate = gate or OpenGate()
        self._models: dict[ModelRef, Model] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for model in self._models.values():
            await model.close()

    def get(self, ref: ModelRef) -> Model:
        if ref not in self._models:
            self._models[ref] = Model(find_endpoint(ref, self.environment), self._gate)
        return self._models[ref]
