"""Everything that the Compare page shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis import Analysis, Cell
from glossogen.experiments.digest import IndexedRun
from glossogen.experiments.fields import Value, as_number, as_text, list_fields, run_fields
from glossogen.models.errors import InputError
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.server.analysing import AnalysisRequest
from glossogen.server.views.charts import LineChart, Scale, Series

_ROUND = "round_number"
_COLOURS = 8


class CompareView:
    """A query that cannot be answered gives `problems`, and the form stays to mend it in."""

    def __init__(self, runs: Sequence[IndexedRun], asked: AnalysisRequest) -> None:
        self.asked = asked.model_copy(
            update={name: [each for each in getattr(asked, name) if each] for name in ("group_by", "filter")}
        )
        self.dimensions: list[str] = []
        self.measures: list[str] = []
        self.problems: list[str] = []
        self.analysis: Analysis | None = None
        try:
            self._answer(asked.chosen(runs))
        except InputError as error:
            self.problems = error.problems

    def _answer(self, chosen: Sequence[IndexedRun]) -> None:
        asked, fields = self.asked, list_fields(chosen, self.asked.grain)
        constant = _constant_fields(chosen)
        self.dimensions = [
            name for name in fields.dimensions if name not in (*constant, *fields.run_columns, _ROUND)
        ]
        self.dimensions.sort(key=lambda name: "." in name)
        self.measures = [f"{name}:mean" for name in (*fields.metrics, *fields.run_columns)]
        if not asked.group_by:
            usual = ["run_id"] if asked.run_id else ["scenario", "played_by"]
            asked.group_by = [name for name in usual if name not in constant] or usual[-1:]
        by_round = [_ROUND] if asked.grain == "round" and _ROUND not in asked.group_by else []
        self.analysis = asked.model_copy(update={"group_by": [*asked.group_by, *by_round]}).answer(chosen)

    @property
    def cells(self) -> list[Cell]:
        return self.analysis.cells if self.analysis else []

    def scale(self, which: int) -> Scale:
        """One for all the cells of a measure, so that they can be compared by eye."""
        estimates = [cell.estimates[which] for cell in self.cells]
        values = [
            value
            for each in estimates
            for value in (each.value, each.low, each.high, *each.baselines.values())
            if value is not None
        ]
        return Scale.around([*values, 1 if any(each.is_rate for each in estimates) else 0])

    def curves(self, which: int) -> LineChart | None:
        """A line for each group, if the last grouping is a number with several values."""
        if not self.analysis or not self.cells:
            return None
        across = self.analysis.group_by[-1]
        positions = {as_number(cell.group[across]) for cell in self.cells}
        if None in positions or len(positions) < 3:
            return None
        title = f"{self.analysis.measures[which]} by {across}"
        return LineChart(title, list(self._series(which, across)), wide=True)

    def _series(self, which: int, across: str) -> Iterator[Series]:
        lines = grouped(
            (name_of({key: value for key, value in cell.group.items() if key != across}), cell)
            for cell in self.cells
        )
        for index, (name, cells) in enumerate(lines.items()):
            at = {as_number(cell.group[across]) or 0.0: cell.estimates[which] for cell in cells}
            points = {x: each.value for x, each in at.items() if each.value is not None}
            bands = {
                x: (each.low, each.high)
                for x, each in at.items()
                if each.low is not None and each.high is not None
            }
            yield Series(name, f"c{index % _COLOURS}", points, bands)
            for team in BUILTIN_TEAMS if len(lines) == 1 else ():
                theirs = {x: each.baselines[team] for x, each in at.items() if team in each.baselines}
                yield Series(f"{team} programs", team, theirs)


def name_of(group: Mapping[str, Value]) -> str:
    def part(name: str, value: Value) -> str:
        speaks_for_itself = isinstance(value, str) and "." not in name
        return (
            as_text(value)
            if speaks_for_itself
            else f"{name.partition('.')[2] or name}={as_text(value) or 'none'}"
        )

    return ", ".join(part(name, value) for name, value in group.items()) or "all runs"


def _constant_fields(runs: Sequence[IndexedRun]) -> set[str]:
    values: defaultdict[str, list[Value]] = defaultdict(list)
    for run in runs:
        for name, value in run_fields(run).items():
            values[name].append(value)
    return {name for name, seen in values.items() if len(seen) == len(runs) and len(set(seen)) == 1}
