"""Everything that the Compare page shows."""

from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import urlencode

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, Cell
from glossogen.experiments.analysis.contrasts import Contrast
from glossogen.experiments.analysis.fields import Value, as_number, as_text
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.rows import fields_in
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.server.analysing import AnalysisRequest
from glossogen.server.listing import RunFilter
from glossogen.server.views.charts import LineChart, Scale, Series
from glossogen.server.views.runs import varying
from glossogen.support.errors import InputError

_ROUND = "round_number"
_SPLITS = {"round": [_ROUND], "agent": ["agent_id"]}
_COLOURS = 8
_MOST_KNOBS_IN_A_GRID = 2


class CompareView:
    """A query that cannot be answered gives `problems`, and the form stays to mend it in."""

    def __init__(self, runs: Sequence[IndexedRun], asked: AnalysisRequest) -> None:
        self.asked = asked.model_copy(
            update={name: [each for each in getattr(asked, name) if each] for name in ("group_by", "filter")}
        )
        self.dimensions: list[str] = []
        self.measures: list[str] = []
        self.problems: list[str] = []
        self._of_whole_runs: set[str] = set()
        self.analysis: Analysis | None = None
        try:
            self._answer(runs)
        except InputError as error:
            self.problems = error.problems

    def _answer(self, runs: Sequence[IndexedRun]) -> None:
        asked, chosen = self.asked, self.asked.rows(runs)
        fields, described = fields_in(chosen), [rows.table.shared for rows in chosen]
        varied = varying(described)
        constant = {name for row in described[:1] for name in row if name not in varied}
        self.dimensions = [
            name for name in fields.dimensions if name not in (*constant, *fields.run_columns, _ROUND)
        ]
        self.dimensions.sort(key=lambda name: "." in name)
        self.measures = [f"{name}:mean" for name in (*fields.metrics, *fields.run_columns)]
        asked.group_by = asked.group_by or (["run_id"] if asked.run_id else _usual_grouping(varied))
        self._of_whole_runs = set[str]().union(*described)
        split = [name for name in _SPLITS.get(asked.grain, ()) if name not in asked.group_by]
        self.analysis = asked.model_copy(update={"group_by": [*asked.group_by, *split]}).answer(runs, chosen)

    @property
    def query(self) -> str:
        return urlencode(self.asked.model_dump(exclude_defaults=True), doseq=True)

    def runs_of(self, cell: Cell) -> str:
        """The query with which the list of runs shows those of this cell."""
        selection = self.asked.model_dump(include=set(RunFilter.model_fields), exclude_defaults=True)
        if self.asked.filter and self.analysis:  # The list has no such filters.
            selection = {"run_id": [*self.analysis.run_ids, *self.analysis.left_out]}
        where = [
            f"{name}={as_text(value)}" for name, value in cell.group.items() if name in self._of_whole_runs
        ]
        return urlencode(selection | {"where": where}, doseq=True)

    @staticmethod
    def in_words(contrast: Contrast) -> str:
        first, second = name_of(contrast.first), name_of(contrast.second)
        test = f" ({contrast.test})" if contrast.test else ""
        if contrast.conclusion == "the cells differ":
            return f"{second} is {'higher' if contrast.difference > 0 else 'lower'} than {first}{test}"
        return contrast.conclusion + test

    @property
    def cells(self) -> list[Cell]:
        return self.analysis.cells if self.analysis else []

    @property
    def teams(self) -> list[str]:
        """The built-in teams that some cell can be set beside."""
        played = {team for cell in self.cells for each in cell.estimates for team in each.baselines}
        return [team for team in BUILTIN_TEAMS if team in played]

    def is_rate(self, which: int) -> bool:
        return any(cell.estimates[which].is_rate for cell in self.cells)

    def has(self, which: int, figure: str) -> bool:
        return any(getattr(cell.estimates[which], figure) is not None for cell in self.cells)

    def scale(self, which: int) -> Scale:
        """One for all the cells of a measure, so that they can be compared by eye."""
        estimates = [cell.estimates[which] for cell in self.cells]
        values = [
            value
            for each in estimates
            for value in (each.value, each.low, each.high, *each.baselines.values())
            if value is not None
        ]
        return Scale.around([*values, int(self.is_rate(which))])

    def curves(self, which: int) -> LineChart | None:
        """A line for each group, if the last grouping is a number with several values."""
        if not self.analysis or not self.cells:
            return None
        across = self.analysis.group_by[-1]
        positions = {as_number(cell.group[across]) for cell in self.cells}
        if None in positions or len(positions) < 3:
            return None
        title = f"{self.analysis.measures[which]} by {across}"
        return LineChart(title, list(self._series(which, across)))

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


def _usual_grouping(varied: Sequence[str]) -> list[str]:
    """What the runs differ in. A few knobs that vary in one scenario are taken for an experiment's grid."""
    knobs = [name for name in varied if name.startswith("knob.") and name != "knob.seed"]
    is_grid = "scenario" not in varied and len(knobs) <= _MOST_KNOBS_IN_A_GRID
    return [name for name in ("scenario", "played_by") if name in varied] + knobs * is_grid or ["played_by"]
