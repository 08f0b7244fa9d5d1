"""The names by which runs are grouped, filtered and measured, and the rows of each grain."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from glossogen.experiments.analysis.indexed_run import IndexedRun, Lineage, Scores

Grain = Literal["run", "round", "agent", "keyed"]
Value = str | int | float | bool | None

_DESCRIBING = ("run_id", "scenario", "config", "status", "provider", "model", "played_by")
LOST_TO_LIMITS = "rounds_lost_to_limits"
RUN_COLUMNS = (
    "rounds_played",
    LOST_TO_LIMITS,
    "total_messages",
    "model_calls",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "duration_seconds",
)
OTHER_NAMES = {"total_cost_usd": "cost_usd"}
"""GlossoGen's names for run columns. A query may use them, and they are not listed twice."""


def flat_knobs(knobs: Mapping[str, Any], prefix: str = "") -> dict[str, Value]:
    """Dots nest, and a list is its JSON."""
    flat: dict[str, Value] = {}
    for name, value in knobs.items():
        if isinstance(value, dict):
            flat |= flat_knobs(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            flat[prefix + name] = json.dumps(value) if value else "[]"  # Most are empty, and this is quicker.
        else:
            flat[prefix + name] = value
    return flat


def run_fields(run: IndexedRun) -> dict[str, Value]:
    fields: dict[str, Value] = {name: getattr(run, name) for name in (*_DESCRIBING, *RUN_COLUMNS)}
    fields["sweep"], fields["replica"] = (run.sweep.name, run.sweep.replica) if run.sweep else (None, None)
    fields |= flat_knobs(run.knobs, "knob.")
    fields |= {f"agent_model.{seat}": player.model for seat, player in run.players.items()}
    fields |= {f"lineage.{name}": getattr(run.lineage, name, None) for name in Lineage.model_fields}
    kept, last = run.first_own_round - 1, run.knobs.get("round_count")
    fields["lineage.after_round"] = kept if run.lineage else None
    fields["lineage.rounds_after"] = last - kept if run.lineage and last else None
    for label in run.labels:
        key, equals, value = label.partition("=")
        fields |= {f"label.{key}": value} if equals else {f"label_flag.{label}": True}
    return fields


def fields_of_round(run: IndexedRun, number: int) -> dict[str, Value]:
    fields: dict[str, Value] = {"round_number": number, "lost_to_limit": run.lost_to_limits.get(number)}
    fields |= {name: by_round.get(number) for name, by_round in run.round_fields.items()}
    return fields | {f"detail.{name}": scores.by_round.get(number) for name, scores in run.details.items()}


@dataclass(slots=True)
class Row:
    """One run, or one of its rounds, agents or keys. `pick` finds the row's part of a metric's scores."""

    run: IndexedRun
    shared: Mapping[str, Value]
    scores: Mapping[str, Scores]
    rounds: Sequence[int]
    pick: Callable[[Scores], float | None]
    own: Mapping[str, Value] = field(default_factory=dict)

    def get(self, name: str) -> Value:
        if name in self.own:
            return self.own[name]
        return self.shared.get(OTHER_NAMES.get(name, name), False if name.startswith("label_flag.") else None)

    def score(self, scores: Mapping[str, Scores], metric: str) -> float | None:
        return self.pick(scores[metric]) if metric in scores else None


def rows_of(run: IndexedRun, grain: Grain) -> Iterator[Row]:
    row = partial(Row, run, run_fields(run), run.measurable)
    rounds = range(run.first_own_round, max(run.knobs.get("round_count", 0), *run.success_by_round, 0) + 1)
    if grain == "run":
        yield row(rounds, lambda scores: scores.score)
    elif grain == "round":
        for number in rounds:
            yield row([number], _in_round(number), fields_of_round(run, number))
    elif grain == "agent":
        for seat, player in run.players.items():
            own = {"agent_id": seat, "agent_role": run.roles.get(seat), "agent_model": player.model}
            yield row(rounds, _of_agent(seat), own)
    else:
        for scores in run.metrics.values():
            for keys, value in scores.by_key:
                yield row(rounds, _only(scores, value), {f"key.{key}": keys[key] for key in keys})


def _in_round(number: int) -> Callable[[Scores], float | None]:
    return lambda scores: scores.by_round.get(number)


def _of_agent(seat: str) -> Callable[[Scores], float | None]:
    return lambda scores: scores.by_agent.get(seat)


def _only(owner: Scores, value: float) -> Callable[[Scores], float | None]:
    return lambda scores: value if scores is owner else None


@dataclass(frozen=True)
class Fields:
    dimensions: list[str]
    metrics: list[str]
    run_columns: list[str]


def fields_in(rows: Sequence[Row]) -> Fields:
    dimensions: set[str] = set()
    metrics: set[str] = set()
    run = None
    for row in rows:
        dimensions.update(row.own)
        if row.run is not run:
            run = row.run
            dimensions.update(row.shared)
            metrics.update(row.scores)
    return Fields(sorted(dimensions), sorted(metrics), list(RUN_COLUMNS))


def list_fields(runs: Sequence[IndexedRun], grain: Grain = "run") -> Fields:
    return fields_in([row for run in runs for row in rows_of(run, grain)])


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


def as_number(value: Value) -> float | None:
    try:
        number = None if value is None or isinstance(value, bool) else float(value)
    except ValueError:
        return None
    return number if number == number else None


def equals(value: Value, typed: str) -> bool:
    """Whether a value is what someone typed: 0.10 is 0.1, and True is true."""
    if value is None:
        return typed.lower() in ("", "null", "none")
    if isinstance(value, bool):
        return as_text(value) == typed.lower()
    return as_text(value) == typed or (not isinstance(value, str) and value == as_number(typed))


def in_natural_order(value: Value) -> tuple[int, float, str]:
    number = as_number(value)
    return (0, number, "") if number is not None else (-1 if value is None else 1, 0, as_text(value))


def short_name(name: str) -> str:
    return name.removeprefix("knob.").removeprefix("lineage.")
