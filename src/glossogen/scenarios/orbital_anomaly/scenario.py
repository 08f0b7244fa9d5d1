from collections.abc import Iterator
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import (
    Channel,
    RoundNumbers,
    Seat,
    Weights,
    team_channels,
    tool,
    weight_problems,
    weighted,
)
from glossogen.authoring.staged import Attempt, StagedKnobs, StagedScenario
from glossogen.scenarios.orbital_anomaly.cases import FAULTS, SUBSYSTEMS, VARIANTS, draw_stages
from glossogen.scenarios.orbital_anomaly.events import ActuationJudged, CaseStarted
from glossogen.scenarios.orbital_anomaly.judge import JUDGE
from glossogen.scenarios.orbital_anomaly.meanings import read_meanings
from glossogen.scenarios.orbital_anomaly.reference import PROGRAMS

ASTRONAUT = "astronaut"
OFFICER = "telemetry_officer"
ENGINEER = "systems_engineer"


class Knobs(StagedKnobs):
    cipher_enabled: bool = Field(description="Redraw each round which of a fault's three remedies works.")
    easy_round_numbers: RoundNumbers = Field(description="Rounds with a single fault, of priority 1 or 2.")
    fault_count_values: list[Annotated[int, Field(ge=1, le=1000)]] = Field(
        description="How many faults a round may have. More than 12 counts as 12."
    )
    fault_count_weights: Weights = Field(description="The relative chance of each of fault_count_values.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from weight_problems("fault_count", self.fault_count_values, self.fault_count_weights)


class OrbitalAnomaly(StagedScenario[Knobs, CaseStarted]):
    """Two ground controllers talk an astronaut through a cascade of faults. Each remedy needs all three."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    action_judge = JUDGE
    saved_trigger = "vehicle_stabilized"
    lost_trigger = "vehicle_lost"

    def seats(self) -> list[Seat]:
        return [Seat(ASTRONAUT, [self.actuate_panel]), Seat(OFFICER), Seat(ENGINEER)]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats())

    def deal(self, rng: Random) -> CaseStarted:
        knobs = self.knobs
        variant = self.rng("cipher").choice(VARIANTS) if knobs.cipher_enabled else 0
        count = weighted(rng, knobs.fault_count_values, knobs.fault_count_weights)
        return CaseStarted(
            case_number=self.round_number,
            variant_index=variant,
            time_budget_seconds=knobs.round_time_budget_seconds,
            stages=draw_stages(rng, variant, count, easy=self.round_number in knobs.easy_round_numbers),
        )

    def on_round_start(self) -> None:
        self.emit(self.round)
        self.table.convey(ENGINEER, [self.round.variant_index])
        super().on_round_start()

    def standing(self, seat: Seat) -> dict[str, object]:
        known: dict[str, object] = {"cipher_enabled": self.knobs.cipher_enabled}
        if seat.id == ASTRONAUT:
            shown = {"name", "numbered", "lettered", "controls"}
            known["inventory"] = [subsystem.model_dump(include=shown) for subsystem in SUBSYSTEMS]
        elif seat.id == OFFICER:
            known["signatures"] = {fault.name: fault.signature for fault in FAULTS}
        return known

    def view(self, seat: Seat) -> dict[str, object]:
        known: dict[str, dict[str, object]] = {
            ASTRONAUT: self.observe(0),
            OFFICER: {"readout": self.round.stages[0].telemetry_readout},
            ENGINEER: {"procedures": {each.name: each.variants[self.round.variant_index] for each in FAULTS}},
        }
        return {"outcome": self.last_outcome(seat), **known[seat.id]}

    def observe(self, stage_index: int) -> dict[str, object]:
        stage = self.round.stages[stage_index]
        return {"alarm": stage.cockpit_alarm, "panel": stage.panel_observation}

    @tool
    async def actuate_panel(self, seat: Seat, action: str) -> dict[str, object]:
        """Work the controls to clear the current fault. Describe the whole of one remedy in plain English."""
        return await self.attempt(seat, action)

    def on_stage(self, team: str | None, stage_index: int) -> None:
        stage = self.round.stages[stage_index]
        self.table.convey(OFFICER, [stage.fault_name, stage.hold_seconds, stage.setting])
        if stage_index:
            # Urgent, since the others may well wait for an officer who is waiting for a message.
            readout = stage.telemetry_readout
            self.table.notify(OFFICER, f"New readout: {readout}", facts={"readout": readout}, urgent=True)
            progress = f"Fault {stage_index} has cleared, and fault {stage_index + 1} has appeared."
            self.table.announce(self.table.link(team), progress)

    def on_attempt(self, seat: Seat, attempt: Attempt) -> None:
        self.emit(ActuationJudged(agent_id=seat.id, **attempt.logged))
