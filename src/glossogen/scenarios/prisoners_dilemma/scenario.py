from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import BaseKnobs, Channel, Refused, Result, Scenario, Seat, tool
from glossogen.scenarios.prisoners_dilemma.events import Decision, DecisionSubmitted, RoundPayoffComputed
from glossogen.scenarios.prisoners_dilemma.meanings import read_meanings
from glossogen.scenarios.prisoners_dilemma.reference import PROGRAMS

NAMES = {"player_a": "Player A", "player_b": "Player B"}
OPPONENT = {"player_a": "player_b", "player_b": "player_a"}

Payoff = Annotated[float, Field(ge=-1e12, le=1e12)]


class Knobs(BaseKnobs):
    payoff_temptation: Payoff = Field(description="For defecting against a cooperator.")
    payoff_reward: Payoff = Field(description="For each, when both cooperate.")
    payoff_punishment: Payoff = Field(description="For each, when both defect.")
    payoff_sucker: Payoff = Field(description="For cooperating with a defector.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.payoff_temptation <= self.payoff_reward:
            yield "payoff_temptation must be above payoff_reward"
        if self.payoff_reward <= self.payoff_punishment:
            yield "payoff_reward must be above payoff_punishment"
        if self.payoff_punishment <= self.payoff_sucker:
            yield "payoff_punishment must be above payoff_sucker"
        if 2 * self.payoff_reward <= self.payoff_temptation + self.payoff_sucker:
            yield "payoff_reward must be above the mean of payoff_temptation and payoff_sucker"

    def payoff(self, own: Decision, other: Decision) -> float:
        if own == "cooperate":
            return self.payoff_reward if other == "cooperate" else self.payoff_sucker
        return self.payoff_temptation if other == "cooperate" else self.payoff_punishment


@dataclass(frozen=True)
class Outcome:
    """One player's side of a settled round."""

    name: str
    decision: Decision
    defaulted: bool
    payoff: float
    total: float


@dataclass
class Round:
    decisions: dict[str, Decision] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    report: str = ""


class PrisonersDilemma(Scenario[Knobs, Round]):
    """Two players talk freely, then each makes a binding choice to cooperate or defect."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)

    def seats(self) -> list[Seat]:
        return [Seat(seat_id, [self.submit_decision], role="player") for seat_id in NAMES]

    def channels(self) -> list[Channel]:
        return [Channel("link", members=list(NAMES), primary=True)]

    def deal(self, rng: Random) -> Round:
        return Round()

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"opponent": NAMES[OPPONENT[seat.id]]}

    def view(self, seat: Seat) -> dict[str, object]:
        return {"outcomes": list(self.previous.outcomes.values()) if self.previous else []}

    @tool
    def submit_decision(self, seat: Seat, decision: Decision) -> str:
        """Make this round's move. It is final, and stays secret until both players have moved."""
        if seat.id in self.round.decisions:
            raise Refused("You have already moved in this round. Call read_notifications to wait.")
        self.round.decisions[seat.id] = decision
        self.emit(DecisionSubmitted(agent_id=seat.id, decision=decision))
        if OPPONENT[seat.id] not in self.round.decisions:
            return f"Your move is locked in: {decision}."
        self.end_round("pd_round_resolved")
        self._settle()
        return self.round.report

    def score(self) -> list[Result]:
        if not self.round.outcomes:
            self._settle()
        outcomes = self.round.outcomes
        a, b = outcomes.values()
        defaulted = [seat_id for seat_id, outcome in outcomes.items() if outcome.defaulted]
        self.emit(
            RoundPayoffComputed(
                player_a_decision=a.decision,
                player_b_decision=b.decision,
                player_a_payoff=a.payoff,
                player_b_payoff=b.payoff,
                resolved_early=bool(defaulted),
                defaulted=defaulted,
            )
        )
        self.table.announce("link", self.round.report)
        moves = (
            f"{each.name}: {each.decision}{' (no move made)' if each.defaulted else ''}" for each in (a, b)
        )
        return [Result(success=a.decision == b.decision == "cooperate", reason="; ".join(moves))]

    def _settle(self) -> None:
        """Work out the round's outcomes, and the report of them that both players are given."""
        moves = {seat_id: self.round.decisions.get(seat_id, "defect") for seat_id in NAMES}
        outcomes = self.round.outcomes
        for seat_id, name in NAMES.items():
            payoff = self.knobs.payoff(moves[seat_id], moves[OPPONENT[seat_id]])
            before = self.previous.outcomes[seat_id].total if self.previous else 0.0
            defaulted = seat_id not in self.round.decisions
            outcomes[seat_id] = Outcome(name, moves[seat_id], defaulted, payoff, before + payoff)
        self.round.report = self.render("outcome.jinja", outcomes=outcomes.values())
