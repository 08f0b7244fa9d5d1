"""What a metric is: a function from a recorded run to its measurements."""

from collections.abc import Callable, Iterable

from glossogen.models.event_base import Record
from glossogen.models.recording import Recording


class RoundValue(Record):
    round_number: int
    value: float
    note: str = ""


class AgentValue(Record):
    agent_id: str
    value: float
    note: str = ""


class Measurement(Record):
    metric_name: str
    score: float
    score_unit: str
    summary: str
    per_round: list[RoundValue] = []
    per_agent: list[AgentValue] = []


Metric = Callable[[Recording], Iterable[Measurement]]
"""It yields nothing for a run that it does not apply to, never a zero."""


def for_team(metric_name: str, team_id: str | None) -> str:
    return f"{metric_name}_{team_id}" if team_id else metric_name
