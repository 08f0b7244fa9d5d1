"""A question about many runs, as REST, MCP and the Compare page ask it."""

from collections.abc import Sequence

from pydantic import ConfigDict, Field

from glossogen.experiments.analysis.cells import Analysis, analyze_rows
from glossogen.experiments.analysis.fields import Grain
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.query import Query, Sort
from glossogen.experiments.analysis.rows import Rows, rows_of
from glossogen.experiments.analysis.selection import superseded_note
from glossogen.server.listing import RunFilter


class FieldsRequest(RunFilter):
    grain: Grain = "run"

    def rows(self, known: Sequence[IndexedRun]) -> list[Rows]:
        return [rows_of(run, self.grain) for run in self.chosen(known)]


class AnalysisRequest(FieldsRequest):
    """The names are those of the flags of `glossogen analyze`."""

    group_by: list[str] = Field([], description="Fields such as scenario, played_by, knob.seed or label.arm.")
    measure: list[str] = Field(["round_success:mean"], description="[metric:|run_column:]KEY[:AGGREGATE]")
    filter: list[str] = Field([], description="KEY:OPERATOR[:VALUES]")
    sort: Sort = "group"
    sort_measure: int = 0
    limit: int = 5000
    include_unfinished: bool = False
    include_flagged: bool = False
    contrasts: bool = Field(False, description="Test the difference between each two cells.")
    detect: float | None = Field(None, description="Say how many seeds would show a difference this large.")

    def answer(self, known: Sequence[IndexedRun], rows: Sequence[Rows] | None = None) -> Analysis:
        """Of the runs that it chooses among `known`. A caller that has their `rows` may pass them."""
        same = self.model_dump(include=set(Query.__dataclass_fields__))
        query = Query(**same, measures=self.measure, filters=self.filter)
        analysis = analyze_rows(self.rows(known) if rows is None else rows, query)
        analysis.notes += superseded_note(known, self.sweep)
        return analysis


class QuestionOnAPage(AnalysisRequest):
    model_config = ConfigDict(extra="ignore")
