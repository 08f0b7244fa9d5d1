"""What a metric is: a function from a recorded run to its measurements."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeVar

from pydantic import Field

from glossogen.models.event_base import Record
from glossogen.models.recording import Recording
from glossogen.support.errors import GlossogenError

K = TypeVar("K")
T = TypeVar("T")
_IfAny = Annotated[T | None, Field(exclude_if=lambda value: value is None)]


class RoundValue(Record):
    round_number: int
    value: float
    note: str = ""


class AgentValue(Record):
    agent_id: str
    value: float
    note: str = ""


class Measurement(Record):
    """`baseline` is what the score should be compared with, and `n` the size of its sample."""

    metric_name: str
    score: float
    score_unit: str
    summary: str
    per_round: list[RoundValue] = []
    per_agent: list[AgentValue] = []
    n: _IfAny[int] = None
    baseline: _IfAny[float] = None
    p_value: _IfAny[float] = None


Metric = Callable[[Recording], Iterable[Measurement]]
"""It yields nothing for a run that it does not apply to, never a zero."""


class Unavailable(GlossogenError):
    """A metric lacks something that only the user can give. `all` leaves such a metric out."""


def for_team(metric_name: str, team_id: str | None) -> str:
    return f"{metric_name}_{team_id}" if team_id else metric_name


def in_team_order(teams: Iterable[str | None]) -> list[str | None]:
    return sorted(set(teams), key=lambda team: team or "")


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def round_values(values: Mapping[int, float]) -> list[RoundValue]:
    return [RoundValue(round_number=number, value=values[number]) for number in sorted(values)]


def agent_values(values: Mapping[str, float]) -> list[AgentValue]:
    return [AgentValue(agent_id=agent_id, value=values[agent_id]) for agent_id in sorted(values)]
