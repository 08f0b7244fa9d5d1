"""A question about many runs, and the reading of its measures and filters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from glossogen.experiments.analysis.fields import (
    OTHER_NAMES,
    Fields,
    Grain,
    Value,
    as_number,
    as_text,
    equals,
)
from glossogen.experiments.analysis.rows import Rows
from glossogen.support.errors import InputError, unknown_name

Sort = Literal["group", "measure_ascending", "measure_descending"]

AGGREGATES = ("mean", "median", "sum", "count", "min", "max", "stddev", "sem")
OPERATORS = ("in", "not_in", "contains", "gte", "lte", "is_empty", "is_not_empty")
_OF_A_ROUND = ("round_number", "reason", "lost_to_limit", "detail", "meaning")


@dataclass(frozen=True)
class Query:
    """A measure is `[metric:|run_column:]key[:aggregate]`, and a filter `key:operator[:values]`."""

    grain: Grain = "run"
    group_by: Sequence[str] = ()
    measures: Sequence[str] = ("round_success:mean",)
    filters: Sequence[str] = ()
    sort: Sort = "group"
    sort_measure: int = 0
    limit: int = 5000
    include_unfinished: bool = False
    include_flagged: bool = False
    contrasts: bool = False
    detect: float | None = None
    controls_only: bool = False
    """Whether the contrasts are only those of newcomers with their controls."""


@dataclass(frozen=True)
class Measure:
    key: str
    aggregate: str
    is_metric: bool

    def __str__(self) -> str:
        return f"{self.key}:{self.aggregate}"

    def of(self, rows: Rows) -> list[float]:
        """The values of the rows that have one."""
        if self.is_metric:
            return rows.values_in(rows.table.scores.get(self.key))
        return [number for number in map(as_number, rows.field(self.key)) if number is not None]


def read_measure(text: str, fields: Fields) -> Measure:
    parts = text.split(":")
    source = parts.pop(0) if len(parts) > 1 and parts[0] in ("metric", "run_column") else None
    if len(parts) > 2:
        raise InputError(f"--measure is {text[:80]!r}: expected [metric:|run_column:]KEY:AGGREGATE.")
    key, aggregate = (*parts, "mean")[:2]
    metrics = fields.metrics if source != "run_column" else []
    known = [*metrics, *(fields.run_columns if source != "metric" else [])]
    if aggregate not in AGGREGATES:
        raise InputError(f"--measure: {unknown_name('aggregate', aggregate, AGGREGATES)}")
    if key not in known and OTHER_NAMES.get(key) not in known:
        raise InputError(
            f"--measure: {unknown_name('measure', key, known)} "
            "A metric is known once glossogen evaluate has scored one of these runs with it."
        )
    return Measure(key, aggregate, key in metrics)


def require_dimension(option: str, name: str, fields: Fields) -> None:
    if OTHER_NAMES.get(name, name) not in fields.dimensions:
        prefixed = [each for each in fields.dimensions if each.partition(".")[2] == name]
        problem = unknown_name("field", name, prefixed or fields.dimensions)
        hint = " It needs --grain round." if name.partition(".")[0] in _OF_A_ROUND else ""
        wrong_grain = hint and "round_number" not in fields.dimensions
        raise InputError(f"{option}: {f'{name} is not a field here.{hint}' if wrong_grain else problem}")


def read_filter(text: str, fields: Fields) -> Callable[[Rows], Rows]:
    """Returns a function that keeps the rows that pass."""
    name, _, rest = text.partition(":")
    operator, _, typed = rest.partition(":")
    if name not in fields.metrics:
        require_dimension("--filter", name, fields)
    if operator not in OPERATORS:
        raise InputError(f"--filter {text[:80]}: {unknown_name('operator', operator, OPERATORS)}")
    if bool(typed) == operator.startswith("is_"):
        raise InputError(f"--filter {text[:80]}: {operator} takes {'no' if typed else 'a'} value.")
    choices, bound = [each.strip() for each in typed.split(",")], as_number(typed)
    if operator in ("gte", "lte") and bound is None:
        raise InputError(f"--filter {text[:80]}: {operator} needs a number.")

    def passes(value: Value) -> bool:
        if operator in ("in", "not_in"):
            return any(equals(value, choice) for choice in choices) == (operator == "in")
        if operator == "contains":
            return any(choice.lower() in as_text(value).lower() for choice in choices)
        if bound is None:
            return (value in (None, "")) == (operator == "is_empty")
        number = as_number(value)
        return number is not None and (number >= bound if operator == "gte" else number <= bound)

    values_of = Rows.metric if name in fields.metrics else Rows.field
    return lambda rows: rows.where(map(passes, values_of(rows, name)))
