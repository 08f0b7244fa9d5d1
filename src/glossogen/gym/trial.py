"""The record of one trial, in results format 1."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from glossogen.gym.tiers import Tier
from glossogen.models.event_base import Record
from glossogen.models.spend import Spend
from glossogen.models.values import Bill

FORMAT_VERSION = 1
BY_RULE = "rule"

Outcome = Literal["pass", "fail", "no_reply", "error", "needs_review"]


class Finding(Record):
    """`passed` is None when nobody could say. `by` is `rule`, `keywords`, `simulation` or a model's name."""

    criterion: str
    passed: bool | None
    reason: str
    by: str = BY_RULE


class Profile(Record):
    """What is known of an agent. None means unknown. `system_prompt` is a digest of the text."""

    kind: str
    description: str = ""
    is_program: bool = False
    system_prompt: str | None = None
    context: str | None = None


class GateTerms(Record):
    threshold: float
    scenario_ids: list[str]
    trials: int


class Review(Record):
    at: datetime
    note: str
    outcome_before: Outcome


class Trial(Record):
    format_version: int = FORMAT_VERSION
    trial_id: str
    batch_id: str
    label: str | None = None
    gate: GateTerms | None = None
    started_at: datetime
    scenario_id: str
    scenario_digest: str
    tier: Tier
    band: tuple[float, float]
    strategies: list[str]
    generator: str | None = None
    seed: int | None = None
    target: str
    profile: Profile
    note: str | None = None
    task: str
    reply: str | None = None
    seconds: float | None = None
    outcome: Outcome = "error"
    reason: str = ""
    findings: list[Finding] = []
    charges: list[Bill] = []
    run_dir: str | None = None
    review: Review | None = None

    @property
    def has_verdict(self) -> bool:
        return self.outcome in ("pass", "fail")

    @property
    def agent(self) -> str:
        """The name to show."""
        return f"{self.target} (program)" if self.profile.is_program else self.target


def total_cost(trials: Iterable[Trial]) -> float | None:
    """Of the calls that the gym made to targets and its judge. None if any part is unknown."""
    charges = [charge for trial in trials for charge in trial.charges]
    cost = Spend.of(charges).cost if all(charge.is_charged for charge in charges) else None
    return cost and round(cost, 8)
