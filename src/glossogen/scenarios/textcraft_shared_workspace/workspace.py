"""The state of one round, and what a command does to it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from glossogen.scenarios.textcraft_shared_workspace.depot import Depot, Unit
from glossogen.scenarios.textcraft_shared_workspace.task import Recipe, Task

Outcome = Literal["crafted", "started", "uncrafted", "unknown", "shortage", "not_crafted", "yield_gone"]


@dataclass(frozen=True)
class Effect:
    outcome: Outcome
    delta: dict[str, int] = field(default_factory=dict)
    consumed: list[Unit] = field(default_factory=list)

    @property
    def accepted(self) -> bool:
        return self.outcome in ("crafted", "started", "uncrafted")


@dataclass(frozen=True)
class RunningCraft:
    recipe: Recipe
    consumed: list[Unit]
    lands_at: float


class Workspace:
    def __init__(self, task: Task, hands: dict[str, list[Recipe]], allowance: int) -> None:
        self.task = task
        self.hands = hands
        self.allowance = allowance
        self.depot = Depot(task.initial_depot)
        self.running: dict[str, RunningCraft] = {}
        self.actions = dict.fromkeys(hands, 0)
        self.failed_crafts = 0
        self.tokens = 0
        self._recipes = {recipe.command: recipe for recipe in task.recipes}
        self._reversible: defaultdict[str, list[list[Unit]]] = defaultdict(list)
        self._seen_version: Counter[str] = Counter()

    @property
    def actions_left(self) -> int:
        return self.allowance - sum(self.actions.values())

    @property
    def targets_satisfied(self) -> int:
        return sum(self.depot.holds({target: 1}) for target in self.task.targets)

    def craft(self, seat_id: str, command: str, lands_at: float | None) -> Effect:
        """With `lands_at`, the inputs leave now and the output waits for `land`."""
        if (recipe := self._recipes.get(command)) is None:
            return Effect("unknown")
        if not self.depot.holds(recipe.inputs):
            self.failed_crafts += 1
            return Effect("shortage")
        consumed = self.depot.oldest(recipe.inputs)
        if lands_at is not None:
            self.running[seat_id] = RunningCraft(recipe, consumed, lands_at)
            return Effect("started", self.depot.exchange(consumed, []), consumed)
        return Effect(
            "crafted", self.depot.exchange(consumed, self._make(seat_id, recipe, consumed)), consumed
        )

    def land(self, seat_id: str) -> Effect:
        craft = self.running.pop(seat_id)
        return Effect("crafted", self.depot.exchange([], self._make(seat_id, craft.recipe, craft.consumed)))

    def uncraft(self, command: str) -> Effect:
        if (recipe := self._recipes.get(command)) is None:
            return Effect("unknown")
        if not self._reversible[command]:
            return Effect("not_crafted")
        if not self.depot.holds({recipe.output: recipe.count}):
            return Effect("yield_gone")
        made = self.depot.newest(recipe.output, recipe.count)
        return Effect("uncrafted", self.depot.exchange(made, self._reversible[command].pop()), made)

    def has_news_for(self, seat_id: str) -> bool:
        return self._seen_version[seat_id] < self.depot.version

    def look(self, seat_id: str, now: float) -> dict[str, object]:
        """What a seat sees of the depot. It names nobody, and shows each change once."""
        seen, self._seen_version[seat_id] = self._seen_version[seat_id], self.depot.version
        return {
            "depot_version": self.depot.version,
            "depot": self.depot.stock,
            "changes": [
                {"version": version, "delta": delta}
                for version, delta in enumerate(self.depot.changes[seen:], seen + 1)
            ],
            "crafts_in_progress": [
                {
                    "output": craft.recipe.output,
                    "count": craft.recipe.count,
                    "seconds_left": round(craft.lands_at - now, 3),
                }
                for craft in self.running.values()
            ],
            "actions_left": self.actions_left,
        }

    def _make(self, seat_id: str, recipe: Recipe, consumed: list[Unit]) -> list[Unit]:
        self._reversible[recipe.command].append(consumed)
        return self.depot.fresh(recipe.output, recipe.count, seat_id)
