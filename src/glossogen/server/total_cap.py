"""One cap over all that a server starts. Its runs play in processes of their own, so the count is a file."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from glossogen.models.values import ModelRef
from glossogen.providers.failures import Fault
from glossogen.providers.gate import Admission, AnyGate, Passage


@dataclass
class TotalCap:
    """Every process appends the cost of each of its requests to `ledger`, one a line."""

    max_cost: float
    ledger: Path
    _counted: tuple[int, float] = (0, 0.0)
    """How many bytes of the ledger have been read, and their sum."""

    def charge(self, cost: float) -> None:
        self.ledger.parent.mkdir(parents=True, exist_ok=True)
        with self.ledger.open("a", encoding="ascii") as file:
            file.write(f"{cost!r}\n")

    @property
    def spent(self) -> float:
        position, total = self._counted
        if self.ledger.exists():
            with self.ledger.open("rb") as file:
                file.seek(position)
                lines = file.read().split(b"\n")[:-1]
            total += sum(map(float, lines))
            self._counted = position + sum(len(line) + 1 for line in lines), total
        return total

    @property
    def reached(self) -> str | None:
        if (spent := self.spent) < self.max_cost:
            return None
        return (
            f"${spent:.4f} is spent in all, reaching this server's cap of ${self.max_cost:g}. "
            "Start the server again with a new --max-total-cost to go on."
        )


@dataclass(frozen=True)
class _GateUnderTotal:
    own: AnyGate
    total: TotalCap

    @property
    def cap_reached(self) -> str | None:
        return self.own.cap_reached or self.total.reached

    async def enter(self, ticket: str, ref: ModelRef) -> Admission:
        admission = await self.own.enter(ticket, ref)
        if not admission.fault and (reason := self.total.reached):
            return Admission(fault=Fault.CAP, reason=reason)
        return admission

    def leave(self, ticket: str, passage: Passage) -> asyncio.Future[int]:
        queued_behind = self.own.leave(ticket, passage)
        if passage.cost:
            self.total.charge(passage.cost)
        return queued_behind


def under_total(gate: AnyGate, total: TotalCap | None) -> AnyGate:
    """The gate, which then also keeps the server's cap, if it has one."""
    return _GateUnderTotal(gate, total) if total else gate
