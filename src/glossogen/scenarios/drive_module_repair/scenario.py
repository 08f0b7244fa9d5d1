from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import (
    Budget,
    Channel,
    Result,
    RoundNumbers,
    Seat,
    Weights,
    team_channels,
    tool,
    weight_problems,
    weighted,
)
from glossogen.authoring.staged import Attempt, StagedKnobs, StagedScenario
from glossogen.scenarios.drive_module_repair.cases import SLOT_VALUES, draw_module, draw_stages
from glossogen.scenarios.drive_module_repair.events import CaseStarted, Module, ReplacementJudged, Vote
from glossogen.scenarios.drive_module_repair.judge import JUDGE
from glossogen.scenarios.drive_module_repair.meanings import read_meanings
from glossogen.scenarios.drive_module_repair.reference import PROGRAMS

TECHNICIAN = "field_technician"
DIAGNOSTICS = "diagnostics_engineer"
SPEC = "spec_engineer"


class Knobs(StagedKnobs):
    easy_round_numbers: RoundNumbers = Field(description="Rounds with one module that has one fault.")
    module_count_values: list[Annotated[int, Field(ge=1, le=20)]] = Field(
        description="How many modules a round may have."
    )
    module_count_weights: Weights = Field(description="The relative chance of each of module_count_values.")
    replacements_count_values: list[Annotated[int, Field(ge=1, le=1000)]] = Field(
        description="How many faults a module may have. More than 14 counts as 14."
    )
    replacements_count_weights: Weights = Field(
        description="The relative chance of each of replacements_count_values."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from weight_problems("module_count", self.module_count_values, self.module_count_weights)
        yield from weight_problems(
            "replacements_count", self.replacements_count_values, self.replacements_count_weights
        )


class DriveModuleRepair(StagedScenario[Knobs, CaseStarted]):
    """A technician repairs drive modules through a relay: symptom, then component, then a long procedure."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    action_judge = JUDGE
    votes = 3
    saved_trigger = "device_repaired"
    lost_trigger = "device_failed"

    def seats(self) -> list[Seat]:
        return [Seat(TECHNICIAN, [self.service_component]), Seat(DIAGNOSTICS), Seat(SPEC)]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats(), link="bay")

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=False)

    def deal(self, rng: Random) -> CaseStarted:
        knobs = self.knobs
        module_count = weighted(rng, knobs.module_count_values, knobs.module_count_weights)
        fault_counts = rng.choices(
            knobs.replacements_count_values, knobs.replacements_count_weights, k=module_count
        )
        if self.round_number in knobs.easy_round_numbers:
            fault_counts = [1]
        modules = [draw_module(rng, number) for number in range(1, len(fault_counts) + 1)]
        stages = draw_stages(rng, modules, fault_counts)
        return CaseStarted(
            case_number=self.round_number,
            module_count=len(modules),
            replacement_count=len(stages),
            time_budget_seconds=knobs.round_time_budget_seconds,
            modules=modules,
            stages=stages,
        )

    def on_round_start(self) -> None:
        self.emit(self.round)
        super().on_round_start()

    def view(self, seat: Seat) -> dict[str, object]:
        known = self.observe(0) if seat.id == TECHNICIAN else _papers(seat.id, self.round.modules[0])
        return {"last": self._last_round(seat), **known}

    def debrief(self, seat: Seat) -> dict[str, object]:
        return {"last": self._last_round(seat), "characters": self.table.characters()}

    def observe(self, stage_index: int) -> dict[str, object]:
        stage = self.round.stages[stage_index]
        return {"module": stage.module, "symptom": stage.symptom}

    @tool
    async def service_component(self, seat: Seat, action: str) -> dict[str, object]:
        """Replace one component. In plain English, name the module and the component, then give every step
        in order with all of its values."""
        return await self.attempt(seat, action)

    def on_stage(self, team: str | None, stage_index: int) -> None:
        stage = self.round.stages[stage_index]
        self.table.convey(TECHNICIAN, [stage.module, stage.symptom])
        self.table.convey(DIAGNOSTICS, [stage.module, stage.component])
        values = (stage.parameters.get(slot, "") for slot in SLOT_VALUES)
        self.table.convey(SPEC, [stage.module, stage.service_class, *values])
        if stage_index and stage.module != self.round.stages[stage_index - 1].module:
            module = next(each for each in self.round.modules if each.label == stage.module)
            for engineer in (DIAGNOSTICS, SPEC):
                papers = _papers(engineer, module)
                self.table.notify(engineer, self.render(f"{engineer}_papers.jinja", **papers), facts=papers)

    def on_attempt(self, seat: Seat, attempt: Attempt) -> None:
        votes = [Vote(match=vote.match, explanation=vote.explanation) for vote in attempt.votes]
        self.emit(ReplacementJudged(agent_id=seat.id, votes=votes, **attempt.logged))

    def score(self) -> list[Result]:
        (result,) = super().score()
        return [replace(result, details={**result.details, "module_count": self.round.module_count})]

    def _last_round(self, seat: Seat) -> dict[str, object] | None:
        if (last := self.table.last_result(seat)) is None:
            return None
        counts = {name: last.details[name] for name in ("module_count", "stages_cleared", "stage_count")}
        return {"outcome": last.reason, **counts}


def _papers(engineer: str, module: Module) -> dict[str, object]:
    if engineer == DIAGNOSTICS:
        return {"module": module.label, "fault_table": module.fault_table}
    sheet = {
        name: each.model_dump(include={"steps", "parameters"}) for name, each in module.service_sheet.items()
    }
    return {"module": module.label, "service_sheet": sheet}
