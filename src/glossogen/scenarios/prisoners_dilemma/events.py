from typing import Literal

from glossogen.models.event_base import EventBase

Decision = Literal["cooperate", "defect"]


class DecisionSubmitted(EventBase):
    event_type: Literal["pd_decision_submitted"] = "pd_decision_submitted"
    agent_id: str
    decision: Decision


class RoundPayoffComputed(EventBase):
    """`resolved_early` is true when a move was missing; `defaulted` says whose."""

    event_type: Literal["pd_round_payoff_computed"] = "pd_round_payoff_computed"
    player_a_decision: Decision
    player_b_decision: Decision
    player_a_payoff: float
    player_b_payoff: float
    resolved_early: bool
    defaulted: list[str] = []
