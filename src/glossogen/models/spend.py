"""Adding up bills. Every total and every cap is counted here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from glossogen.models.event import Billed, RunForked
from glossogen.models.event_base import Record
from glossogen.models.recording import Recording
from glossogen.models.values import Bill, Price, Usage


@dataclass
class Spend:
    """Every call that may be charged for: seats', judges', summaries, and those that were of no use.

    What a fork copied was paid for by its source, and is left out.
    """

    calls: int = 0
    usage: Usage = field(default_factory=Usage)
    """As servers reported it."""
    estimated_tokens: int = 0
    known_cost: float = 0.0
    estimated_cost: float = 0.0
    unpriced: dict[str, Usage] = field(default_factory=dict)
    """The tokens of calls that had no price, by model."""
    calls_without_usage: int = 0
    calls_cut_off: int = 0

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Spend":
        """`records` are bills, or the events of a run."""
        spend = cls()
        for record in records:
            spend.add(record)
        return spend

    @classmethod
    def of_run(cls, run: Recording) -> "Spend":
        forked_at = max(run.places_of(RunForked), default=0)
        charged = run.may_mention("input_tokens", run.places_of(Billed))
        return cls.of(run.events[place] for place in charged if place > forked_at)

    def add(self, bill: Record) -> None:
        if type(bill) is RunForked:
            vars(self).update(vars(Spend()))
        if not (isinstance(bill, Bill) and bill.is_charged):
            return
        self.calls += 1
        if bill.usage:
            self.usage += bill.usage
        elif bill.estimate:
            self.estimated_tokens += bill.estimate.usage.total
            self.calls_cut_off += bill.estimate.cut_off
            self.calls_without_usage += not bill.estimate.cut_off
        if (cost := bill.best_known_cost) is None:
            self.unpriced[bill.model] = (self.unpriced.get(bill.model) or Usage()) + bill.best_known_usage
        elif bill.usage:
            self.known_cost += cost
        else:
            self.estimated_cost += cost

    def __add__(self, other: "Spend") -> "Spend":
        sums = {name: value + vars(other)[name] for name, value in vars(self).items() if name != "unpriced"}
        unpriced = {
            model: self.unpriced.get(model, Usage()) + other.unpriced.get(model, Usage())
            for model in self.unpriced | other.unpriced
        }
        return Spend(**sums, unpriced=unpriced)

    @property
    def cost(self) -> float | None:
        """None if a model has no price, or a reply reported no usage. Cut-off requests count by estimate."""
        return None if self.calls_without_usage or self.unpriced else self.counted_cost({})

    @property
    def counted_tokens(self) -> int:
        """What a cap on tokens counts."""
        return self.usage.total + self.estimated_tokens

    def counted_cost(self, prices: Mapping[str, Price]) -> float:
        """What a cap on cost counts. A price that is given late puts the earlier calls under the cap too."""
        late = (prices[model].of(usage) for model, usage in self.unpriced.items() if model in prices)
        return self.known_cost + self.estimated_cost + sum(late)
