"""What an async metric is given besides the log: options, the run's folder, model calls and the scenario."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.templates import render
from glossogen.evaluation.calls import Calls
from glossogen.evaluation.metric import Measurement
from glossogen.models.recording import Recording
from glossogen.support.storage import write_atomically

_PROMPTS = Path(__file__).parent / "prompts"


def prompt_text(name: str, **variables: object) -> str:
    return render(_PROMPTS, [f"{name}.jinja"], variables)


@dataclass(frozen=True)
class MetricRunOptions:
    """The options of `glossogen evaluate` that single metrics read.

    A probe shows a seat the rounds before `probe_round`, and asks each question `probe_replicas` times.
    `corpus` is a text file on which the trigram metrics train.
    """

    probe_round: int | None = None
    probe_replicas: int | None = None
    ontology_path: Path | None = None
    corpus: Path | None = None


@dataclass(frozen=True)
class MetricContext:
    """`scenario` is set only if the caller passed one. A run can be scored without its scenario installed."""

    run: Recording
    folder: Path
    options: MetricRunOptions
    calls: Calls
    scenario: AnyScenario | None = None

    def write_sidecar(self, metric_name: str, content: object) -> None:
        """Save a metric's details in the run's folder, as `<metric_name>.json`."""
        write_atomically(self.folder / f"{metric_name}.json", to_json(content, indent=2).decode())


ContextMetric = Callable[[MetricContext], AsyncIterator[Measurement]]
"""A metric written as an async generator gets a context in place of the bare recording."""
