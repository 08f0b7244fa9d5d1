"""Evaluating a run and running a gym scenario on request. Neither can name a file, address or command."""

import re
from typing import Any

from pydantic import BaseModel, Field

from glossogen.evaluation.calls import CallPool
from glossogen.evaluation.report import EvaluationReport
from glossogen.evaluation.scenario_evaluation_runner import (
    MetricRunOptions,
    MetricsFailed,
    in_words,
    models_called,
    named_judge,
    run_scenario_evaluation,
)
from glossogen.gym.batch import Batch
from glossogen.gym.bus.messages import NAME
from glossogen.gym.estimate import estimate_batch
from glossogen.gym.library import SHIPPED, SUITES, read_scenario
from glossogen.gym.report import build_report
from glossogen.gym.results import Results
from glossogen.gym.targets.specs import Lineup
from glossogen.gym.verify.sentences import best_reader
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate
from glossogen.providers.model import Models
from glossogen.providers.projection import CostEstimate
from glossogen.server.caps import SpendingRequest, capped_limits
from glossogen.server.site import Site
from glossogen.server.stored import StoredRun
from glossogen.server.total_cap import under_total
from glossogen.support.errors import InputError, unknown_name

MOST_GYM_TRIALS = 20


class EvaluationRequest(SpendingRequest):
    metrics: list[str] = Field(["all"], description="With no judge, `all` is every metric that needs none.")
    model: str | None = Field(None, description="The judge, for the metrics that need one.")
    provider: str | None = None
    dry_run: bool = Field(False, description="Only estimate the cost.")


class Evaluation(BaseModel):
    report: EvaluationReport
    failures: dict[str, str] = Field(description="Why each metric that failed did. The rest were written.")
    estimate: CostEstimate | None = None


async def evaluate(site: Site, stored: StoredRun, request: EvaluationRequest) -> Evaluation:
    judge = named_judge(request.model, request.provider)
    called = models_called(stored.read(), request.metrics, MetricRunOptions(), judge)
    limits = capped_limits(site, request, called, request.model or "")
    try:
        async with CallPool.under(limits, dry_run=request.dry_run) as pool:
            pool.models.gate = under_total(pool.models.gate, site.total_cap)
            report = await run_scenario_evaluation(
                log_path=stored.log,
                metric_names=request.metrics,
                model=request.model,
                provider_name=request.provider,
                pool=pool,
            )
    except MetricsFailed as failed:
        failures = {name: in_words(error) for name, error in failed.failures.items()}
        return Evaluation(report=failed.report, failures=failures)
    return Evaluation(report=report, failures={}, estimate=pool.estimate() if request.dry_run else None)


async def run_gym(
    site: Site,
    scenario: str,
    target: str,
    trials: int,
    label: str | None,
    spending: SpendingRequest,
    *,
    dry_run: bool,
) -> dict[str, Any]:
    if scenario not in (*SHIPPED, *SUITES):
        raise InputError(unknown_name("shipped scenario", scenario, [*SHIPPED, *SUITES]))
    if not re.fullmatch(rf"{NAME}|model:.+", target):
        raise InputError(
            "a target here is model:PROVIDER/MODEL or a resident's name. For others, use glossogen gym run."
        )
    if not 1 <= trials <= MOST_GYM_TRIALS:
        raise InputError(f"trials is {trials}: expected 1 to {MOST_GYM_TRIALS}.")
    environment = read_environment()
    called = Lineup([target], Models(environment)).called_models
    limits = capped_limits(site, spending, called, called[0].model if called else "")
    models = Models(environment, under_total(Gate(limits), site.total_cap), limits)
    results, lineup = Results(site.results_dir), Lineup([target], models)
    loaded = [read_scenario(SHIPPED[name]) for name in SUITES.get(scenario, [scenario])]
    tasks = [results.placed(each) for each in loaded]
    batch = Batch(tasks, lineup, best_reader(None, lineup.models), results, trials, label=label)
    if dry_run:
        return {"estimate": estimate_batch(batch)}
    async with batch.connected():
        results.prepare()
        finished = await batch.run()
    return {
        "batch_id": batch.id,
        "report": build_report(finished),
        "trials": finished,
        "stopped_because": batch.stopped_because,
    }
