from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import (
    Budget,
    Channel,
    Refused,
    Result,
    Rotation,
    RotationKnobs,
    RoundNumbers,
    Scenario,
    Seat,
    Weights,
    team_channels,
    tool,
    weight_problems,
    weighted,
)
from glossogen.scenarios.container_yard_stacking.events import CaseStarted, Job, MoveJudged, Slot
from glossogen.scenarios.container_yard_stacking.meanings import read_meanings
from glossogen.scenarios.container_yard_stacking.pictures import draw_boards
from glossogen.scenarios.container_yard_stacking.reference import PROGRAMS
from glossogen.scenarios.container_yard_stacking.yard import ATTRIBUTES, BUNDLES, Yard, draw_batch

SPOTTER, PLANNER, CRANE = "yard_operator", "logistics_planner", "crane_operator"
_ENDINGS: dict[str | None, str] = {
    "all_agents_idle": "Everyone was waiting",
    "max_agent_turns": "A seat ran out of turns",
}


class Knobs(RotationKnobs):
    round_time_budget_seconds: int = Field(
        ge=1, le=10**9, description="A team fails on reaching this many characters in a round."
    )
    easy_round_numbers: RoundNumbers = Field(description="Rounds that have a single container.")
    batch_size_values: list[Annotated[int, Field(ge=1, le=len(BUNDLES))]] = Field(
        description="The numbers of containers that a round can have."
    )
    batch_size_weights: Weights = Field(description="How likely each of batch_size_values is.")
    yard_slot_count: int = Field(default=20, le=2000, description="How many slots the yard has.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from weight_problems("batch_size", self.batch_size_values, self.batch_size_weights)
        needed = 2 * max(self.batch_size_values, default=1) + 2
        if self.yard_slot_count < needed:
            yield f"yard_slot_count must be at least {needed}: twice the largest batch, and two more"


@dataclass(frozen=True)
class Round:
    batch: list[Job]
    yards: dict[str | None, Yard]

    @cached_property
    def reports(self) -> dict[str, dict[int, str]]:
        """The spotter's and the planner's: the containers in words, in the order of that seat's own slots."""
        named = [(job, str(job.container)) for job in self.batch]
        return {
            SPOTTER: dict(sorted((job.intake_slot, name) for job, name in named)),
            PLANNER: dict(sorted((job.target_slot, name) for job, name in named)),
        }


class ContainerYardStacking(Scenario[Knobs, Round]):
    """A spotter knows where each container is, a planner where it belongs. A crane must join the two."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    meanings_are_lists = True
    boards = staticmethod(draw_boards)

    @property
    def _rotation(self) -> Rotation:
        return Rotation(self.knobs, self.round_number)

    @property
    def _slots(self) -> range:
        return range(1, self.knobs.yard_slot_count + 1)

    def seats(self) -> list[Seat]:
        return self._rotation.seats(Seat(CRANE, [self.move_container]), [Seat(SPOTTER), Seat(PLANNER)])

    def channels(self) -> list[Channel]:
        seats = self.seats()
        channels = team_channels(seats)
        if self.knobs.postmortem_after_swap or not self._rotation.has_newcomer:
            return channels
        old_hands = [seat.id for seat in seats if seat.role != CRANE]
        return [
            replace(channel, members=[each for each in channel.members if each in old_hands])
            if channel.postmortem
            else channel
            for channel in channels
        ]

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=False)

    def deal(self, rng: Random) -> Round:
        knobs = self.knobs
        size = weighted(rng, knobs.batch_size_values, knobs.batch_size_weights)
        if self.round_number in knobs.easy_round_numbers:
            size = 1
        batch = draw_batch(rng, size, knobs.yard_slot_count)
        yards = {
            seat.team: Yard(knobs.yard_slot_count, {job.intake_slot: job for job in batch})
            for seat in self.seats()
        }
        return Round(batch, yards)

    def on_round_start(self) -> None:
        self._rotation.carry_out(self.table, "Crane Operator")
        row = {job.intake_slot: job.container for job in self.round.batch}
        self.emit(
            CaseStarted(
                case_number=self.round_number,
                round_time_budget_seconds=self.knobs.round_time_budget_seconds,
                yard_slot_count=self.knobs.yard_slot_count,
                initial_row=[Slot(slot=slot, container=row.get(slot)) for slot in self._slots],
                batch=self.round.batch,
            )
        )
        for seat in self.table.seats:
            if seat.role != CRANE:
                # Both reports list the same containers, so what either adds is each one's slot.
                report = self.round.reports[seat.role]
                slots = sorted(report, key=report.__getitem__)
                self.table.convey(seat.id, slots + [0] * (max(self.knobs.batch_size_values) - len(slots)))

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"attributes": ATTRIBUTES, "slot_count": self.knobs.yard_slot_count}

    def view(self, seat: Seat) -> dict[str, object]:
        view: dict[str, object] = {"last": self.table.last_result(seat)}
        if seat.role != CRANE:
            return view | {"report": dict(self.round.reports[seat.role])}
        yard = self.round.yards[seat.team]
        return view | {
            "full_slots": [slot for slot in self._slots if yard.is_full(slot)],
            "empty_slots": [slot for slot in self._slots if not yard.is_full(slot)],
        }

    def debrief(self, seat: Seat) -> dict[str, object]:
        filled_bays = list(self.round.yards[seat.team].placed)
        return super().debrief(seat) | {"batch": self.round.batch, "filled_bays": filled_bays}

    @tool
    def move_container(self, seat: Seat, from_slot: int, to_slot: int) -> str:
        """Move the container in from_slot to the empty to_slot. Anywhere but its own bay loses the round."""
        yard = self.round.yards[seat.team]
        job = yard.waiting.get(from_slot)
        verdict = yard.check(from_slot, to_slot)
        obstacle = yard.obstacle(from_slot, to_slot)
        outcome = obstacle or yard.move(from_slot, to_slot)
        self.emit(
            MoveJudged(
                agent_id=seat.id,
                team_id=seat.team,
                step_index=[each.intake_slot for each in self.round.batch].index(from_slot) + 1 if job else 0,
                submitted_from_slot=from_slot,
                submitted_to_slot=to_slot,
                verdict=verdict,
                accepted=verdict.to_slot_correct,
                soft_rejected=obstacle is not None,
                explanation=outcome,
            )
        )
        if obstacle:
            raise Refused(f"{obstacle} Nothing was moved, and you may try again.")
        if yard.wrong_move or not yard.waiting:
            self.table.close_team(seat.team)
        if yard.wrong_move:
            return f"{outcome} The round is lost."
        self.table.announce(self.table.link(seat.team), outcome)
        return outcome

    def closing_trigger(self) -> str:
        unfinished = any(yard.waiting for yard in self.round.yards.values())
        return "round_failed" if unfinished else "round_completed"

    def score(self) -> list[Result]:
        results = [self._result(team) for team in self.table.teams]
        for result in results:
            self.table.announce(self.table.link(result.team), self.render("verdict.jinja", last=result))
        return results

    def _result(self, team: str | None) -> Result:
        # Each of the first three closes the team, so no two of them can happen in one round.
        yard = self.round.yards[team]
        if not yard.waiting:
            outcome, reason = "placed_all", "Every container is in its bay."
        elif yard.wrong_move:
            outcome, reason = "wrong_move", yard.wrong_move
        elif self.table.over_budget(team):
            outcome, reason = "over_budget", "The character budget ran out."
        else:
            why = _ENDINGS.get(self.table.trigger, "Time ran out")
            outcome, reason = "unfinished", f"{why} before every container was placed."
        details = {"outcome": outcome, "batch_size": len(self.round.batch), "placed": len(yard.placed)}
        return Result(success=not yard.waiting, reason=reason, team=team, details=details)
