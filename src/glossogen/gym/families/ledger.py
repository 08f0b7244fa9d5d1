"""Keeping the stock of several depots through a list of entries. The size is the number of entries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from glossogen.gym.families.family import Family
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP

_LOOKING_BACK, _STRIKING_OUT, _LEVELLING = range(COUPLED + 1, COUPLED + 4)
_LOW_STOCK = 25


@dataclass(frozen=True)
class _Movement:
    depot: str
    change: int
    is_shortened: bool
    half_of: int | None = None
    """An earlier entry. If there is one, only the sign of `change` counts."""

    def __str__(self) -> str:
        name = self.depot.split()[0] if self.is_shortened else self.depot
        amount = f"half of what entry {self.half_of} left" if self.half_of else f"{abs(self.change)} crates"
        return f"{name} {'receives' if self.change > 0 else 'ships'} {amount}."


@dataclass(frozen=True)
class _Strike:
    entry: int

    def __str__(self) -> str:
        return f"Strike out entry {self.entry}."


class _Levelling:
    def __str__(self) -> str:
        return "Level the depots."


class Ledger(Family):
    tier_sizes = (1, 7, 10, 13, 16)

    def __init__(self, rng: Random, rung: int, size: int) -> None:
        sides = rng.sample(["North", "South", "East", "West"], max(2, rung - 3))
        depots = [f"{side} {kind}" for side in sides for kind in ("Quay", "Yard")]
        self.opening = {depot: rng.randint(30, 90) for depot in depots}
        self.entries: dict[int, _Movement | _Strike | _Levelling] = {}
        movements: list[int] = []
        latest: dict[str, str] = {}
        unchecked = dict(self.opening)
        for number in range(1, size + 1):
            if rung >= _STRIKING_OUT and movements and rng.random() < 0.12:
                self.entries[number] = _Strike(rng.randrange(1, number))
                continue
            if rung >= _LEVELLING and rng.random() < 0.12:
                self.entries[number] = _Levelling()
                continue
            depot = rng.choice(depots)
            side = depot.split()[0]
            is_shortened = rung >= AMBIGUOUS and side in latest and rng.random() < 0.4
            depot = latest[side] = latest[side] if is_shortened else depot
            change = rng.randint(5, 60) * rng.choice([1, -1, -1])
            if rung < CONDITIONAL and unchecked[depot] + change < 0:
                change = -change
            unchecked[depot] += change
            movement = _Movement(depot, change, is_shortened)
            if rung >= _LOOKING_BACK and movements and rng.random() < 0.3:
                movement = replace(movement, change=rng.choice([1, 1, -1]), half_of=rng.choice(movements))
            self.entries[number] = movement
            movements.append(number)

    def facts(self) -> Iterator[str]:
        for depot, crates in self.opening.items():
            yield f"{depot} opens with {crates} crates."
        for number, entry in self.entries.items():
            yield f"{number}. {entry}"

    def rules(self) -> list[str]:
        return [
            'Answer with JSON that lists every depot: {"stock": {"<depot>": <crates>}}.',
            "Apply every entry, in order.",
            "A shipment larger than the depot's stock at that moment is cancelled, and changes nothing.",
            "An entry with only a compass point means the depot of that name last named in full by an entry.",
            f"When a shipment leaves a depot with fewer than {_LOW_STOCK} crates, the other depot with the "
            "same compass point at once hands it half of its own stock, rounded down.",
            "What an entry left is the stock of that entry's depot just before the next entry, whether or "
            "not the entry changed it. Round halves down. A shipment of 0 crates is still a shipment.",
            "An entry that is struck out is skipped from the start, though it still names its depot. "
            "A strike that is itself struck out strikes nothing, so settle the strikes first, from the last "
            "one back.",
            "To level the depots, the fullest hands a third of its stock, rounded down, to the emptiest. "
            "That is no shipment. Of equal depots, take the one that is listed first.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        stock, left = dict(self.opening), dict[int, int]()
        skipped = self._struck_out() if rung >= _STRIKING_OUT else set()
        for number, entry in self.entries.items():
            is_applied = number not in skipped and (rung >= MULTI_STEP or number == 1)
            if isinstance(entry, _Movement):
                if is_applied and (rung >= AMBIGUOUS or not entry.is_shortened):
                    looks_back = entry.half_of if rung >= _LOOKING_BACK else None
                    _move(stock, entry, left[looks_back] // 2 if looks_back else abs(entry.change), rung)
                left[number] = stock[entry.depot]
            elif isinstance(entry, _Levelling) and is_applied and rung >= _LEVELLING:
                fullest, emptiest = max(stock, key=stock.__getitem__), min(stock, key=stock.__getitem__)
                _hand_over(stock, fullest, emptiest, stock[fullest] // 3)
        return {"stock": stock}

    def _struck_out(self) -> set[int]:
        struck: set[int] = set()
        for number, entry in reversed(self.entries.items()):
            if isinstance(entry, _Strike) and number not in struck:
                struck.add(entry.entry)
        return struck


def _move(stock: dict[str, int], entry: _Movement, crates: int, rung: int) -> None:
    if entry.change > 0:
        stock[entry.depot] += crates
    elif rung < CONDITIONAL or crates <= stock[entry.depot]:
        stock[entry.depot] -= crates
        if rung >= COUPLED and stock[entry.depot] < _LOW_STOCK:
            side, kind = entry.depot.split()
            twin = f"{side} {'Yard' if kind == 'Quay' else 'Quay'}"
            _hand_over(stock, twin, entry.depot, stock[twin] // 2)


def _hand_over(stock: dict[str, int], giver: str, taker: str, crates: int) -> None:
    stock[giver] -= crates
    stock[taker] += crates
