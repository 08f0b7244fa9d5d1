"""Adding up what calls cost."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from glossogen.models.event import Billed, RunForked
from glossogen.models.event_base import EventBase
from glossogen.models.values import Usage


@dataclass
class Spend:
    """Every call that a model answered: seats', judges', summaries, and replies that were of no use.

    What a fork copied was paid for by its source, and is left out.
    """

    calls: int = 0
    usage: Usage = field(default_factory=Usage)
    known_cost: float = 0.0
    calls_without_usage: int = 0
    unpriced_models: set[str] = field(default_factory=set)
    estimated_tokens: int = 0
    estimated_cost: float = 0.0

    @classmethod
    def of(cls, events: Iterable[EventBase]) -> "Spend":
        spend = cls()
        for event in events:
            spend.add(event)
        return spend

    def add(self, event: EventBase) -> None:
        if isinstance(event, RunForked):
            vars(self).update(vars(Spend()))
        if not isinstance(event, Billed):
            return
        if event.usage:
            self.calls += 1
            self.usage += event.usage
            self.known_cost += event.cost_usd or 0.0
            if event.cost_usd is None:
                self.unpriced_models.add(event.model)
        elif event.estimate:
            self.calls += 1
            self.calls_without_usage += 1
            self.estimated_tokens += event.estimate.usage.total
            self.estimated_cost += event.estimate.cost_usd or 0.0

    @property
    def cost(self) -> float | None:
        """None if any part of it is unknown."""
        return None if self.calls_without_usage or self.unpriced_models else self.known_cost
