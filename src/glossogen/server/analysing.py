"""A question about many runs, as REST, MCP and the Compare page ask it."""

from collections.abc import Sequence

from pydantic import ConfigDict, Field

from glossogen.experiments.analysis.cells import Analysis, analyze
from glossogen.experiments.analysis.fields import Grain
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.query import Query, Sort
from glossogen.experiments.analysis.selection import superseded_note
from glossogen.server.listing import RunFilter


class FieldsRequest(RunFilter):
    grain: Grain = "run"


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

    def answer(self, known: Sequence[IndexedRun]) -> Analysis:
        """Of those that it chooses among `known`."""
        same = self.model_dump(include=set(Query.__dataclass_fields__))
        analysis = analyze(self.chosen(known), Query(**same, measures=self.measure, filters=self.filter))
        analysis.notes += superseded_note(known, self.sweep)
        return analysis


class QuestionOnAPage(AnalysisRequest):
    model_config = ConfigDict(extra="ignore")
