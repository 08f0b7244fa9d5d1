"""Keeping the stock of several depots through a list of entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from glossogen.gym.families.family import Family
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP

_LOW_STOCK = 25


@dataclass(frozen=True)
class _Entry:
    depot: str
    change: int
    is_shortened: bool


class Ledger(Family):
    def __init__(self, rng: Random, rung: int) -> None:
        sides = rng.sample(["North", "South", "East", "West"], 2)
        depots = [f"{side} {kind}" for side in sides for kind in ("Quay", "Yard")]
        self.opening = {depot: rng.randint(30, 90) for depot in depots}
        self.entries: list[_Entry] = []
        latest: dict[str, str] = {}
        unchecked = dict(self.opening)
        for _ in range(4 + 3 * rung if rung else 1):
            depot = rng.choice(depots)
            side = depot.split()[0]
            is_shortened = rung >= AMBIGUOUS and side in latest and rng.random() < 0.4
            depot = latest[side] = latest[side] if is_shortened else depot
            change = rng.randint(5, 60) * rng.choice([1, -1, -1])
            if rung < CONDITIONAL and unchecked[depot] + change < 0:
                change = -change
            unchecked[depot] += change
            self.entries.append(_Entry(depot, change, is_shortened))

    def facts(self) -> Iterator[str]:
        for depot, crates in self.opening.items():
            yield f"{depot} opens with {crates} crates."
        for number, entry in enumerate(self.entries, 1):
            name = entry.depot.split()[0] if entry.is_shortened else entry.depot
            verb = "receives" if entry.change > 0 else "ships"
            yield f"{number}. {name} {verb} {abs(entry.change)} crates."

    def rules(self) -> list[str]:
        return [
            'Answer with JSON that lists every depot: {"stock": {"<depot>": <crates>}}.',
            "Apply every entry, in order.",
            "A shipment larger than the depot's stock at that moment is cancelled, and changes nothing.",
            "An entry with only a compass point means the depot of that name last named in full by an entry.",
            f"When a shipment leaves a depot with fewer than {_LOW_STOCK} crates, the other depot with the "
            "same compass point at once hands it half of its own stock, rounded down.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        stock = dict(self.opening)
        for entry in self.entries if rung >= MULTI_STEP else self.entries[:1]:
            is_cancelled = rung >= CONDITIONAL and stock[entry.depot] + entry.change < 0
            if is_cancelled or (entry.is_shortened and rung < AMBIGUOUS):
                continue
            stock[entry.depot] += entry.change
            if rung >= COUPLED and entry.change < 0 and stock[entry.depot] < _LOW_STOCK:
                side, kind = entry.depot.split()
                twin = f"{side} {'Yard' if kind == 'Quay' else 'Quay'}"
                handed = stock[twin] // 2
                stock[twin] -= handed
                stock[entry.depot] += handed
        return {"stock": stock}
