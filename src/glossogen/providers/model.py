"""A model that can be called. Every retry in the project happens here."""

import asyncio
import random
from asyncio import sleep
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Generic, Self, TypeVar
from uuid import uuid4

from glossogen.models.conversation import CONTEXT_FULL, Completion, Prompt
from glossogen.models.values import MALFORMED_CALL, Bill, ModelRef, RunLimits
from glossogen.providers.bills import bill_of, estimated_bill, reported_bill, usage_in
from glossogen.providers.clients import client_for
from glossogen.providers.endpoints import Endpoint, find_endpoint
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.gate import AnyGate, Gate, Passage
from glossogen.providers.prices import has_price, missing_prices
from glossogen.providers.request_clock import RequestClock
from glossogen.providers.transport import as_failure, bodies_received
from glossogen.support.errors import InputError

T = TypeVar("T")

_TRIES_FOR_A_USABLE_REPLY = 3
_LONGEST_BACKOFF = 30.0


@dataclass(frozen=True)
class FailedAttempt:
    """`retry_in` is None when this was the last attempt."""

    number: int
    failure: CallFailed
    bill: Bill
    retry_in: float | None


@dataclass(frozen=True)
class Answered(Generic[T]):
    value: T
    completion: Completion
    bill: Bill
    latency: float
    queued_behind: asyncio.Future[int]
    """How many of our own requests it queued behind. Await this only once the reply is on disk."""


class Watcher:
    """Override these to record a call's attempts, or to stop it between two of them by raising."""

    def before_attempt(self) -> None:
        """The gate has let the request through, or refused it."""

    def on_failure(self, attempt: FailedAttempt) -> None:
        pass

    async def back_off(self, seconds: float) -> None:
        await sleep(seconds)


@dataclass
class _Attempt:
    bill: Bill
    passage: Passage
    queued_behind: asyncio.Future[int] = field(init=False)


class Model:
    def __init__(self, endpoint: Endpoint, gate: AnyGate, clock: RequestClock) -> None:
        self.ref = endpoint.ref
        self._endpoint = endpoint
        self._client = client_for(endpoint)
        self._gate = gate
        self._clock = clock
        self.on_trial = asyncio.Lock()
        self.judges_with: set[str] = set()
        """The settings, as JSON, with which it has passed a trial as a judge."""

    async def call(
        self, prompt: Prompt, read: Callable[[Completion], T], limits: RunLimits, watcher: Watcher
    ) -> Answered[T]:
        """Ask until `read` accepts a completion; it turns one down by raising `CallFailed`.

        Raises `CallFailed`, worded for the user, once trying again is of no use or the gate refuses.
        """
        failures: Counter[Fault] = Counter()
        time_lost = 0.0
        while True:
            # Every clock starts after the wait for a turn, which is ours and not the model's.
            async with self._turn(watcher) as attempt:
                started = monotonic()
                try:
                    completion, latency = await self._try(attempt, prompt, limits)
                    value = read(completion)
                    break
                except asyncio.CancelledError:
                    attempt.bill = estimated_bill(self.ref, prompt.tokens, None, limits.prices)
                    cancelled = CallFailed(Fault.CANCELLED, "the request was cancelled, and may be charged")
                    watcher.on_failure(FailedAttempt(failures.total() + 1, cancelled, attempt.bill, None))
                    raise
                except CallFailed as raw:
                    said = self._endpoint.redact(str(raw), prompt.settings)
                    failure = CallFailed(raw.fault, said, raw.retry_after, lasting=raw.lasting)
                    attempt.passage.throttled = raw.throttled
                failures[failure.fault] += 1
                time_lost += monotonic() - started
                delay = _delay(failure, failures[failure.fault], limits.patience - time_lost)
                watcher.on_failure(FailedAttempt(failures.total(), failure, attempt.bill, delay))
                if delay is None:
                    reason = f"{self._explain(failure, prompt, limits)} ({failure})"
                    attempt.passage.fault, attempt.passage.reason = failure.fault, reason
                    raise CallFailed(failure.fault, reason, lasting=failure.lasting)
            if failure.fault is Fault.STALE_THINKING:  # Try again without the earlier thinking blocks.
                prompt = replace(
                    prompt, turns=[replace(turn, precedes_an_edit=True) for turn in prompt.turns]
                )
            await watcher.back_off(delay)
            time_lost += delay
        return Answered(value, completion, attempt.bill, latency, attempt.queued_behind)

    async def close(self) -> None:
        await self._client.close()

    @asynccontextmanager
    async def _turn(self, watcher: Watcher) -> AsyncIterator[_Attempt]:
        ticket = uuid4().hex
        attempt = _Attempt(Bill(model=self.ref.model, provider=self.ref.provider), Passage())
        try:
            admission = await self._gate.enter(ticket, self.ref)
            watcher.before_attempt()
            if admission.fault:
                raise CallFailed(admission.fault, admission.reason)
            yield attempt
        finally:
            attempt.passage.cost = attempt.bill.best_known_cost or 0.0
            attempt.passage.tokens = attempt.bill.best_known_usage.total
            attempt.queued_behind = self._gate.leave(ticket, attempt.passage)

    async def _try(self, attempt: _Attempt, prompt: Prompt, limits: RunLimits) -> tuple[Completion, float]:
        """The reply and its latency. Whether it returns or raises `CallFailed`, `attempt` has its bill."""
        seconds_allowed = prompt.settings.timeout or limits.request_timeout
        timeout = asyncio.timeout(seconds_allowed)
        with self._clock.stopwatch() as seconds, bodies_received() as bodies:
            try:
                async with timeout:
                    completion = await self._client.complete(prompt)
                latency = seconds()
                attempt.bill = bill_of(self.ref, prompt, completion, limits.prices)
            except InputError:
                raise
            except Exception as error:
                failure, latency = as_failure(error), seconds()
                if timeout.expired() or failure.fault is Fault.MALFORMED_CALL:
                    attempt.bill = estimated_bill(self.ref, prompt.tokens, None, limits.prices)
                elif bodies and (usage := usage_in(bodies[-1])):
                    attempt.bill = reported_bill(self.ref, usage, limits.prices)
                    if failure.fault is Fault.TRANSIENT:  # It is no outage, and each try costs money.
                        failure = CallFailed(Fault.UNUSABLE_REPLY, f"the answer could not be read: {failure}")
                if timeout.expired():
                    name = "the setting timeout" if prompt.settings.timeout else "--request-timeout"
                    failure = CallFailed(Fault.TRANSIENT, f"no answer within {name}, {seconds_allowed:g} s")
                if failure.fault is not Fault.MALFORMED_CALL:
                    raise failure from error
                completion = Completion(None, None, (), (), MALFORMED_CALL, None)  # It is the model's slip.
        attempt.passage.answered = True
        if completion.stop_reason == "content_filter":
            refusal = completion.reported.refusal
            lasting = bool(refusal) and self.ref.provider == "anthropic"
            raise CallFailed(Fault.CONTENT_FILTER, refusal or "the reply was withheld", lasting=lasting)
        if completion.stop_reason == CONTEXT_FULL:
            raise CallFailed(Fault.CONTEXT_LENGTH, "the reply ran into the end of the context window")
        if self._endpoint.provider.is_own_server:
            attempt.passage.seconds = latency
            attempt.passage.output_tokens = attempt.bill.best_known_usage.output_tokens
        return completion, latency

    def _explain(self, failure: CallFailed, prompt: Prompt, limits: RunLimits) -> str:
        ref, tries = self.ref, _TRIES_FOR_A_USABLE_REPLY
        if failure.lasting:
            return f"{ref} refuses this conversation, and would again."
        return {
            Fault.TRANSIENT: f"{ref} will not answer within --patience, {limits.patience:g} s.",
            Fault.QUOTA: f"The quota or credit for {ref} is used up.",
            Fault.CREDENTIALS: f"{ref} refused the key. Check {self._endpoint.key_variable}.",
            Fault.UNKNOWN_MODEL: f"{ref.provider} has no model {ref.model!r}. "
            f"Check the name, and {self._endpoint.provider.url_variable} if it is set.",
            Fault.CONTEXT_LENGTH: f"The prompt is too long for {ref}.",
            Fault.CONTENT_FILTER: f"The content filter of {ref} refused {tries} times running.",
            Fault.REPLY_LIMIT: f"{ref} cannot write {prompt.reply_limit:,} tokens in one reply. "
            f"Lower {reply_limit_name(prompt)}.",
            Fault.STALE_THINKING: f"{ref} rejected its own earlier thinking.",
            Fault.REJECTED: f"{ref} rejected the request.",
            Fault.UNUSABLE_REPLY: f"{ref} gave nothing usable in {tries} tries.",
        }[failure.fault]


