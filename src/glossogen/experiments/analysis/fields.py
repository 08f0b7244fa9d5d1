"""The names by which runs are grouped, filtered and measured."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from glossogen.experiments.analysis.indexed_run import IndexedRun, Lineage, RoundFacts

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
_NO_LINEAGE = {f"lineage.{name}": None for name in Lineage.model_fields}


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


def flat_knobs_near(name: str, knobs: Mapping[str, Any]) -> dict[str, Value]:
    """The part of `flat_knobs` that may hold this name. Flattening every knob of every run is slow."""
    head = name.partition(".")[0]
    return flat_knobs({head: knobs[head]} if head in knobs else knobs)


def run_fields(run: IndexedRun) -> dict[str, Value]:
    fields: dict[str, Value] = {name: getattr(run, name) for name in (*_DESCRIBING, *RUN_COLUMNS)}
    fields["sweep"], fields["replica"] = (run.sweep.name, run.sweep.replica) if run.sweep else (None, None)
    fields |= flat_knobs(run.knobs, "knob.")
    fields |= {f"agent_model.{seat}": player.model for seat, player in run.players.items()}
    fields |= {f"lineage.{name}": value for name, value in run.lineage} if run.lineage else _NO_LINEAGE
    kept, last = run.first_own_round - 1, run.knobs.get("round_count")
    fields["lineage.after_round"] = kept if run.lineage else None
    fields["lineage.rounds_after"] = last - kept if run.lineage and last else None
    for label in run.labels:
        key, equals, value = label.partition("=")
        fields |= {f"label.{key}": value} if equals else {f"label_flag.{label}": True}
    return fields


def round_columns(
    run: IndexedRun, rounds: Iterable[int], facts: RoundFacts
) -> dict[str, Mapping[int, Value]]:
    """The fields that describe a round, by name and then by round."""
    return {
        "round_number": {number: number for number in rounds},
        "lost_to_limit": run.lost_to_limits,
        **facts.fields,
        **{f"detail.{name}": scores.by_round for name, scores in facts.details.items()},
    }


@dataclass(frozen=True)
class Fields:
    dimensions: list[str]
    metrics: list[str]
    run_columns: list[str]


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
