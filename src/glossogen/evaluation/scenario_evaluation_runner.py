"""Scoring one run."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from inspect import isasyncgenfunction
from math import isfinite
from pathlib import Path
from typing import cast

from glossogen.authoring.scenario import AnyScenario
from glossogen.evaluation import registry
from glossogen.evaluation.calls import CallPool, Calls, Effort, ProbeModel, StructuredJudge
from glossogen.evaluation.context import ContextMetric, MetricContext, MetricRunOptions
from glossogen.evaluation.metric import Measurement, Metric, Unavailable
from glossogen.evaluation.report import EvaluationReport, open_report, report_path_of
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.model_settings import ModelSettings
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, MODEL_PROVIDERS, ModelRef, RunLimits
from glossogen.providers.setting_checks import require_usable
from glossogen.support.errors import GlossogenError, InputError, NoVerdictError, unknown_name
from glossogen.support.storage import write_atomically

__all__ = ["MetricRunOptions", "MetricsFailed", "run_scenario_evaluation"]

_NO_OPTIONS = MetricRunOptions()


@dataclass
class Evaluated:
    """What one evaluation did, by metric name.

    A metric that does not apply to the run is in `measured`, with an empty list.
    """

    run: Recording
    report_path: Path
    spend: Spend
    reused_answers: int = 0
    measured: dict[str, list[Measurement]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    failures: dict[str, Exception] = field(default_factory=dict)


class MetricsFailed(GlossogenError):
    """Some metrics failed. `report` holds the measurements of the others, and has been saved."""

    def __init__(self, failures: dict[str, Exception], report: EvaluationReport) -> None:
        super().__init__("\n".join(f"{name}: {in_words(error)}" for name, error in failures.items()))
        self.failures = failures
        self.report = report
        if all(isinstance(error, NoVerdictError) for error in failures.values()):
            self.exit_code = NoVerdictError.exit_code


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, GlossogenError) else f"{type(error).__name__}: {error}"


def named_judge(
    model: str | None, provider: str | None, inference_provider: str | None = None
) -> ModelRef | None:
    """The judge that --model and --provider name, or None. Raises `InputError` if they name it wrongly."""
    if inference_provider or provider == "huggingface":
        raise InputError("reach Hugging Face's router as a chat-completions server: --provider self-hosted.")
    # GlossoGen 0.5 required both flags, so old scripts pass the run's own provider even with no judge.
    if provider == BUILTIN or (model is None and provider is None):
        return None
    if not (model and provider):
        raise InputError("a judge is named by both --model and --provider.")
    if provider not in MODEL_PROVIDERS:
        raise InputError(f"--provider: {unknown_name('provider', provider, MODEL_PROVIDERS)}")
    return ModelRef(provider=provider, model=model)


async def run_scenario_evaluation(
    scenario: AnyScenario | None = None,
    *,
    log_path: Path,
    metric_names: Sequence[str],
    report_path: Path | None = None,
    model: str | None = None,
    provider_name: str | None = None,
    inference_provider: str | None = None,
    reasoning_effort: Effort | None = None,
    options: MetricRunOptions = _NO_OPTIONS,
    judge: StructuredJudge | None = None,
    probe_model: ProbeModel | None = None,
    pool: CallPool | None = None,
    on_evaluated: Callable[[Evaluated], None] | None = None,
    judge_settings: ModelSettings | None = None,
) -> EvaluationReport:
    """Measure a run, merge the measurements into its report, and return the whole report.

    `judge` and `probe_model` stand in for real models in tests. `scenario` is needed only to probe a run
    whose scenario is not installed.

    Raises `InputError` before any metric starts if the request is wrong. Raises `MetricsFailed` if a metric
    fails, after the others have finished.
    """
    judge_ref = None if judge else named_judge(model, provider_name, inference_provider)
    registry.check_request(metric_names, options, has_judge=bool(judge or judge_ref))
    log_path = find_log(log_path)
    run = read_run(log_path)
    async with nullcontext(pool) if pool else CallPool.under(RunLimits()) as open_pool:
        calls = Calls(log_path.parent, open_pool, judge_ref, reasoning_effort, judge, probe_model)
        if judge_ref and judge_settings:
            require_usable(judge_ref, judge_settings, open_pool.models.environment, "judge_settings")
            calls.judge_settings = judge_settings
        context = MetricContext(run, log_path.parent, options, calls, scenario)
        report_path = report_path or report_path_of(log_path, run)
        return await measure_into_report(metric_names, context, report_path, on_evaluated)


async def measure_into_report(
    metric_names: Sequence[str],
    context: MetricContext,
    report_path: Path,
    on_evaluated: Callable[[Evaluated], None] | None = None,
) -> EvaluationReport:
    """As `run_scenario_evaluation`, for a request that has been checked and a run that has been read."""
    run, calls = context.run, context.calls
    # Check that the report can be written before any call is paid for.
    report = open_report(report_path, run)
    if not os.access(report_path.parent, os.W_OK):
        raise InputError(
            f"{report_path.parent}: not a folder that a report can be written in. Score a copy of the run."
        )
    done = Evaluated(run, report_path, calls.spend)
    calls.pool.require_prices(models_called(run, metric_names, context.options, calls.judge_ref))
    if calls.pool.planned is not None:
        await _measure_all(metric_names, context, done, registry.may_call_models)
        return report
    try:
        await _measure_all(metric_names, context, done)
    finally:
        # This also runs on an interrupt. The report is read again, since another evaluation may have added to
        # it.
        report = open_report(report_path, run)
        report.merge(done.measured, run)
        if done.measured or calls.spend.calls:  # A judge that did nothing must not reset another's total.
            report.charge(calls.judge_ref, calls.spend)
        write_atomically(report_path, report.model_dump_json(indent=2))
    done.reused_answers = calls.reused
    if on_evaluated:
        on_evaluated(done)
    if done.failures:
        raise MetricsFailed(done.failures, report) from next(iter(done.failures.values()))
    return report


def models_called(
    run: Recording, metric_names: Sequence[str], options: MetricRunOptions, judge: ModelRef | None
) -> list[ModelRef]:
    """The models that measuring these metrics may call: the judge, and the seats' own if they are probed."""
    cutoff = options.probe_round and options.probe_round - 1
    seats = run.players(cutoff).values() if registry.probes_seats(metric_names, options) else ()
    return [ref for ref in (judge, *seats) if ref and ref.is_model]


