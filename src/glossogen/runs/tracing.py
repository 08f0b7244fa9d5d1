"""Whether a run is traced. Tracing is off by default, and nothing about it may stop a run."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from glossogen.models.event import SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.runs.driver import Observer
from glossogen.support.errors import missing_extra

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_log = logging.getLogger(__name__)


def _is_wanted(environment: Mapping[str, str]) -> bool:
    switched_off = environment.get("OTEL_SDK_DISABLED", "").lower() == "true"
    has_endpoint = any(name in environment for name in _ENDPOINTS)
    return has_endpoint and not switched_off and environment.get("OTEL_TRACES_EXPORTER") != "none"


@contextmanager
def traced(
    observer: Observer, started: SimulationStarted, environment: Mapping[str, str]
) -> Iterator[Observer]:
    """Yields `observer`, made to export spans too if the environment asks for that."""
    spans = None
    try:
        if _is_wanted(environment):
            from glossogen.runs.spans import RunSpans

            spans = RunSpans(started, environment)
    except ImportError:
        _log.warning("warning: not tracing, which needs %s", missing_extra("otel"))
    except Exception as error:
        _log.warning("warning: not tracing: %s", error)

    def observe(event: EventBase) -> None:
        observer(event)
        if spans:
            spans.observe(event)

    try:
        yield observe if spans else observer
    finally:
        if spans:
            spans.close()
