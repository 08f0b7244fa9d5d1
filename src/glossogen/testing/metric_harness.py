"""Scoring a finished run in a test, through the function that `glossogen evaluate` calls."""

import shutil
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

from glossogen.authoring.scenario import AnyScenario
from glossogen.evaluation.context import MetricRunOptions
from glossogen.evaluation.metric import Measurement
from glossogen.evaluation.report import EvaluationReport
from glossogen.models.conversation import Prompt
from glossogen.models.values import ModelRef
from glossogen.support.errors import unknown_name
from glossogen.testing.credentials import credentials_hidden
from glossogen.testing.result import SimulationResult
from glossogen.testing.stub_judge import JudgeResponse, ScriptExhausted, StubLLMProvider

NO_OPTIONS = MetricRunOptions()


def probe_options(*, replicas: int, probe_round: int | None = None) -> MetricRunOptions:
    """Options that ask each probe `replicas` times, with the history from before `probe_round`."""
    return MetricRunOptions(probe_round=probe_round, probe_replicas=replicas)


def ontology_options(*, ontology_path: Path) -> MetricRunOptions:
    """Options that give `communication_feature_presence` its ontology."""
    return MetricRunOptions(ontology_path=ontology_path)


@dataclass(frozen=True)
class MetricRun:
    """A finished run that is ready to be scored."""

    scenario: AnyScenario
    run_dir: Path
    log_path: Path
    simulation: SimulationResult

    @classmethod
    def of(cls, run: "MetricRun | SimulationResult") -> Self:
        simulation = run.simulation if isinstance(run, MetricRun) else run
        return cls(run.scenario, run.log_path.parent, run.log_path, simulation)


@dataclass(frozen=True)
class ScoredRun:
    """What `score_metrics` returns. `judge.calls` holds what the judge was asked."""

    report: EvaluationReport
    judge: StubLLMProvider
    report_path: Path

    def names(self) -> list[str]:
        return [each.metric_name for each in self.report.measurements]

    def has(self, *, metric_name: str) -> bool:
        return metric_name in self.names()

    def measurement(self, *, metric_name: str) -> Measurement:
        """The measurement of that name. If there is none, the test fails."""
        if not self.has(metric_name=metric_name):
            raise AssertionError(unknown_name("measurement", metric_name, self.names()))
        return self.report.measurements[self.names().index(metric_name)]


def isolated_run(*, run: MetricRun | SimulationResult, tmp_path: Path) -> MetricRun:
    """Copy a run that several tests share, so that no test sees the files that another's metrics wrote."""
    run = MetricRun.of(run)
    copy = Path(mkdtemp(dir=tmp_path), run.run_dir.parent.name, run.run_dir.name)
    shutil.copytree(run.run_dir, copy)
    return replace(run, run_dir=copy, log_path=copy / run.log_path.name)


async def score_metrics(
    *,
    run: MetricRun | SimulationResult,
    metric_names: Sequence[str],
    judge_responses: Sequence[JudgeResponse] = (),
    probe_answers: Sequence[str] = (),
    options: MetricRunOptions = NO_OPTIONS,
    report_path: Path | None = None,
    monkeypatch: object = None,
) -> ScoredRun:
    """Score a run with no model. Raises `MetricsFailed` if a metric fails.

    The judge gives `judge_responses` in order, and probed seats give `probe_answers` in order. `monkeypatch`
    is ignored: it is accepted for tests that were written for GlossoGen 0.5.
    """
    # Imported late because it loads every metric, which `validate` does not need.
    from glossogen.evaluation.scenario_evaluation_runner import Evaluated, run_scenario_evaluation

    judge, answers = StubLLMProvider(deque(judge_responses)), deque(probe_answers)
    evaluations: list[Evaluated] = []

    async def answer_probe(player: ModelRef, prompt: Prompt) -> str:
        if not answers:
            raise ScriptExhausted(f"probe_answers has none left for: {prompt.turns[-1].text[:200]}")
        return answers.popleft()

    with credentials_hidden():
        report = await run_scenario_evaluation(
            run.scenario,
            log_path=run.log_path,
            metric_names=metric_names,
            report_path=report_path,
            options=options,
            judge=judge,
            probe_model=answer_probe,
            on_evaluated=evaluations.append,
        )
    return ScoredRun(report, judge, evaluations[0].report_path)
