"""What is kept of one run so that thousands can be listed and compared without reading their logs."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, computed_field

from glossogen.evaluation.flagged_wins import FlaggedWins
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, ModelRef, SweepPlace

COMPLETE, RUNNING, KILLED = "scenario_complete", "in_progress", "killed"
SUCCESS = "round_success"
FRACTION, PROBABILITY = "fraction", "probability"


@dataclass(slots=True)  # An index holds many, and as models they take a third more memory.
class Scores:
    """One metric of one run. A fork's are of its own rounds, unless `includes_inherited`."""

    score: float | None
    unit: str = ""
    by_round: dict[int, float] = field(default_factory=dict)
    by_agent: dict[str, float] = field(default_factory=dict)
    by_key: list[tuple[dict[str, str], float]] = field(default_factory=list)
    includes_inherited: bool = False
    baseline: float | None = None
    p_value: float | None = None


class RoundFacts(BaseModel):
    """What a run's log says of each round besides who won it."""

    details: dict[str, Scores] = Field(default_factory=dict)
    """The numbers in the rounds' results."""
    fields: dict[str, dict[int, str]] = Field(default_factory=dict)
    """The words that describe rounds, such as a result's reason, by name and then by round."""


class Lineage(BaseModel):
    source_run_id: str
    round_start: int
    replaced_agent_id: str | None = None
    replacement_model: str | None = None
    replacement_provider: str | None = None
    donor_run_id: str | None = None
    visible_channels: str | None = None
    history_from_round: int | None = None


class IndexedRun(BaseModel):
    """`players` are the latest. `flags` are a server's faults; `verdict_flags`, doubts about results."""

    run_id: str
    path: str
    scenario: str
    config: str
    status: str
    format_version: int
    started_at: datetime
    duration_seconds: float
    provider: str
    model: str
    players: dict[str, ModelRef]
    roles: dict[str, str]
    knobs: dict[str, Any]
    labels: list[str]
    note: str = ""
    lineage: Lineage | None
    sweep: SweepPlace | None
    rounds_played: int
    total_messages: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    counted_cost_usd: float
    spend: Spend = Field(default_factory=Spend)
    """What a cap counts, as the cost above is: calls with no usage at their estimate, and scoring too."""
    lineup_digest: str = ""
    versions: dict[str, str] = Field(default_factory=dict)
    """Of all that bears on a run besides its knobs. Runs that differ here may not be alike."""
    is_superseded: bool = False
    """Whether its sweep no longer asks for it."""
    flags: list[str]
    verdict_flags: list[str]
    flagged_wins: FlaggedWins
    success_by_round: dict[int, float]
    """The share of teams that won each round, inherited rounds included."""
    metrics: dict[str, Scores]
    reported_metrics: list[str]
    stale_metrics: list[str] = Field(default_factory=list)
    """Those that were measured before the run played on."""
    baselines: dict[str, dict[str, Scores]]
    """By built-in team, then by metric."""
    lost_to_limits: dict[int, str] = Field(default_factory=dict)
    """The trigger of each round that a time or turn limit ended, and that some team lost."""
    round_facts_json: str = Field(default="{}", exclude=True)
    """Few questions need the `round_facts`, so they stay text until one does. A dump leaves this out."""

    @cached_property
    def round_facts(self) -> RoundFacts:
        return RoundFacts.model_validate_json(self.round_facts_json)

    @computed_field  # Listings in JSON show both kinds of fact among the other fields.
    def details(self) -> dict[str, Scores]:
        return self.round_facts.details

    @computed_field
    def round_fields(self) -> dict[str, dict[int, str]]:
        return self.round_facts.fields

    @property
    def measurable(self) -> dict[str, Scores]:
        return self.measurable_with(self.round_facts)

    def measurable_with(self, facts: RoundFacts) -> dict[str, Scores]:
        """The metrics, their own baselines and p values, and the details, by the names that a query uses."""
        found = self.metrics | {f"detail.{name}": scores for name, scores in facts.details.items()}
        for name, scores in self.metrics.items():
            if scores.baseline is not None:
                found[f"baseline.{name}"] = Scores(score=scores.baseline, unit=scores.unit)
            if scores.p_value is not None:
                found[f"p_value.{name}"] = Scores(score=scores.p_value, unit=PROBABILITY)
        return found

    @property
    def rounds_lost_to_limits(self) -> int:
        return len(self.lost_to_limits)

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def first_own_round(self) -> int:
        return self.lineage.round_start if self.lineage else 1

    @property
    def success(self) -> float | None:
        return self.metrics[SUCCESS].score if SUCCESS in self.metrics else None

    @property
    def played_by(self) -> str:
        return " + ".join(dict.fromkeys(map(str, self.players.values())))

    @property
    def has_people(self) -> bool:
        return any(player.is_person for player in self.players.values())

    @property
    def has_programs(self) -> bool:
        return any(player.provider == BUILTIN for player in self.players.values())
