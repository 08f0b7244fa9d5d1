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
    """A measurement's value in one round."""

    round_number: int
    value: float
    note: str = ""


class AgentValue(Record):
    """A measurement's value for one seat."""

    agent_id: str
    value: float
    note: str = ""


class Measurement(Record):
    """One score of a run, with its values by round and by seat.

    `n` is the size of the sample. `baseline` is what the score should be compared with, such as its value by
    chance, and `p_value` is that of the comparison.
    """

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
"""A metric yields nothing for a run that it does not apply to. It never yields a zero instead."""


class Unavailable(GlossogenError):
    """Raise it when a metric lacks something that only the user can supply, such as a judge.

    `--metrics all` skips such a metric instead of failing.
    """


def for_team(metric_name: str, team_id: str | None) -> str:
    """The name of one team's measurement, such as `round_success_team_a`."""
    return f"{metric_name}_{team_id}" if team_id else metric_name


def in_team_order(teams: Iterable[str | None]) -> list[str | None]:
    """The distinct teams, sorted by name, with None first."""
    return sorted(set(teams), key=lambda team: team or "")


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """Collect (key, value) pairs into a list of values for each key, in the order in which they come."""
    groups: dict[K, list[T]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def round_values(values: Mapping[int, float]) -> list[RoundValue]:
    """Turn values by round number into a measurement's `per_round`."""
    return [RoundValue(round_number=number, value=values[number]) for number in sorted(values)]


def agent_values(values: Mapping[str, float]) -> list[AgentValue]:
    """Turn values by seat id into a measurement's `per_agent`."""
    return [AgentValue(agent_id=agent_id, value=values[agent_id]) for agent_id in sorted(values)]
