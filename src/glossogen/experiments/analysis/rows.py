"""The rows of each grain.

A question may cover 100,000 rows, so a row is not an object. It is a key into the columns of its run's table.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import (
    OTHER_NAMES,
    RUN_COLUMNS,
    Fields,
    Grain,
    Value,
    flat_knobs_near,
    round_columns,
    run_fields,
)
from glossogen.experiments.analysis.indexed_run import IndexedRun, RoundFacts, Scores

Key = Any
"""What tells a row from the others of its run, such as a round's number or a seat's id."""


class Table:
    """A run as one row. Each subclass splits it into the rows of another grain."""

    def __init__(self, run: IndexedRun, facts: RoundFacts) -> None:
        self.run = run
        self.seed = _seed(run)
        self.scores = run.measurable_with(facts)
        self.rounds = range(
            run.first_own_round, max(run.knobs.get("round_count", 0), *run.success_by_round, 0) + 1
        )
        self.columns: Mapping[str, Mapping[Key, Value]] = {}
        """The fields that differ between its rows."""
        self.keys: Sequence[Key] = (None,)

    @cached_property
    def shared(self) -> dict[str, Value]:
        """The fields of the whole run."""
        return run_fields(self.run)

    def shared_field(self, name: str) -> Value:
        """One field of the whole run. Most questions name only knobs, and so need not build the others."""
        if (knob := name.removeprefix("knob.")) != name:
            return flat_knobs_near(knob, self.run.knobs).get(knob)
        absent = False if name.startswith("label_flag.") else None
        return self.shared.get(OTHER_NAMES.get(name, name), absent)

    def split(self, scores: Scores) -> Mapping[Key, float | None]:
        """Each row's part of a metric's scores."""
        return {None: scores.score}

    def rounds_in(self, keys: Sequence[Key]) -> Sequence[int]:
        return self.rounds


class _ByRound(Table):
    def __init__(self, run: IndexedRun, facts: RoundFacts) -> None:
        super().__init__(run, facts)
        self.keys, self.columns = self.rounds, round_columns(run, self.rounds, facts)

    def split(self, scores: Scores) -> Mapping[Key, float]:
        return scores.by_round

    def rounds_in(self, keys: Sequence[Key]) -> Sequence[int]:
        return keys


class _ByAgent(Table):
    def __init__(self, run: IndexedRun, facts: RoundFacts) -> None:
        super().__init__(run, facts)
        self.keys = list(run.players)
        self.columns = {
            "agent_id": {seat: seat for seat in run.players},
            "agent_role": run.roles,
            "agent_model": {seat: player.model for seat, player in run.players.items()},
        }

    def split(self, scores: Scores) -> Mapping[Key, float]:
        return scores.by_agent


class _ByKey(Table):
    """A row is one value in one metric's own file, so the other metrics have no part in it."""

    def __init__(self, run: IndexedRun, facts: RoundFacts) -> None:
        super().__init__(run, facts)
        entries = [(scores, *entry) for scores in run.metrics.values() for entry in scores.by_key]
        columns: dict[str, dict[Key, Value]] = {}
        self._values: dict[int, dict[Key, float]] = {}
        for place, (scores, names, value) in enumerate(entries):
            self._values.setdefault(id(scores), {})[place] = value
            for name, text in names.items():
                columns.setdefault(f"key.{name}", {})[place] = text
        self.keys, self.columns = range(len(entries)), columns

    def split(self, scores: Scores) -> Mapping[Key, float]:
        return self._values.get(id(scores), {})


_TABLES: dict[Grain, type[Table]] = {"run": Table, "round": _ByRound, "agent": _ByAgent, "keyed": _ByKey}
_NO_FACTS = RoundFacts()


@dataclass(slots=True)
class Rows:
    """Some or all of the rows of one run."""

    table: Table
    keys: Sequence[Key]

    @property
    def run(self) -> IndexedRun:
        return self.table.run

    @property
    def rounds(self) -> Sequence[int]:
        return self.table.rounds_in(self.keys)

    @property
    def rounds_a_row(self) -> int:
        return len(self.table.rounds_in(self.keys[:1]))

    def field(self, name: str) -> list[Value]:
        """Each row's value of a field."""
        if (column := self.table.columns.get(name)) is not None:
            return [column.get(key) for key in self.keys]
        return [self.table.shared_field(name)] * len(self.keys)

    def metric(self, name: str) -> list[float | None]:
        """Each row's value of a metric."""
        scores = self.table.scores.get(name)
        parts = self.table.split(scores) if scores else {}
        return [parts.get(key) for key in self.keys]

    def values_in(self, scores: Scores | None) -> list[float]:
        """The values of the rows that have one."""
        if scores is None:
            return []
        parts = self.table.split(scores)
        return [value for key in self.keys if (value := parts.get(key)) is not None]

    def where(self, passes: Iterable[bool]) -> "Rows":
        return Rows(self.table, list(compress(self.keys, passes)))

    def grouped_by(self, names: Sequence[str]) -> dict[tuple[Value, ...], "Rows"]:
        if not names:
            return {(): self}
        groups = grouped(zip(zip(*map(self.field, names), strict=True), self.keys, strict=True))
        return {values: Rows(self.table, keys) for values, keys in groups.items()}


def rows_of(run: IndexedRun, grain: Grain, *, with_round_facts: bool = True) -> Rows:
    table = _TABLES[grain](run, run.round_facts if with_round_facts else _NO_FACTS)
    return Rows(table, table.keys)


def fields_in(runs: Sequence[Rows], sought: Collection[str] | None = None) -> Fields:
    """If only the dimensions `sought` matter, the search for dimensions stops once it has found them."""
    tables = [rows.table for rows in runs if rows.keys]
    metrics = {name for table in tables for name in table.scores}
    dimensions: set[str] = set()
    for table in tables:
        dimensions.update(table.shared, table.columns)
        if sought is not None and dimensions.issuperset(sought):
            break
    return Fields(sorted(dimensions), sorted(metrics), list(RUN_COLUMNS))


def list_fields(runs: Sequence[IndexedRun], grain: Grain = "run") -> Fields:
    return fields_in([rows_of(run, grain) for run in runs])


def _seed(run: IndexedRun) -> Hashable:
    """What fixed a run's cases. A run with no seed shares them with no other."""
    seed = run.knobs.get("seed")
    return run.run_id if seed is None else (run.scenario, str(seed))
