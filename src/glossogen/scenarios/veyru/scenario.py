from collections.abc import Iterator
from random import Random
from typing import Any

from pydantic import Field

from glossogen.authoring import (
    Budget,
    Channel,
    Rotation,
    RotationKnobs,
    RoundNumbers,
    Seat,
    team_channels,
    tool,
)
from glossogen.authoring.staged import Attempt, StagedKnobs, StagedScenario
from glossogen.scenarios.veyru.cases import BANK, MOTIFS, cure_table, cures, draw_case
from glossogen.scenarios.veyru.events import CaseOverridden, CaseStarted, StabilizationJudged
from glossogen.scenarios.veyru.injection import injected_case, payload_problems, payload_warnings
from glossogen.scenarios.veyru.judge import JUDGE
from glossogen.scenarios.veyru.meanings import in_words, read_meanings
from glossogen.scenarios.veyru.reference import PROGRAMS

OBSERVER = "field_observer"
ENGINEER = "stabilization_engineer"


class Knobs(StagedKnobs, RotationKnobs):
    easy_round_numbers: RoundNumbers = Field(description="Rounds with a single motif, of priority 1 or 2.")

    @property
    def payloads(self) -> dict[int, dict[str, Any]]:
        """The injected cases, by round."""
        return {each.at_round: each.payload for each in self.scheduled_events if each.type == "inject_case"}

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.postmortem_after_swap and not self.postmortem_enabled:
            yield "postmortem_after_swap must be false when postmortem_enabled is"
        for number, payload in self.payloads.items():
            for problem in payload_problems(payload):
                yield f"scheduled_events: in the case for round {number}, {problem}"

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        for number, payload in self.payloads.items():
            for warning in payload_warnings(payload):
                yield f"scheduled_events: in the case for round {number}, {warning}"


class Veyru(StagedScenario[Knobs, CaseStarted]):
    """An observer sees a failing Veyru, and a remote engineer knows this round's cures.

    Every character that they send costs the Veyru a second, so they must learn to be brief.
    """

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    in_words = staticmethod(in_words)
    action_judge = JUDGE
    saved_trigger = "veyru_stabilized"
    lost_trigger = "veyru_collapsed"
    mixed_trigger = "veyru_mixed_outcome"

    @property
    def _rotation(self) -> Rotation:
        return Rotation(self.knobs, self.round_number)

    def seats(self) -> list[Seat]:
        observer_id = "observer" if self.knobs.two_teams else OBSERVER
        observer = Seat(observer_id, [self.stabilize_veyru], role=OBSERVER, name="Field Observer")
        return self._rotation.seats(observer, [Seat(ENGINEER)])

    def channels(self) -> list[Channel]:
        discussing = self.knobs.postmortem_after_swap or not self._rotation.has_newcomer
        return [channel for channel in team_channels(self.seats()) if discussing or not channel.postmortem]

    def budget(self) -> Budget:
        if payload := self.knobs.payloads.get(self.round_number):
            return Budget(self.inject(payload).time_budget_seconds, limit_is_safe=True)
        return super().budget()

    def deal(self, rng: Random) -> CaseStarted:
        easy = self.round_number in self.knobs.easy_round_numbers
        return draw_case(rng, self.round_number, self.knobs.round_time_budget_seconds, easy=easy)

    def inject(self, payload: dict[str, Any]) -> CaseStarted:
        return injected_case(payload)

    def on_round_start(self) -> None:
        case = self.round
        if self.round_number in self.knobs.payloads:
            self.emit(CaseOverridden(case_number=case.case_number, failure_name=case.failure_name))
        self.emit(case)
        self._rotation.carry_out(self.table, "field observer")
        for channel in team_channels(self.table.seats):
            if channel.postmortem and self._rotation.is_swap_round:
                self.table.clear_history(channel.id, "team swap")
        super().on_round_start()

    def standing(self, seat: Seat) -> dict[str, object]:
        if seat.role == OBSERVER:
            return {"kit": BANK.kit}
        return {
            "glossary": [{"name": motif.name, "symptoms": motif.symptoms} for motif in MOTIFS],
            "templates": sorted(motif.procedure for motif in MOTIFS),
        }

    def view(self, seat: Seat) -> dict[str, object]:
        news: dict[str, object] = {"outcome": self.last_outcome(seat), "new_partner": None}
        if self._rotation.is_swap_round and self.knobs.announce_swap:
            news["new_partner"] = self._seat(seat.team, ENGINEER if seat.role == OBSERVER else OBSERVER).name
        if seat.role == OBSERVER:
            return news | {"location": self.round.location} | self.observe(0)
        added = {each.motif_name: each.symptom_phrases for each in self.round.engineer_addendum}
        return news | {"added_motifs": added, "cures": cure_table(self.round)}

    def observe(self, stage_index: int) -> dict[str, object]:
        return {"symptoms": self.round.stages[stage_index].observable_symptoms}

    @tool
    async def stabilize_veyru(self, seat: Seat, action: str) -> dict[str, object]:
        """Treat the Veyru's current symptoms. Describe the whole of one procedure in plain English."""
        result = await self.attempt(seat, action)
        for listener in self.table.seats:
            if listener.status == "listening":
                self.table.notify(listener.id, self.render("overheard.jinja", action=action, result=result))
        return result

    def on_stage(self, team: str | None, stage_index: int) -> None:
        stage = self.round.stages[stage_index]
        self.table.convey(self._seat(team, OBSERVER).id, [stage.motif_name])
        if cure := cures().get(stage.judge_expected_actions):
            self.table.convey(self._seat(team, ENGINEER).id, cure)
        if stage_index:
            self.table.announce(self.table.link(team), "The treatment took, but new symptoms have appeared.")

    def on_attempt(self, seat: Seat, attempt: Attempt) -> None:
        self.emit(StabilizationJudged(agent_id=seat.id, team_id=seat.team, **attempt.logged))

    def _seat(self, team: str | None, role: str) -> Seat:
        playing = (seat for seat in self.table.seats if seat.status == "playing")
        return next(seat for seat in playing if (seat.team, seat.role) == (team, role))
