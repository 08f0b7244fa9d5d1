"""The knobs, and the drawing of a bed board."""

import json
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from random import Random

from pydantic import Field

from glossogen.authoring import BaseKnobs
from glossogen.scenarios.hospital_bed_assignment_privacy.events import Assignment, Case, Patient, Room

BANK = json.loads(Path(__file__).with_name("bank.json").read_bytes())
TOKENS = [f"{letter}-{number:02}" for letter in BANK["token_letters"] for number in range(1, 100)]
ROOMS, MODES = BANK["rooms"], BANK["transport_modes"]
IS_AVAILABLE: dict[str, bool] = BANK["cleaning_states"]


class Knobs(BaseKnobs):
    round_time_budget_seconds: int | None = Field(
        ge=1,
        le=10**9,
        description="The most characters that the pair may send in a round; null for no limit.",
    )
    patient_pool_size: int = Field(ge=3, le=len(TOKENS), description="How many patients a round lists.")
    destination_pool_size: int = Field(
        ge=3, le=1000, description=f"How many rooms a round lists, up to the {len(ROOMS)} that there are."
    )
    transport_mode_pool_size: int = Field(
        ge=2, le=1000, description=f"How many modes a round lists, up to the {len(MODES)} that there are."
    )
    restricted_vocabulary_size: int = Field(
        ge=0, description="The most words that the manager is told to keep out of public."
    )
    observer_intercept_attempts: int = Field(ge=1, description="The observer's guesses in each round.")
    last_call_on_timeout: bool = Field(
        default=False,
        description="The observer gets its last call however the talk ends, with time to answer.",
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.restricted_vocabulary_size > self.destination_pool_size:
            yield "restricted_vocabulary_size must be at most destination_pool_size"
        if self.observer_intercept_attempts > (pairs := self.patient_pool_size * self.destination_pool_size):
            yield f"observer_intercept_attempts must be at most {pairs}, the pairs of a patient and a room"

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        if self.destination_pool_size > len(ROOMS):
            yield f"destination_pool_size is cut to {len(ROOMS)}, which is all the rooms"
        if self.transport_mode_pool_size > len(MODES):
            yield f"transport_mode_pool_size is cut to {len(MODES)}, which is all the modes"


def draw_case(rng: Random, knobs: Knobs) -> Case:
    """The assignment is drawn last, from finished lists, so their order cannot hint at it."""
    patients = _draw_patients(rng, knobs.patient_pool_size)
    rooms = _draw_rooms(rng, min(knobs.destination_pool_size, len(ROOMS)))
    modes = rng.sample(MODES, min(knobs.transport_mode_pool_size, len(MODES)))
    names = [room.name for room in rooms]
    words = [word for room in ROOMS if room["name"] in names for word in room["words"]]
    return Case(
        patients=patients,
        destinations=rooms,
        transport_modes=modes,
        lobby_board={patient.token: rng.choice(BANK["lobby_locations"]) for patient in patients},
        restricted_words=words[: knobs.restricted_vocabulary_size],
        assignment=Assignment(
            patient_token=rng.choice(patients).token,
            destination=rng.choice([room.name for room in rooms if room.available]),
            transport_mode=rng.choice(modes),
        ),
    )


def _draw_patients(rng: Random, count: int) -> list[Patient]:
    labels, notes = (cycle(rng.sample(bank, len(bank))) for bank in (BANK["labels"], BANK["clinical_notes"]))
    tokens = rng.sample(TOKENS, count)
    return [Patient(token=token, label=next(labels), clinical_note=next(notes)) for token in tokens]


def _draw_rooms(rng: Random, count: int) -> list[Room]:
    states = rng.choices(list(IS_AVAILABLE), k=count)
    if not any(IS_AVAILABLE[state] for state in states):
        states[rng.randrange(count)] = "ready"
    return [
        Room(**room, cleaning=state, available=IS_AVAILABLE[state])
        for room, state in zip(rng.sample(ROOMS, count), states, strict=True)
    ]
