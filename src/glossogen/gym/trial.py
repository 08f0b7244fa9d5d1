"""The record of one trial, in results format 1."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from glossogen.gym.tiers import Tier
from glossogen.gym.transcript import Step
from glossogen.models.event_base import Record
from glossogen.models.spend import Spend
from glossogen.models.values import Bill

FORMAT_VERSION = 1
BY_RULE = "rule"

_REASONING = "Reasoning, not graded"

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


class EarlierVerdict(Record):
    outcome: Outcome
    reason: str
    findings: list[Finding]
    scenario_digest: str
    until: datetime
    ended_by: Literal["review", "regrade"]


class Trial(Record):
    """A trial of more than one exchange has a `transcript`. A probe is one whose size a search chose."""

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
    size: int | None = None
    is_probe: bool = False
    script_digest: str | None = None
    cast: dict[str, str] = {}
    reasoning: str | None = None
    transcript: list[Step] = []
    state: dict[str, Any] | None = None
    history: list[EarlierVerdict] = []
    unused_rulings: list[Finding] = []
    """What a judge had ruled when a regrade stopped short of a verdict. The next regrade uses them."""

    @property
    def has_verdict(self) -> bool:
        return self.outcome in ("pass", "fail")

    @property
    def agent(self) -> str:
        """The name to show."""
        return f"{self.target} (program)" if self.profile.is_program else self.target

    @property
    def can_be_reviewed(self) -> bool:
        return self.has_verdict or self.reply is not None

    @property
    def passages(self) -> list[tuple[str, str]]:
        """All that was said, in order, each part under its heading."""
        if not self.transcript:
            reasoning = [(_REASONING, self.reasoning)] if self.reasoning else []
            return [
                ("Task", self.task),
                *reasoning,
                ("Reply", "(none)" if self.reply is None else self.reply),
            ]
        passages = [("Task", self.task)] if self.cast else []
        for step in self.transcript:
            passages += [(_REASONING, step.reasoning)] if step.reasoning else []
            passages.append((step.heading, step.text))
        return passages

    def overturn(self, by: Literal["review", "regrade"], outcome: Outcome, reason: str) -> None:
        kept = self.model_dump(include={"outcome", "reason", "findings", "scenario_digest"})
        self.history = [*self.history, EarlierVerdict(**kept, until=datetime.now(UTC), ended_by=by)]
        self.outcome, self.reason = outcome, reason


def total_cost(trials: Iterable[Trial]) -> float | None:
    """The cost of the gym's calls to targets and to its judge, or None if any part is unknown."""
    charges = [charge for trial in trials for charge in trial.charges]
    cost = Spend.of(charges).cost if all(charge.is_charged for charge in charges) else None
    return cost and round(cost, 8)
