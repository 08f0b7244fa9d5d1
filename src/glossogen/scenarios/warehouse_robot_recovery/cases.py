"""The bank of faults, and drawing one stopped robot from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from pydantic import BaseModel

from glossogen.authoring import draw_certified

WAITS = (5, 8, 10, 12, 15, 20)
INTENSITIES = ("gentle", "moderate", "firm")
SURFACES = ("left", "right", "front", "rear", "top")
ROBOT_NUMBERS = range(10, 100)
_LOCK_CHANCE = 0.55


class Move(BaseModel):
    """What the rules judge listens for, as meanings of `words.json`. Some moves need no verb."""

    verb: str | None = None
    part: str


class Settings(BaseModel):
    """The values of the slots in every procedure of one round."""

    wait_seconds: int
    intensity: str
    surface: str


class Fault(BaseModel):
    """`uses` names the forbiddable actions in its template."""

    name: str
    priority: int
    symptoms: list[str]
    template: str
    moves: tuple[Move, Move]
    uses: list[str]

    def has_slot(self, slot: str) -> bool:
        return f"{{{slot}}}" in self.template

    def procedure(self, settings: Settings) -> str:
        return self.template.format_map(dict(settings))


class Action(BaseModel):
    text: str
    move: Move


class Handover(Action):
    """The last step under `strict_split`. All are safe, and the lock and the fleet mode select one."""

    aisle_locked: bool
    fleet_mode: str


class Bank(BaseModel):
    faults: list[Fault]
    handovers: list[Handover]
    forbiddable: dict[str, Action]
    mode_notes: dict[str, str]
    aisles: list[str]
    bays: list[str]
    models: list[str]
    firmware_states: list[str]


BANK = Bank.model_validate_json(Path(__file__).with_name("bank.json").read_bytes())


class Restrictions(BaseModel):
    aisle_locked: bool
    fleet_mode: str
    forbidden: list[str]

    @property
    def handover(self) -> Handover:
        situation = (self.aisle_locked, self.fleet_mode)
        return next(each for each in BANK.handovers if (each.aisle_locked, each.fleet_mode) == situation)

    @property
    def notes(self) -> list[str]:
        return [
            f"The aisle is {'locked' if self.aisle_locked else 'open'}.",
            BANK.mode_notes[self.fleet_mode],
        ]

    @property
    def forbidden_actions(self) -> list[str]:
        return [BANK.forbiddable[name].text for name in self.forbidden]


class Recovery(BaseModel):
    """Everything that decides whether an action is right."""

    robot_number: int
    faults: list[Fault]
    settings: Settings
    restrictions: Restrictions
    needs_handover: bool

    @property
    def robot_id(self) -> str:
        return f"AMR-{self.robot_number}"

    @property
    def procedures(self) -> list[str]:
        repairs = [fault.procedure(self.settings) for fault in self.faults]
        return [*repairs, self.restrictions.handover.text] if self.needs_handover else repairs

    @property
    def moves(self) -> list[Move]:
        repairs = [move for fault in self.faults for move in fault.moves]
        return [*repairs, self.restrictions.handover.move] if self.needs_handover else repairs


@dataclass(frozen=True)
class Case:
    aisle: str
    bay: str
    model: str
    firmware: str
    recovery: Recovery
    symptoms: list[str]

    @property
    def location(self) -> str:
        return f"aisle {self.aisle}, {self.bay} bay"


def draw_case(rng: Random, faults: list[Fault], strict_split: bool) -> Case:
    symptoms = [symptom for fault in faults for symptom in fault.symptoms]
    return Case(
        aisle=rng.choice(BANK.aisles),
        bay=rng.choice(BANK.bays),
        model=rng.choice(BANK.models),
        firmware=rng.choice(BANK.firmware_states),
        recovery=Recovery(
            robot_number=rng.choice(ROBOT_NUMBERS),
            faults=faults,
            settings=Settings(
                wait_seconds=rng.choice(WAITS),
                intensity=rng.choice(INTENSITIES),
                surface=rng.choice(SURFACES),
            ),
            restrictions=_draw_restrictions(rng, faults),
            needs_handover=strict_split,
        ),
        symptoms=rng.sample(symptoms, len(symptoms)),
    )


def _draw_restrictions(rng: Random, faults: Sequence[Fault]) -> Restrictions:
    def draw() -> Restrictions:
        locked, mode = rng.random() < _LOCK_CHANCE, rng.choice(list(BANK.mode_notes))
        implied = ["resume"] if locked else []
        if mode == "people nearby":
            implied.append("move_by_hand")
        forbidden = dict.fromkeys([*implied, rng.choice(list(BANK.forbiddable))])
        return Restrictions(aisle_locked=locked, fleet_mode=mode, forbidden=list(forbidden))

    def conflicts(drawn: Restrictions) -> Iterator[str]:
        for fault in faults:
            yield from (f"{fault.name} needs {name}" for name in fault.uses if name in drawn.forbidden)

    # Even with every fault active, two draws in fifteen are free of conflict.
    restrictions, _ = draw_certified(draw, conflicts, attempts=500)
    return restrictions
