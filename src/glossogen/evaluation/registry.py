"""Every metric by name, and what must be given before one can start."""

from collections.abc import Sequence

from glossogen.catalog.metrics import load_metric, metric_entry_points
from glossogen.evaluation import outcomes, text
from glossogen.evaluation.context import ContextMetric, MetricRunOptions
from glossogen.evaluation.metric import Metric
from glossogen.models.errors import InputError, unknown_name

ALL = "all"
READ_PROBE_ANSWERS: set[str] = set()

_BUILT_IN: dict[str, Metric | ContextMetric] = {
    metric.__name__: metric
    for metric in (outcomes.round_success, text.mean_chars_per_round, text.mean_chars_per_message)
}


def known_metrics() -> list[str]:
    return list(dict.fromkeys([*_BUILT_IN, *metric_entry_points()]))


def find_metric(name: str) -> Metric | ContextMetric:
    return _BUILT_IN.get(name) or load_metric(name)


def lacking(name: str, options: MetricRunOptions, has_judge: bool) -> str | None:
    return None


def check_request(names: Sequence[str], options: MetricRunOptions, has_judge: bool) -> None:
    known = [*known_metrics(), ALL]
    if unknown := [unknown_name("metric", name, known) for name in names if name not in known]:
        raise InputError(*unknown)
