"""Helpers for games in which a team works through stages, clearing each with an action that is judged."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self, TypeVar

from pydantic import BaseModel, Field

from glossogen.authoring.judging import Judge
from glossogen.authoring.knobs import JudgeKnobs
from glossogen.authoring.layout import Budget, Result, Seat
from glossogen.authoring.scenario import Scenario
from glossogen.authoring.tools import Refused

Outcome = Literal["saved", "over_budget", "out_of_attempts", "unfinished"]


class StagedKnobs(JudgeKnobs):
    round_time_budget_seconds: int = Field(
        ge=1, le=1_000_000, description="The characters that a team may send in a round, at one second each."
    )
    max_attempts_per_stage: int | None = Field(
        default=None, ge=1, le=1000, description="This many wrong actions at one stage lose the round."
    )


class Verdict(BaseModel):
    """Whether an action carries out the expected procedure."""

    explanation: str = Field(description="What a stranger takes from the action, and where it differs.")
    match: bool = Field(description="True only if that agrees with the expected procedure on every point.")

    @classmethod
    def given(cls, faults: Iterable[str]) -> Self:
        """Build a rules judge's verdict from the faults that it found. It is a match if there are none."""
        explanation = "; ".join(faults)
        return cls(explanation=explanation or "It agrees on every point.", match=not explanation)


@dataclass(frozen=True)
class Attempt:
    """An action that has been judged.

    `stage_index` counts from 0. `number` counts the attempts at that stage, from 1.
    """

    stage_index: int
    number: int
    expected: str
    action: str
    votes: Sequence[Verdict]

    @property
    def verdict(self) -> Verdict:
        """The first vote on the side of the majority. A tie counts as a rejection."""
        match = 2 * sum(vote.match for vote in self.votes) > len(self.votes)
        return next(vote for vote in self.votes if vote.match == match)

    @property
    def logged(self) -> dict[str, Any]:
        """The attempt as keyword arguments for the event with which a scenario logs it."""
        return {
            "stage_index": self.stage_index,
            "attempt": self.number,
            "action": self.action,
            "expected_actions": self.expected,
            "judge_match": self.verdict.match,
            "judge_explanation": self.verdict.explanation,
        }


@dataclass
class _Progress:
    attempts: list[int]
    cleared: int = 0
    outcome: Outcome | None = None


class _Stage(Protocol):
    @property
    def judge_expected_actions(self) -> str: ...


class _Case(Protocol):
    @property
    def stages(self) -> Sequence[_Stage]: ...


K = TypeVar("K", bound=StagedKnobs)
R = TypeVar("R", bound=_Case)


class StagedScenario(Scenario[K, R]):
    """Its round `R` has `stages`, each with the text `judge_expected_actions`. Every team plays them all.

    The acting seat's tool returns `await self.attempt(seat, action)`. `outcome.jinja` words an `outcome`
    for the team's last notice. A result's reason is that outcome.
    """

    action_judge: ClassVar[Judge[Verdict]]
    """The judge of each action. It is shown `expected` and `action`."""
    votes: ClassVar[int] = 1
    """How many times the judge is asked about each action. The majority decides."""
    saved_trigger: ClassVar[str] = "round_completed"
    lost_trigger: ClassVar[str] = "round_failed"
    mixed_trigger: ClassVar[str] = "all_teams_done"

    _progress: dict[str | None, _Progress]

    @abstractmethod
    def observe(self, stage_index: int) -> dict[str, object]:
        """Return what the acting seat sees of a stage.

        For each stage after the first, the seat gets this in the result of the action that cleared the one
        before.
        """

    def on_stage(self, team: str | None, stage_index: int) -> None:
        """Called when a team reaches a stage. For the first stage, that is before the briefings."""

    def on_attempt(self, seat: Seat, attempt: Attempt) -> None:
        """Called with each judged action, before its verdict takes effect. Log the attempt here."""

    async def attempt(self, seat: Seat, action: str) -> dict[str, object]:
        """Judge an action. The result has `accepted`, `detail`, and `next` if a new stage has begun."""
        if not action.strip():
            raise Refused("The action is empty. Describe what you do.")
        progress = self._progress[seat.team]
        index = progress.cleared
        expected = self.round.stages[index].judge_expected_actions
        shown = {"expected": expected, "action": action}
        votes = [await self.judge(self.action_judge, shown) for _ in range(self.votes)]
        progress.attempts[index] += 1
        attempt = Attempt(index, progress.attempts[index], expected, action, votes)
        self.on_attempt(seat, attempt)
        self.table.cancel_wait(seat.id)
        if not attempt.verdict.match:
            cap = self.knobs.max_attempts_per_stage
            if cap is None or attempt.number < cap:
                return {"accepted": False, "detail": "That had no effect. You may try again."}
            return {"accepted": False, "detail": self._settle(seat.team, "out_of_attempts")}
        progress.cleared += 1
        if progress.cleared == len(self.round.stages):
            return {"accepted": True, "detail": self._settle(seat.team, "saved")}
        self.on_stage(seat.team, progress.cleared)
        detail = "That worked, and another problem has come to light."
        return {"accepted": True, "detail": detail, "next": self.observe(progress.cleared)}

    def last_outcome(self, seat: Seat) -> str | None:
        """Return how the seat's latest round ended.

        It is safe to show in a briefing, unlike the whole result, which gives away the number of stages.
        """
        last = self.table.last_result(seat)
        return last.reason if last else None

    def budget(self) -> Budget:
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=True)

    def on_round_start(self) -> None:
        self._progress = {team: _Progress([0] * len(self.round.stages)) for team in self.table.teams}
        for team in self.table.teams:
            self.on_stage(team, 0)

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        if self.table.over_budget(seat.team):
            self._settle(seat.team, "over_budget")

    def closing_trigger(self) -> str:
        saved = [progress.outcome == "saved" for progress in self._progress.values()]
        return self.saved_trigger if all(saved) else self.mixed_trigger if any(saved) else self.lost_trigger

    def score(self) -> list[Result]:
        return [self._result(team, progress) for team, progress in self._progress.items()]

    def debrief(self, seat: Seat) -> dict[str, object]:
        return {"outcome": self.last_outcome(seat), "characters": self.table.characters(seat.team)}

    def _settle(self, team: str | None, outcome: Outcome) -> str:
        self._progress[team].outcome = outcome
        self.table.close_team(team)
        notice = self.render("outcome.jinja", outcome=outcome)
        self.table.announce(self.table.link(team), notice)
        return notice

    def _result(self, team: str | None, progress: _Progress) -> Result:
        if progress.outcome is None:
            self._settle(team, "unfinished")
        saved = progress.outcome == "saved"
        details = {
            "stage_count": len(progress.attempts),
            "stages_cleared": progress.cleared,
            "attempts": sum(progress.attempts),
            "attempts_per_stage": progress.attempts,
        }
        # Retries are free, so such a win may owe more to guessing than to what was said.
        flags = ["won_after_retries"] if saved and max(progress.attempts) > 1 else []
        return Result(saved, str(progress.outcome), team, details, flags)
