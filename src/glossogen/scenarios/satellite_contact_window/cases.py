"""The bank of telemetry patterns, and drawing one pass from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random

from pydantic import BaseModel

from glossogen.scenarios.satellite_contact_window.events import ActivePattern, Dependency, Envelope, Step

_DEPENDENCY_CHANCE = 0.6


class Pattern(BaseModel):
    name: str
    priority: int
    readings: list[str]
    steps: list[Step]

    def waits(self, offset: int) -> list[int]:
        return [max(1, step.wait_seconds + offset) for step in self.steps]


class Bank(BaseModel):
    """The two actions of a pair do the same job. Only `strict_split` makes use of that."""

    patterns: list[Pattern]
    action_pairs: list[tuple[str, str]]
    decoys: list[str]
    never_correct: list[str]
    notes: list[str]


BANK = Bank.model_validate_json(Path(__file__).with_name("bank.json").read_bytes())
PAIR_OF = {action: pair for pair in BANK.action_pairs for action in pair}


@dataclass(frozen=True)
class Case:
    patterns: list[ActivePattern]
    wait_offset: int
    envelope: Envelope
    readings: list[str]

    @property
    def expected(self) -> list[Step]:
        return [step for pattern in self.patterns for step in pattern.steps]

    def has(self, pattern: Pattern) -> bool:
        return any(active.name == pattern.name for active in self.patterns)


def draw_case(rng: Random, patterns: Sequence[Pattern], budget: int, strict_split: bool) -> Case:
    offset = rng.randint(-3, 3)
    forbidden = sorted(rng.sample(BANK.never_correct, rng.randint(2, 3)))
    note = rng.choice(BANK.notes)
    if strict_split:
        # Authorize one action of every pair, with no dependency, so the envelope does not reveal the
        # patterns.
        chosen = {pair: rng.choice(pair) for pair in BANK.action_pairs}
        active = [_finish(pattern, offset, chosen) for pattern in patterns]
        authorized, dependencies = list(chosen.values()), []
    else:
        active = [_finish(pattern, offset, {}) for pattern in patterns]
        actions = [step.action for pattern in active for step in pattern.steps]
        authorized, dependencies = actions + _draw_decoys(rng, actions), _draw_dependencies(rng, actions)
    envelope = Envelope(
        authorized_actions=sorted(set(authorized)),
        forbidden_actions=forbidden,
        dependencies=dependencies,
        remaining_window_seconds=budget,
        notes=note,
    )
    readings = [reading for pattern in patterns for reading in pattern.readings]
    return Case(active, offset, envelope, rng.sample(readings, len(readings)))


def _finish(pattern: Pattern, offset: int, chosen: dict[tuple[str, str], str]) -> ActivePattern:
    steps = [
        Step(action=chosen.get(PAIR_OF[step.action], step.action), wait_seconds=wait)
        for step, wait in zip(pattern.steps, pattern.waits(offset), strict=True)
    ]
    return ActivePattern(name=pattern.name, readings=pattern.readings, steps=steps)


def _draw_decoys(rng: Random, actions: list[str]) -> list[str]:
    unused = [decoy for decoy in BANK.decoys if decoy not in actions]
    return rng.sample(unused, min(rng.randint(2, 3), len(unused)))


def _draw_dependencies(rng: Random, actions: list[str]) -> list[Dependency]:
    # Only an action's first occurrence may depend on its predecessor: an earlier one would break the rule.
    candidates = [
        Dependency(action=action, requires_prior_action=prior)
        for position, (prior, action) in enumerate(pairwise(actions), start=1)
        if actions.index(action) == position
    ]
    return [rng.choice(candidates)] if rng.random() < _DEPENDENCY_CHANCE else []