async def _measure_all(
    requested: Sequence[str], context: MetricContext, done: Evaluated, wanted: Callable[[str], bool] = bool
) -> None:
    groups = (registry.known_metrics() if name == registry.ALL else [name] for name in requested)
    names = list(dict.fromkeys(name for group in groups for name in group if wanted(name)))
    calls = context.calls

    async def attempt(name: str) -> None:
        has_judge = bool(calls.judge_ref or calls.stand_in_judge)
        try:
            if name not in requested and (lack := registry.why_not_in_all(name, context.options, has_judge)):
                raise Unavailable(lack)
            done.measured[name] = await _measure(name, context)
        except Exception as error:
            if isinstance(error, Unavailable) and name not in requested:
                done.left_out[name] = str(error)
            else:
                done.failures[name] = error

    later = [name for name in names if name in registry.READ_PROBE_ANSWERS]
    for wave in ([name for name in names if name not in later], later):
        if calls.stand_in_judge or calls.stand_in_seats:  # A stand-in's answers come in a fixed order.
            for name in wave:
                await attempt(name)
        else:
            await asyncio.gather(*map(attempt, wave))
    done.measured = {name: done.measured[name] for name in names if name in done.measured}


async def _measure(name: str, context: MetricContext) -> list[Measurement]:
    metric = registry.find_metric(name)
    if isasyncgenfunction(metric):
        given = [measurement async for measurement in cast(ContextMetric, metric)(context)]
    else:
        given = list(cast(Metric, metric)(context.run))
    measurements = [Measurement.model_validate(each) for each in given]
    for each in measurements:
        # JSON would hold these as null, and the report could not be read again.
        values = [
            each.score,
            *(part.value for part in each.per_round),
            *(one.value for one in each.per_agent),
        ]
        if not all(map(isfinite, values)):
            raise ValueError(f"{each.metric_name} holds a value that is not a finite number")
    return measurements
