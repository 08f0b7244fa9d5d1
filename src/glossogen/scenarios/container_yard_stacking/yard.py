"""The containers, the drawing of a batch, and what a crane can do in one team's yard."""

import json
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

from glossogen.scenarios.container_yard_stacking.events import Attribute, Container, Job, MoveVerdict

ATTRIBUTES: dict[str, list[str]] = json.loads(Path(__file__).with_name("attributes.json").read_bytes())
BUNDLES = list(product(*ATTRIBUTES.values()))


def draw_batch(rng: Random, size: int, slot_count: int) -> list[Job]:
    """No slot is both an intake slot and a bay, so the moves can be made in any order."""
    bundles = rng.sample(BUNDLES, size)
    slots = rng.sample(range(1, slot_count + 1), 2 * size)
    return [
        Job(container=_container(bundle), intake_slot=intake, target_slot=bay)
        for bundle, intake, bay in zip(bundles, sorted(slots[:size]), slots[size:], strict=True)
    ]


@cache
def _container(bundle: tuple[str, ...]) -> Container:
    pairs = zip(ATTRIBUTES, bundle, strict=True)
    return Container(attributes=[Attribute(name=name, value=value) for name, value in pairs])


@dataclass
class Yard:
    """`waiting` holds the unplaced containers by intake slot, and `placed` the others by bay."""

    slot_count: int
    waiting: dict[int, Job]
    placed: dict[int, Job] = field(default_factory=dict)
    wrong_move: str | None = None

    def is_full(self, slot: int) -> bool:
        return slot in self.waiting or slot in self.placed

    def exists(self, slot: int) -> bool:
        return 1 <= slot <= self.slot_count

    def check(self, from_slot: int, to_slot: int) -> MoveVerdict:
        job = self.waiting.get(from_slot)
        return MoveVerdict(
            from_slot_occupied=self.is_full(from_slot),
            to_slot_empty=self.exists(to_slot) and not self.is_full(to_slot),
            from_slot_correct=job is not None,
            to_slot_correct=job is not None and job.target_slot == to_slot,
        )

    def obstacle(self, from_slot: int, to_slot: int) -> str | None:
        """Why the move is impossible. It tells the crane nothing that it cannot see."""
        if not (self.exists(from_slot) and self.exists(to_slot)):
            return f"The slots are numbered 1 to {self.slot_count}."
        if not self.is_full(from_slot):
            return f"Slot {from_slot} is empty."
        return f"Slot {to_slot} is full." if self.is_full(to_slot) else None

    def move(self, from_slot: int, to_slot: int) -> str:
        """Make a possible move, right or wrong, and say what came of it."""
        if from_slot in self.placed:
            self.wrong_move = f"The container in slot {from_slot} was lifted out of its bay."
        elif self.waiting[from_slot].target_slot != to_slot:
            self.wrong_move = f"The container from slot {from_slot} does not belong in slot {to_slot}."
        else:
            self.placed[to_slot] = self.waiting.pop(from_slot)
        total = len(self.placed) + len(self.waiting)
        return self.wrong_move or f"Bay {to_slot} has its container: {len(self.placed)} of {total} placed."
