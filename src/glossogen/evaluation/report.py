"""Scoring a run, and keeping the scores beside its log as `<scenario>_report.json`."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from glossogen.evaluation import outcomes, text
from glossogen.evaluation.metric import Measurement, Metric
from glossogen.journal.folders import write_atomically
from glossogen.models.errors import InputError, unknown_name
from glossogen.models.event_base import Record
from glossogen.models.recording import Recording
from glossogen.models.values import Usage

METRICS: dict[str, Metric] = {
    metric.__name__: metric
    for metric in (outcomes.round_success, text.mean_chars_per_round, text.mean_chars_per_message)
}


class EvaluationCost(Record):
    usage: Usage = Usage()
    estimated_cost_usd: float | None = 0.0
    model: str = ""
    provider_name: str = ""


class EvaluationReport(Record):
    simulation_id: str
    scenario_name: str
    measurements: list[Measurement] = []
    evaluation_cost: EvaluationCost = EvaluationCost()


def evaluate(run: Recording, metric_names: Sequence[str], report_path: Path) -> list[Measurement]:
    """Measure, and merge the new measurements into the report."""
    if unknown := [unknown_name("metric", name, METRICS) for name in metric_names if name not in METRICS]:
        raise InputError(*unknown)
    report = EvaluationReport(simulation_id=run.started.event_id, scenario_name=run.started.scenario_name)
    if report_path.exists():
        try:
            report = EvaluationReport.model_validate_json(report_path.read_bytes())
        except ValidationError as error:
            raise InputError(f"{report_path}: not a report that can be added to. Move it away.") from error
    fresh = [measurement for name in metric_names for measurement in METRICS[name](run)]
    replaced = {*metric_names, *(measurement.metric_name for measurement in fresh)}
    report.measurements = [each for each in report.measurements if each.metric_name not in replaced] + fresh
    write_atomically(report_path, report.model_dump_json(indent=2))
    return fresh
