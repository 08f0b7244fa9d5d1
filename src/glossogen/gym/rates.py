"""Counting outcomes. Only passes and failures count toward a rate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from glossogen.gym.trial import Trial
from glossogen.support.statistics import Counts, Interval, wilson

K = TypeVar("K", str, tuple[str, str])


@dataclass(frozen=True)
class Rate:
    """`unscored` counts the other outcomes, by name."""

    passed: int
    scored: int
    rate: float | None
    interval: Interval
    unscored: dict[str, int]

    @classmethod
    def of(cls, trials: Iterable[Trial]) -> Self:
        outcomes = Counter[str](trial.outcome for trial in trials)
        passed = outcomes.pop("pass", 0)
        scored = passed + outcomes.pop("fail", 0)
        return cls(
            passed, scored, passed / scored if scored else None, wilson(passed, scored), dict(outcomes)
        )

    @property
    def counts(self) -> Counts:
        return Counts(self.passed, self.scored)

    @property
    def tried(self) -> int:
        return self.scored + sum(self.unscored.values())

    @property
    def share_unscored(self) -> float:
        return (self.tried - self.scored) / self.tried if self.tried else 0.0

    @property
    def unscored_in_words(self) -> str:
        return ", ".join(f"{count} {outcome}" for outcome, count in sorted(self.unscored.items()))


def grouped(trials: Iterable[Trial], key: Callable[[Trial], K]) -> dict[K, list[Trial]]:
    """In the order of the keys."""
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return {name: groups[name] for name in sorted(groups)}


def task_name(scenario_id: str, size: int | None) -> str:
    return f"{scenario_id} (size {size})" if size else scenario_id


def by_task(trials: Iterable[Trial]) -> dict[tuple[str, str], list[Trial]]:
    """By tier and scenario: two rungs or sizes of one scenario are different tasks."""
    return grouped(trials, lambda trial: (str(trial.tier), task_name(trial.scenario_id, trial.size)))


def without_probes(trials: Iterable[Trial]) -> list[Trial]:
    """A search picks sizes that give a chosen rate, so its trials would say nothing in a pass rate."""
    return [trial for trial in trials if not trial.is_probe]


def by_agent(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return grouped(trials, lambda trial: trial.target)
