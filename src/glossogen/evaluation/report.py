"""A run's scores, kept beside its log as `<scenario>_report.json`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from glossogen.evaluation.metric import Measurement
from glossogen.models.event import LlmResponseReceived, RunResumed
from glossogen.models.event_base import Record
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef, Usage
from glossogen.support.errors import InputError
from glossogen.support.storage import read_text


class EvaluationCost(Record):
    """`estimated_cost_usd` is null if any part of it is unknown."""

    usage: Usage = Usage()
    estimated_cost_usd: float | None = 0.0
    model: str = ""
    provider_name: str = ""


class EvaluationReport(Record):
    simulation_id: str
    scenario_name: str
    measurements: list[Measurement] = []
    evaluation_cost: EvaluationCost = EvaluationCost()
    replies_measured: dict[str, int] = {}
    """For each measurement, how many replies the run had when it was made."""

    def merge(self, measured: Mapping[str, Sequence[Measurement]], run: Recording) -> None:
        """Add each metric's new measurements, replacing its earlier ones."""
        fresh = [measurement for measurements in measured.values() for measurement in measurements]
        replaced = {*measured, *(measurement.metric_name for measurement in fresh)}
        self.measurements = [each for each in self.measurements if each.metric_name not in replaced] + fresh
        replies = len(run.places_of(LlmResponseReceived))
        self.replies_measured |= {each.metric_name: replies for each in fresh}

    def charge(self, judge: ModelRef | None, spend: Spend) -> None:
        """Add to the cost of evaluating this run. The total restarts from zero when the judge changes."""
        cost = self.evaluation_cost
        if judge and cost.model and (cost.model, cost.provider_name) != (judge.model, judge.provider):
            cost = self.evaluation_cost = EvaluationCost()
        if judge:
            cost.model, cost.provider_name = judge.model, judge.provider
        cost.usage += spend.usage
        before, now = cost.estimated_cost_usd, spend.cost
        cost.estimated_cost_usd = None if before is None or now is None else before + now


def stale_measurements(report: EvaluationReport, path: Path, run: Recording) -> list[str]:
    """The names of the measurements that are out of date, because the run was played further after them."""
    replies, resumes = run.places_of(LlmResponseReceived), run.of_type(RunResumed)
    # An older report has no `replies_measured`, so its file's date is compared with each resume instead.
    predates_a_resume = any(
        replies and each.seq < replies[-1] and path.stat().st_mtime + 2 < each.timestamp.timestamp()
        for each in (resumes if report.measurements else ())
    )
    counts, names = report.replies_measured, (each.metric_name for each in report.measurements)
    return [name for name in names if (counts[name] < len(replies) if name in counts else predates_a_resume)]


def report_path_of(log_path: Path, run: Recording) -> Path:
    return log_path.with_name(f"{Path(run.started.scenario_name).name}_report.json")


def open_report(path: Path, run: Recording) -> EvaluationReport:
    """The report so far, or an empty one."""
    if not path.exists():
        return EvaluationReport(simulation_id=run.started.event_id, scenario_name=run.started.scenario_name)
    try:
        return EvaluationReport.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path}: not a report that can be added to. Move it away.") from error
