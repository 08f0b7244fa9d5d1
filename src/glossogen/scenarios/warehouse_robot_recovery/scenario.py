from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from pydantic import Field

from glossogen.authoring import Budget, Channel, Refused, Result, Scenario, Seat, team_channels, tool
from glossogen.authoring.incidents import (
    IncidentCount,
    IncidentKnobs,
    count_problems,
    count_warnings,
    draw_incidents,
)
from glossogen.authoring.staged import StagedKnobs
from glossogen.scenarios.warehouse_robot_recovery.cases import BANK, Case, draw_case
from glossogen.scenarios.warehouse_robot_recovery.events import ActiveFault, CaseStarted, RecoveryJudged
from glossogen.scenarios.warehouse_robot_recovery.judge import JUDGE
from glossogen.scenarios.warehouse_robot_recovery.meanings import read_meanings
from glossogen.scenarios.warehouse_robot_recovery.reference import PROGRAMS

ASSOCIATE, ENGINEER, COORDINATOR = "floor_associate", "robotics_engineer", "fleet_safety_coordinator"
RADIO = "radio"


class Knobs(IncidentKnobs, StagedKnobs):
    fault_count_min: IncidentCount = Field(description="The fewest faults in a round that is not easy.")
    fault_count_max: IncidentCount = Field(description="The most faults in a round, up to the fewest + 2.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from count_problems("fault_count", self.fault_count_min, self.fault_count_max)

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        yield from count_warnings("fault_count", self.fault_count_min, self.fault_count_max, len(BANK.faults))
        attempts = self.max_attempts_per_stage
        if self.strict_split and (attempts is None or attempts >= len(BANK.handovers)):
            yield "max_attempts_per_stage lets the associate try every handover without the coordinator"


@dataclass
class Round:
    case: Case
    attempts: int = 0
    recovered: bool = False


class WarehouseRobotRecovery(Scenario[Knobs, Round]):
    """Three people restart a robot: one can touch it, one has the procedures, one the restrictions."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)

    def seats(self) -> list[Seat]:
        return [Seat(ASSOCIATE, [self.perform_recovery]), Seat(ENGINEER), Seat(COORDINATOR)]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats(), RADIO)

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=True)

    def deal(self, rng: Random) -> Round:
        low, high = self.knobs.fault_count_min, self.knobs.fault_count_max
        faults = draw_incidents(self.rng("faults"), BANK.faults, low, high, self.round_number)
        return Round(draw_case(rng, faults, self.knobs.strict_split))

    def on_round_start(self) -> None:
        case, recovery = self.round.case, self.round.case.recovery
        settings, restrictions = recovery.settings, recovery.restrictions
        faults = [
            ActiveFault(
                name=fault.name,
                symptoms=fault.symptoms,
                procedure=fault.procedure(settings),
                wait_seconds=settings.wait_seconds if fault.has_slot("wait_seconds") else None,
            )
            for fault in recovery.faults
        ]
        self.emit(
            CaseStarted(
                case_number=self.round_number,
                robot_id=recovery.robot_id,
                aisle=case.aisle,
                bay=case.bay,
                robot_model=case.model,
                firmware_state=case.firmware,
                fleet_mode=restrictions.fleet_mode,
                faults=faults,
                step_order=recovery.procedures,
                forbidden_actions=restrictions.forbidden_actions,
                aisle_locked=restrictions.aisle_locked,
                safety_notes=restrictions.notes,
                round_time_budget_seconds=self.knobs.round_time_budget_seconds,
            )
        )
        is_active = [fault in recovery.faults for fault in BANK.faults]
        parameters = [recovery.robot_number, settings.wait_seconds, settings.intensity, settings.surface]
        if self.knobs.strict_split:
            self.table.convey(ASSOCIATE, is_active)
            self.table.convey(ENGINEER, parameters)
            self.table.convey(COORDINATOR, [restrictions.aisle_locked, restrictions.fleet_mode])
        else:
            self.table.convey(ENGINEER, [*parameters, *is_active])

    def standing(self, seat: Seat) -> dict[str, object]:
        manual = {"faults": BANK.faults, "handovers": BANK.handovers} if seat.id == ENGINEER else {}
        return {"strict_split": self.knobs.strict_split, **manual}

    def view(self, seat: Seat) -> dict[str, object]:
        case, recovery = self.round.case, self.round.case.recovery
        restrictions = recovery.restrictions
        view: dict[str, object] = {"last": self.table.last_result(seat)}
        if seat.id == ASSOCIATE:
            return view | {"location": case.location, "symptoms": case.symptoms}
        if seat.id == COORDINATOR:
            return view | {
                "location": case.location,
                "fleet_mode": restrictions.fleet_mode,
                "aisle_locked": restrictions.aisle_locked,
                "notes": restrictions.notes,
                "forbidden_actions": restrictions.forbidden_actions,
            }
        if not self.knobs.strict_split:
            view["fleet_mode"] = restrictions.fleet_mode
            view["procedures"] = {fault.name: fault.procedure(recovery.settings) for fault in recovery.faults}
        return view | {
            "robot_id": recovery.robot_id,
            "model": case.model,
            "firmware": case.firmware,
            "settings": recovery.settings,
        }

    @tool
    async def perform_recovery(self, seat: Seat, action: str) -> str:
        """Carry out the whole recovery: name the robot, then say each thing that you do to it, in order.

        Each attempt is judged by itself, so it must be complete.
        """
        if not action.strip():
            raise Refused("Say what you do to the robot.")
        case, recovery, over_budget = self.round.case, self.round.case.recovery, self.table.over_budget()
        self.round.attempts += 1
        shown = {
            "robot_id": recovery.robot_id,
            "procedures": [f"{number}. {text}" for number, text in enumerate(recovery.procedures, start=1)],
            "location": case.location,
            "aisle_locked": recovery.restrictions.aisle_locked,
            "forbidden_actions": recovery.restrictions.forbidden_actions,
            "action": action,
        }
        verdict = await self.judge(JUDGE, shown, key={"recovery": recovery})
        judged = {"agent_id": seat.id, "overall_success": verdict.passed, "budget_exceeded": over_budget}
        self.emit(RecoveryJudged.model_validate(judged | shown | verdict.model_dump()))
        self.round.recovered = verdict.passed
        if verdict.passed or self._attempts_left() == 0:
            self.end_round("robot_recovered" if verdict.passed else "attempts_exhausted")
            return self._outcome()
        # The judge's explanation would hand over the answer for a free retry.
        rejection = self.render("rejection.jinja", attempts_left=self._attempts_left())
        self.table.announce(RADIO, rejection)
        self.table.cancel_wait(seat.id)
        return rejection

    def closing_trigger(self) -> str:
        return "communication_budget_exceeded"

    def score(self) -> list[Result]:
        outcome = self._outcome()
        self.table.announce(RADIO, outcome)
        details = {"fault_count": len(self.round.case.recovery.faults), "attempts": self.round.attempts}
        flags = ["won_after_retries"] if self.round.recovered and self.round.attempts > 1 else []
        return [Result(self.round.recovered, outcome, details=details, flags=flags)]

    def _attempts_left(self) -> int | None:
        cap = self.knobs.max_attempts_per_stage
        return None if cap is None else cap - self.round.attempts

    def _outcome(self) -> str:
        return self.render(
            "outcome.jinja",
            recovered=self.round.recovered,
            attempts=self.round.attempts,
            over_budget=self.table.over_budget(),
        )
