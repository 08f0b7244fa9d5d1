from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Annotated

from pydantic import BaseModel, Field

from glossogen.authoring import Budget, Channel, Result, Scenario, Seat, team_channels, tool
from glossogen.authoring.incidents import (
    IncidentCount,
    IncidentKnobs,
    count_problems,
    count_warnings,
    draw_incidents,
    possible_counts,
)
from glossogen.scenarios.satellite_contact_window.cases import BANK, PAIR_OF, Case, Pattern, draw_case
from glossogen.scenarios.satellite_contact_window.events import CaseStarted, CommandSequenceJudged, Step
from glossogen.scenarios.satellite_contact_window.judge import JUDGE, Verdict
from glossogen.scenarios.satellite_contact_window.meanings import read_meanings
from glossogen.scenarios.satellite_contact_window.reference import PROGRAMS, most_characters

OPERATOR, ENGINEER, DIRECTOR = "telemetry_operator", "subsystem_engineer", "flight_director"


class Knobs(IncidentKnobs):
    pattern_count_min: IncidentCount = Field(description="The fewest patterns in a round that is not easy.")
    pattern_count_max: IncidentCount = Field(
        description="The most patterns in a round, up to the fewest + 2."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from count_problems("pattern_count", self.pattern_count_min, self.pattern_count_max)

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        counts = (self.pattern_count_min, self.pattern_count_max, len(BANK.patterns))
        yield from count_warnings("pattern_count", *counts)
        needed = most_characters(possible_counts(*counts)[-1], self.strict_split)
        if self.round_time_budget_seconds < needed:
            yield (
                f"round_time_budget_seconds {self.round_time_budget_seconds} is below the {needed} "
                "characters that the reference code may need, so not every round is known to be winnable"
            )


class Command(BaseModel, extra="forbid"):
    action: str
    wait_seconds: int = Field(ge=0, le=86_400)


@dataclass
class Round:
    case: Case
    submitted: list[Step] | None = None
    verdict: Verdict | None = None


class SatelliteContactWindow(Scenario[Knobs, Round]):
    """A ground team of three has one chance in each pass to send a satellite the right commands."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)

    def seats(self) -> list[Seat]:
        return [Seat(OPERATOR, [self.send_command_sequence]), Seat(ENGINEER), Seat(DIRECTOR)]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats())

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=True)

    def deal(self, rng: Random) -> Round:
        knobs = self.knobs
        patterns = draw_incidents(
            self.rng("patterns"),
            BANK.patterns,
            knobs.pattern_count_min,
            knobs.pattern_count_max,
            self.round_number,
        )
        return Round(draw_case(rng, patterns, knobs.round_time_budget_seconds, knobs.strict_split))

    def on_round_start(self) -> None:
        case = self.round.case
        self.emit(
            CaseStarted(
                case_number=self.round_number,
                patterns=case.patterns,
                wait_offset=case.wait_offset,
                expected_sequence=case.expected,
                envelope=case.envelope,
                round_time_budget_seconds=self.knobs.round_time_budget_seconds,
            )
        )
        is_active = [case.has(pattern) for pattern in BANK.patterns]
        if self.knobs.strict_split:
            self.table.convey(OPERATOR, is_active)
            self.table.convey(ENGINEER, [case.wait_offset])
            authorized = case.envelope.authorized_actions
            self.table.convey(DIRECTOR, [first in authorized for first, _ in BANK.action_pairs])
        else:
            self.table.convey(ENGINEER, [case.wait_offset, *is_active])

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"strict_split": self.knobs.strict_split}

    def view(self, seat: Seat) -> dict[str, object]:
        case, last = self.round.case, self.table.last_result(seat)
        if seat.id == OPERATOR:
            return {"last": last, "readings": case.readings}
        if seat.id == DIRECTOR:
            return {"last": last, "envelope": case.envelope}
        shown = [pattern for pattern in BANK.patterns if self.knobs.strict_split or case.has(pattern)]
        return {"last": last, "patterns": [self._manual_entry(pattern) for pattern in shown]}

    def _manual_entry(self, pattern: Pattern) -> dict[str, object]:
        actions = [
            PAIR_OF[step.action] if self.knobs.strict_split else [step.action] for step in pattern.steps
        ]
        steps = list(zip(actions, pattern.waits(self.round.case.wait_offset), strict=True))
        return {"name": pattern.name, "readings": pattern.readings, "steps": steps}

    @tool
    async def send_command_sequence(
        self, seat: Seat, commands: Annotated[list[Command], Field(min_length=1)]
    ) -> str:
        """Send the satellite the whole sequence, in order: each action's exact name and the wait after it.

        You have one submission in each round. Right or wrong, it ends the round.
        """
        case, over_budget = self.round.case, self.table.over_budget()
        submitted = self.round.submitted = [Step(**command.model_dump()) for command in commands]
        shown = {
            "expected_sequence": case.expected,
            "envelope": case.envelope.model_dump(exclude={"notes", "remaining_window_seconds"}),
            "submitted_sequence": submitted,
        }
        verdict = self.round.verdict = await self.judge(JUDGE, shown)
        self.emit(
            CommandSequenceJudged(
                agent_id=seat.id,
                expected_sequence=case.expected,
                submitted_sequence=submitted,
                envelope=case.envelope,
                overall_success=verdict.passed,
                budget_exceeded=over_budget,
                **verdict.model_dump(),
            )
        )
        self.end_round("satellite_recovered" if verdict.passed else "command_sequence_rejected")
        return self._outcome()

    def closing_trigger(self) -> str:
        return "contact_window_closed"

    def score(self) -> list[Result]:
        case, verdict, outcome = self.round.case, self.round.verdict, self._outcome()
        success = verdict is not None and verdict.passed
        self.table.announce("link", outcome)
        details = {
            "pattern_count": len(case.patterns),
            "step_count": len(case.expected),
            "submitted": verdict is not None,
        }
        # A model judge can err where plain comparison cannot.
        misjudged = success != (self.round.submitted == case.expected)
        flags = ["judge_contradicts_exact_match"] if misjudged else []
        return [Result(success, outcome, details=details, flags=flags)]

    def _outcome(self) -> str:
        return self.render("outcome.jinja", verdict=self.round.verdict, over_budget=self.table.over_budget())
