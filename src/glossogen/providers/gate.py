"""The gate that every paid request passes. It keeps caps, limits on requests in flight, and outages."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.crowding import Crowding
from glossogen.providers.failures import OUTAGES, Fault

UNLIMITED = sys.maxsize


@dataclass(frozen=True)
class Admission:
    """The gate's answer to one request. With a `fault`, the request must not be sent, for that `reason`."""

    fault: Fault | None = None
    reason: str = ""


@dataclass
class Passage:
    """How a request went. `fault` and `reason` are set when its call has given up."""

    answered: bool = False
    throttled: bool = False
    cost: float = 0.0
    tokens: int = 0
    seconds: float | None = None
    """How long the reply took, if its server is one that queues requests."""
    output_tokens: int = 0
    fault: Fault | None = None
    reason: str = ""


class AnyGate(Protocol):
    """A `Gate`, or a worker's proxy for one in another process."""

    @property
    def cap_reached(self) -> str | None: ...

    async def enter(self, ticket: str, ref: ModelRef) -> Admission: ...

    def leave(self, ticket: str, passage: Passage) -> asyncio.Future[int]:
        """Call it after every `enter`, even a cancelled one. It never waits, so a reply is logged at once.

        The result counts our own other requests, if they seem to have slowed this one at its server.
        """


@dataclass
class _Lane:
    """As in TCP, the limit halves on congestion and climbs back by one for each full window."""

    ceiling: int
    limit: float
    is_held: bool = False
    in_flight: set[str] = field(default_factory=set)
    sent_before_halving: set[str] = field(default_factory=set)
    waiting: dict[str, asyncio.Event] = field(default_factory=dict)

    def admit(self) -> None:
        while self.waiting and not self.is_held and len(self.in_flight) < int(self.limit):
            ticket = next(iter(self.waiting))
            self.in_flight.add(ticket)
            self.waiting.pop(ticket).set()

    def release(self, ticket: str, passage: Passage) -> None:
        if passage.throttled and ticket not in self.sent_before_halving:
            self.limit = max(min(self.limit, len(self.in_flight)) / 2, 1)
            self.sent_before_halving = set(self.in_flight)
        elif passage.answered:
            self.limit = min(self.limit + 1 / self.limit, self.ceiling)
        self.in_flight.discard(ticket)
        if turn := self.waiting.pop(ticket, None):
            turn.set()
        self.admit()


class Gate:
    """Requests in flight at a cap are finished, so a cap is passed by at most their cost.

    `spent` is what the caps of `limits` count already. Each server gets the `in_flight` of its provider, or
    else `default_in_flight`. After a call gives up on one of `outages`, no more are sent to that model.
    """

    def __init__(
        self,
        limits: RunLimits | None = None,
        spent: Collection[Spend] = (),
        *,
        in_flight: Mapping[str, int] | None = None,
        default_in_flight: int = UNLIMITED,
        outages: Collection[Fault] = OUTAGES,
    ) -> None:
        self._limits = limits = limits or RunLimits()
        self.cost = sum(each.counted_cost(limits.prices) for each in spent)
        self.tokens = sum(each.counted_tokens for each in spent)
        self.closed_because: str | None = None
        self.tickets: dict[str, ModelRef] = {}
        self._in_flight = in_flight or {}
        self._default_in_flight = default_in_flight
        self._outage_faults = outages
        self._lanes: dict[tuple[str, str], _Lane] = {}
        self._outages: dict[ModelRef, Admission] = {}
        self._crowding: defaultdict[ModelRef, Crowding] = defaultdict(Crowding)
        self._drained: asyncio.Future[None] | None = None

    @property
    def cap_reached(self) -> str | None:
        """A message that says which cap has been reached, or None."""
        max_cost, max_tokens = self._limits.max_cost, self._limits.max_tokens
        if max_cost is not None and self.cost >= max_cost:
            return f"${self.cost:.4f} is spent, reaching --max-cost {max_cost:g}. Raise it to go on."
        if max_tokens is not None and self.tokens >= max_tokens:
            return f"{self.tokens:,} tokens are used, reaching --max-tokens {max_tokens}. Raise it to go on."
        return None

    def refusal(self, ref: ModelRef) -> Admission | None:
        if reason := self.cap_reached:
            return Admission(fault=Fault.CAP, reason=reason)
        if self.closed_because:
            return Admission(fault=Fault.HALTED, reason=self.closed_because)
        return self._outages.get(ref)

    async def enter(self, ticket: str, ref: ModelRef) -> Admission:
        """Wait for a turn."""
        self.tickets[ticket], lane = ref, self._lane(ref)
        turn = lane.waiting[ticket] = asyncio.Event()
        lane.admit()
        await turn.wait()
        refusal = self.refusal(ref)
        if not refusal and ticket in lane.in_flight:
            self._crowding[ref].sent(ticket, others=len(lane.in_flight) - 1)
        return refusal or Admission()

    def leave(self, ticket: str, passage: Passage) -> asyncio.Future[int]:
        others = 0
        self.cost += passage.cost
        self.tokens += passage.tokens
        if ref := self.tickets.pop(ticket, None):
            if passage.fault in self._outage_faults:
                self._outages.setdefault(ref, Admission(fault=passage.fault, reason=passage.reason))
            self._lane(ref).release(ticket, passage)
            others = self._crowding[ref].ended(ticket, passage.seconds, passage.output_tokens)
            self._note_if_drained()
        queued_behind: asyncio.Future[int] = asyncio.Future()
        queued_behind.set_result(others)
        return queued_behind

    def drain(self) -> asyncio.Future[None]:
        """Keep every further request waiting. The result is ready once those in flight have ended."""
        drained = self._drained = asyncio.Future()
        for lane in self._lanes.values():
            lane.is_held = True
        self._note_if_drained()
        return drained

    def _note_if_drained(self) -> None:
        if not self._drained or self._drained.done():
            return
        if not any(lane.in_flight for lane in self._lanes.values()):
            self._drained.set_result(None)

    def _lane(self, ref: ModelRef) -> _Lane:
        if (server := server_of(ref)) not in self._lanes:
            ceiling = self._in_flight.get(ref.provider, self._default_in_flight)
            self._lanes[server] = _Lane(ceiling, ceiling, is_held=bool(self._drained))
        return self._lanes[server]


def server_of(ref: ModelRef) -> tuple[str, str]:
    """Each self-hosted model has an address of its own."""
    return ref.provider, ref.model if ref.provider == "self-hosted" else ""
