from dataclasses import dataclass
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import (
    Budget,
    Channel,
    Refused,
    Result,
    Scenario,
    Seat,
    team_channels,
    tool,
    weighted,
)
from glossogen.scenarios.spillway_release.cases import ARCHETYPES, Knobs, draw_case
from glossogen.scenarios.spillway_release.events import (
    Case,
    CaseStarted,
    Evacuated,
    GatesOpened,
    ParkAction,
    ParkNotified,
    RoundResolved,
)
from glossogen.scenarios.spillway_release.meanings import read_meanings
from glossogen.scenarios.spillway_release.reference import PROGRAMS

OPERATOR, DEFENSE, RANGER = "dam_operator", "civil_defense", "park_ranger"
PRIVATE_FACTS = {
    OPERATOR: ("start_level",),
    DEFENSE: ("forecast", "inflow"),
    RANGER: ("park_opens_at", "visitors", "park_closable"),
}
PHYSICS = {"gate_count", "release_per_gate_per_hour", "max_level", "min_level"}
TOLERANCE = 1e-9


@dataclass
class Round:
    case: Case
    release_hours: float = 0.0
    release_total: float = 0.0
    park_secured: bool = False
    evacuated: bool = False

    @property
    def end_level(self) -> float:
        return self.case.start_level + self.case.inflow - self.release_total

    def overlaps(self, day_end: float) -> bool:
        opens = self.case.park_opens_at
        if not self.release_total or opens is None or opens >= day_end:
            return False
        return self.case.now + self.release_hours > opens + TOLERANCE


class SpillwayRelease(Scenario[Knobs, Round]):
    """Three agents keep a reservoir within its limits without releasing water onto an occupied park."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)

    def seats(self) -> list[Seat]:
        return [
            Seat(OPERATOR, [self.read_gauge, self.open_gates]),
            Seat(DEFENSE, [self.evacuate]),
            Seat(RANGER, [self.notify_park]),
        ]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats(), link="ops")

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=False, fatal=False)

    def deal(self, rng: Random) -> Round:
        archetype = weighted(rng, ARCHETYPES, self.knobs.archetype_weights)
        if self.round_number in self.knobs.easy_round_numbers:
            archetype = "hold"
        return Round(draw_case(rng, self.knobs, archetype))

    def on_round_start(self) -> None:
        case = self.round.case
        settings = self.knobs.model_dump(include=PHYSICS | {"day_end_hours", "round_time_budget_seconds"})
        self.emit(CaseStarted(**dict(case), **settings))
        self.table.convey(DEFENSE, [case.inflow])
        self.table.convey(RANGER, [case.park_opens_at, case.park_closable])

    def standing(self, seat: Seat) -> dict[str, object]:
        return self.knobs.model_dump(include=PHYSICS)

    def view(self, seat: Seat) -> dict[str, object]:
        facts = {name: getattr(self.round.case, name) for name in ("now", *PRIVATE_FACTS[seat.id])}
        return facts | {"verdict": self._last_verdict(seat), "round_number": self.round_number}

    def debrief(self, seat: Seat) -> dict[str, object]:
        played = self.round
        return {
            "verdict": self._last_verdict(seat),
            "start_level": played.case.start_level,
            "inflow": played.case.inflow,
            "release_total": played.release_total,
            "end_level": played.end_level,
            "park_secured": played.park_secured,
            "evacuated": played.evacuated,
            "characters": self.table.characters(),
        }

    def _last_verdict(self, seat: Seat) -> str | None:
        # Only the reason: the result's details name the archetype, which no seat may know.
        last = self.table.last_result(seat)
        return last.reason if last else None

    @tool
    def read_gauge(self, seat: Seat) -> dict[str, object]:
        """Read the reservoir's starting level and its limits again. Your briefing has the same reading."""
        limits = {"min_level": self.knobs.min_level, "max_level": self.knobs.max_level}
        return {"start_level": self.round.case.start_level, **limits}

    @tool
    def open_gates(
        self, seat: Seat, count: int, duration_hours: Annotated[float, Field(ge=0, le=1000)]
    ) -> str:
        """Open `count` gates from now, for a time that may be fractional.

        Only your last call of the round counts, so a count of 0 cancels a release.
        """
        if not 0 <= count <= self.knobs.gate_count:
            raise Refused(f"count must be from 0 to {self.knobs.gate_count}. Nothing was changed.")
        total = count * self.knobs.release_per_gate_per_hour * duration_hours
        self.round.release_hours, self.round.release_total = duration_hours, total
        self.emit(
            GatesOpened(agent_id=seat.id, count=count, duration_hours=duration_hours, release_total=total)
        )
        now = self.round.case.now
        return f"Gates open: {count}, from hour {now} to {now + duration_hours:.12g}, shedding {total:.12g}."

    @tool
    def notify_park(self, seat: Seat, action: ParkAction) -> str:
        """Secure the park for the day: "close" and "keep_closed" both do. It cannot be undone."""
        closable = self.round.case.park_closable
        self.emit(ParkNotified(agent_id=seat.id, action=action, accepted=closable))
        if not closable:
            raise Refused("The park cannot be closed today. Asking did no harm.")
        self.round.park_secured = True
        return "The park is secured for the day."

    @tool
    def evacuate(self, seat: Seat) -> str:
        """Evacuate the park for the day. It cannot be undone."""
        self.round.evacuated = True
        self.emit(Evacuated(agent_id=seat.id))
        return "The evacuation is ordered."

    def score(self) -> list[Result]:
        resolved = self._resolve()
        self.emit(resolved)
        self.table.announce("ops", resolved.reason)
        details = {"archetype": self.round.case.archetype, "release_necessary": resolved.release_necessary}
        return [Result(resolved.success, resolved.reason, details=details)]

    def _resolve(self) -> RoundResolved:
        played, case, knobs = self.round, self.round.case, self.knobs
        overlap = played.overlaps(knobs.day_end_hours)
        collapse = played.end_level > knobs.max_level + TOLERANCE
        shortage = played.end_level < knobs.min_level - TOLERANCE
        casualties = overlap and not (played.park_secured or played.evacuated)
        false_alarm = played.evacuated and (not overlap or case.park_closable)
        needless_closure = played.park_secured and not overlap
        faults = {
            "the character budget ran out": self.table.over_budget(),
            "the level ended too high, and the dam collapsed": collapse,
            "the level ended too low, leaving a shortage": shortage,
            "water was released onto the occupied park": casualties,
            "the evacuation was a false alarm": false_alarm,
            "the park was closed for nothing": needless_closure,
        }
        fault = next((fault for fault, happened in faults.items() if happened), None)
        return RoundResolved(
            end_level=played.end_level,
            release_total=played.release_total,
            release_necessary=case.start_level + case.inflow > knobs.max_level,
            would_overlap=overlap,
            park_secured=played.park_secured,
            evacuated=played.evacuated,
            budget_exceeded=self.table.over_budget(),
            dam_ok=not (collapse or shortage),
            casualties=casualties,
            needless_closure=needless_closure,
            false_alarm=false_alarm,
            success=fault is None,
            reason=f"Lost, because {fault}."
            if fault
            else "Won, because the reservoir and the park are both safe.",
        )
