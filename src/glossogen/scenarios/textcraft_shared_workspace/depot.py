"""The shared stock. It remembers every change, and who made each unit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """`producer` is None for initial stock."""

    item: str
    producer: str | None = None
    version: int = 0


class Depot:
    def __init__(self, initial: Mapping[str, int]) -> None:
        self.changes: list[dict[str, int]] = []
        self._units = {item: [Unit(item)] * count for item, count in initial.items()}

    @property
    def version(self) -> int:
        return len(self.changes)

    @property
    def stock(self) -> dict[str, int]:
        return {item: len(units) for item, units in sorted(self._units.items()) if units}

    def holds(self, wanted: Mapping[str, int]) -> bool:
        return all(len(self._units.get(item, ())) >= count for item, count in wanted.items())

    def oldest(self, wanted: Mapping[str, int]) -> list[Unit]:
        return [unit for item, count in sorted(wanted.items()) for unit in self._units[item][:count]]

    def newest(self, item: str, count: int) -> list[Unit]:
        return self._units[item][-count:]

    def fresh(self, item: str, count: int, producer: str) -> list[Unit]:
        """Units for the next exchange to put in."""
        return [Unit(item, producer, self.version + 1)] * count

    def exchange(self, taken: Sequence[Unit], given: Sequence[Unit]) -> dict[str, int]:
        """Make one change, and return its delta."""
        delta = Counter(unit.item for unit in given)
        delta.subtract(unit.item for unit in taken)
        for unit in taken:
            self._units[unit.item].remove(unit)
        for unit in given:
            self._units.setdefault(unit.item, []).append(unit)
        for item in delta:
            self._units[item].sort(key=lambda unit: unit.version)
        self.changes.append(dict(sorted(delta.items())))
        return self.changes[-1]
