"""What many runs share: each provider's limit on requests in flight, and one cap on their cost."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from glossogen.models.values import ModelRef
from glossogen.support.errors import NoVerdictError

DEFAULT_IN_FLIGHT = 16


class Halted(NoVerdictError):
    """A gate lets no more requests through to a model."""


@dataclass
class Passage:
    """How a request went. `outage` words a fault that every other request to that model would meet."""

    answered: bool = False
    throttled: bool = False
    cost: float = 0.0
    outage: str | None = None


class Gate(Protocol):
    async def enter(self, ticket: str, ref: ModelRef) -> str | None:
        """Wait for a turn. Returns the reason if the request must not be sent."""

    def leave(self, ticket: str, passage: Passage) -> None:
        """Follows every `enter`, even a cancelled one. It cannot wait: a paid reply is not yet logged."""


class OpenGate:
    async def enter(self, ticket: str, ref: ModelRef) -> str | None:
        return None

    def leave(self, ticket: str, passage: Passage) -> None:
        pass


@dataclass
class _Lane:
    """As in TCP, the limit halves on congestion and climbs back by one for each full window."""

    ceiling: int
    limit: float
    in_flight: set[str] = field(default_factory=set)
    sent_before_halving: set[str] = field(default_factory=set)
    waiting: dict[str, asyncio.Event] = field(default_factory=dict)

    def admit(self) -> None:
        while self.waiting and len(self.in_flight) < int(self.limit):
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


class Traffic:
    """A gate. Requests in flight when `max_cost` is reached are finished, so it is passed by their cost."""

    def __init__(self, limits: Mapping[str, int], max_cost: float | None = None, spent: float = 0.0) -> None:
        self.spent = spent
        self.closed_because: str | None = None
        self.tickets: dict[str, ModelRef] = {}
        self._limits = limits
        self._max_cost = max_cost
        self._lanes: dict[tuple[str, str], _Lane] = {}
        self._outages: dict[ModelRef, str] = {}

    def refusal(self, ref: ModelRef) -> str | None:
        if self._max_cost is not None and self.spent >= self._max_cost:
            return f"The sweep has reached --max-cost {self._max_cost:g}. Raise it to go on."
        return self.closed_because or self._outages.get(ref)

    async def enter(self, ticket: str, ref: ModelRef) -> str | None:
        self.tickets[ticket], lane = ref, self._lane(ref)
        turn = lane.waiting[ticket] = asyncio.Event()
        lane.admit()
        await turn.wait()
        return self.refusal(ref)

    def leave(self, ticket: str, passage: Passage) -> None:
        self.spent += passage.cost
        if ref := self.tickets.pop(ticket, None):
            if passage.outage:
                self._outages.setdefault(ref, passage.outage)
            self._lane(ref).release(ticket, passage)

    def _lane(self, ref: ModelRef) -> _Lane:
        ceiling = self._limits.get(ref.provider, DEFAULT_IN_FLIGHT)
        return self._lanes.setdefault(server_of(ref), _Lane(ceiling, ceiling))


def server_of(ref: ModelRef) -> tuple[str, str]:
    """Each self-hosted model has an address of its own."""
    return ref.provider, ref.model if ref.provider == "self-hosted" else ""
