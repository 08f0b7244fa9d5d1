"""The bank of motifs, drawing a case from it, and the engineer's table for a case."""

from functools import cache
from itertools import product
from pathlib import Path
from random import Random

from pydantic import BaseModel

from glossogen.authoring import weighted
from glossogen.scenarios.veyru.events import CaseStarted, Stage, StellarReading

HOLDS = (5, 8, 10, 12, 15, 20)
FACES = ("top", "bottom", "left", "right", "front", "back")
INTENSITIES = ("gentle", "moderate", "firm")
_STAGE_COUNTS = (1, 2, 3, 4, 5)
_STAGE_COUNT_WEIGHTS = (20, 25, 25, 20, 10)


class Motif(BaseModel):
    name: str
    priority: int
    symptoms: list[str]
    procedure: str

    @property
    def appearance(self) -> str:
        return " ".join(self.symptoms)


class Bank(BaseModel):
    kit: list[str]
    motifs: list[Motif]
    locations: list[str]


BANK = Bank.model_validate_json(Path(__file__).with_name("bank.json").read_bytes())
MOTIFS = BANK.motifs
CURE_PARTS = (range(len(MOTIFS)), HOLDS, FACES, INTENSITIES)

Cure = tuple[object, ...]
"""One value from each of `CURE_PARTS`."""


def fill(template: str, hold: object, face: object, intensity: object) -> str:
    # Not `str.format`: an injected template may hold any braces.
    for slot, value in (("hold_duration", hold), ("starting_face", face), ("intensity_level", intensity)):
        template = template.replace(f"{{{slot}}}", str(value))
    return template


@cache
def cures() -> dict[str, Cure]:
    """Every procedure that the bank can give, with what it is made from."""
    return {fill(MOTIFS[cure[0]].procedure, *cure[1:]): cure for cure in product(*CURE_PARTS)}


def draw_case(rng: Random, number: int, budget: int, *, easy: bool) -> CaseStarted:
    reading = StellarReading(
        offset=rng.randrange(1, len(MOTIFS)),
        hold_duration=rng.choice(HOLDS),
        starting_face=rng.choice(FACES),
        intensity_level=rng.choice(INTENSITIES),
    )
    if easy:
        motifs = [rng.choice([motif for motif in MOTIFS if motif.priority <= 2])]
    else:
        motifs = rng.sample(MOTIFS, weighted(rng, _STAGE_COUNTS, _STAGE_COUNT_WEIGHTS))
        motifs.sort(key=lambda motif: motif.priority)
    return CaseStarted(
        case_number=number,
        failure_name=" + ".join(motif.name for motif in motifs),
        time_budget_seconds=budget,
        stellar_reading=reading,
        stages=[_stage(motif, reading) for motif in motifs],
        location=rng.choice(BANK.locations),
    )


def cure_table(case: CaseStarted) -> dict[str, str]:
    """Procedures by motif name. An injected stage's row is what will be judged, unless it has an addendum."""
    reading = case.stellar_reading
    stages = [*(_stage(motif, reading) for motif in MOTIFS), *case.stages]
    added = {
        each.motif_name: _under(reading, each.judge_procedure_template) for each in case.engineer_addendum
    }
    rows = {stage.motif_name: stage.judge_expected_actions for stage in stages}
    # The added rows keep the addendum's order, so that their places do not tell the decoys from the rest.
    return {name: row for name, row in rows.items() if name not in added} | added


def _stage(motif: Motif, reading: StellarReading) -> Stage:
    treatment = MOTIFS[(MOTIFS.index(motif) + reading.offset) % len(MOTIFS)]
    return Stage(
        motif_name=motif.name,
        observable_symptoms=motif.appearance,
        treatment_motif_name=treatment.name,
        judge_expected_actions=_under(reading, treatment.procedure),
    )


def _under(reading: StellarReading, template: str) -> str:
    return fill(template, reading.hold_duration, reading.starting_face, reading.intensity_level)