def reply_limit_name(prompt: Prompt) -> str:
    """The setting that gave the prompt its limit. Only a seat's prompt has tools."""
    if prompt.settings.max_tokens:
        return "max_tokens in its model settings"
    return "agent_max_tokens" if prompt.tools else "LLM_MAX_TOKENS"


def _delay(failure: CallFailed, count: int, patience_left: float) -> float | None:
    if failure.lasting:
        return None
    if failure.fault is Fault.STALE_THINKING:
        return 0.0 if count == 1 else None
    if failure.fault in (Fault.CONTENT_FILTER, Fault.UNUSABLE_REPLY):
        return 0.0 if count < _TRIES_FOR_A_USABLE_REPLY else None
    if failure.fault is not Fault.TRANSIENT or patience_left <= (failure.retry_after or 0.0):
        return None
    backoff = min(2.0 ** min(count - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1.0)
    return min(max(backoff, failure.retry_after or 0.0), patience_left)


class Models:
    """Models by reference, sharing their connections and one gate. Use it with `async with`."""

    def __init__(
        self, environment: Mapping[str, str], gate: AnyGate | None = None, limits: RunLimits | None = None
    ) -> None:
        self.environment = environment
        self.limits = limits or RunLimits()
        """The limits for calls made outside a run. If no `gate` was given, a new one enforces their caps."""
        self.gate = gate or Gate(self.limits)
        self._clock = RequestClock()
        self._models: dict[ModelRef, Model] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for model in self._models.values():
            await model.close()

    def get(self, ref: ModelRef) -> Model:
        if ref not in self._models:
            if problems := list(missing_prices([ref], self.limits)):
                raise InputError(*problems)
            self._models[ref] = Model(find_endpoint(ref, self.environment), self.gate, self._clock)
        return self._models[ref]

    def preload(self, refs: Iterable[ModelRef]) -> None:
        """Import the models' libraries and prices now, which takes seconds, and not in mid-round."""
        for ref in refs:
            self.get(ref)
            has_price(ref, {})
