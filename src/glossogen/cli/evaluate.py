"""`glossogen evaluate`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from typer import Argument, Exit, Option

from glossogen.cli.shared.flags import (
    Concurrency,
    DryRun,
    Json,
    JudgeModel,
    JudgeProvider,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
)
from glossogen.cli.shared.judges import until_answered
from glossogen.cli.shared.named_logs import named_logs
from glossogen.cli.shared.output import print_json, print_table, say
from glossogen.cli.shared.spending import call_pool, print_estimate, show_spend
from glossogen.cli.shared.summary import who_plays
from glossogen.evaluation.calls import CallPool, Effort
from glossogen.evaluation.context import MetricRunOptions
from glossogen.evaluation.flagged_wins import FlaggedWins
from glossogen.evaluation.flags import flagged_results
from glossogen.evaluation.legacy_faults import legacy_warnings
from glossogen.evaluation.metric import grouped
from glossogen.evaluation.registry import check_request
from glossogen.evaluation.scenario_evaluation_runner import (
    Evaluated,
    MetricsFailed,
    in_words,
    models_called,
    named_judge,
    run_scenario_evaluation,
)
from glossogen.journal.reader import read_run
from glossogen.models.model_settings import ModelSettings
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.providers.setting_checks import read_settings, require_usable, setting_problems
from glossogen.support.errors import GlossogenError, InputError

_RUNS_AT_ONCE = 16


class _Request(TypedDict):
    metric_names: list[str]
    model: str | None
    provider_name: str | None
    inference_provider: str | None
    reasoning_effort: Effort | None
    judge_settings: ModelSettings
    options: MetricRunOptions
    pool: CallPool


def evaluate(
    metrics: Annotated[
        str,
        Option(metavar="A,B", help="Names, separated by commas, or 'all'. See docs/metrics.md."),
    ],
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[SCENARIO] [DIR]...",
            help="Each DIR is a run, or a folder of runs. With SCENARIO, only its runs are scored.",
        ),
    ] = None,
    run_dir: Annotated[
        list[Path] | None,
        Option("--run-dir", "--runs-dir", metavar="DIR", help="The same as DIR. Repeatable."),
    ] = None,
    model: JudgeModel = None,
    provider: JudgeProvider = None,
    reasoning_effort: Annotated[
        Literal["low", "medium", "high"] | None, Option(help="How hard the judge thinks.")
    ] = None,
    judge_settings: Annotated[
        str | None, Option(metavar="JSON", help='The judge\'s model settings, such as {"thinking": "high"}.')
    ] = None,
    probe_replicas: Annotated[
        int | None, Option(metavar="N", help="Probe the agents' own models, N times a question.")
    ] = None,
    probe_round: Annotated[
        int | None, Option(metavar="R", help="Probe agents as they were before this round.")
    ] = None,
    ontology_path: Annotated[
        Path | None, Option(metavar="FILE", help="The categories to look for. [default: the newest]")
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="FILE", help="Text to train the trigram metrics on. [default: wikitext]")
    ] = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    concurrency: Concurrency = 8,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    inference_provider: Annotated[str | None, Option(hidden=True)] = None,
    knobs: Annotated[str | None, Option(hidden=True)] = None,
    as_json: Json = False,
) -> None:
    if knobs:
        say("--knobs is not used: a run's knobs are in its log.", "yellow", stderr=True)
    request = _Request(
        metric_names=[name for name in map(str.strip, metrics.split(",")) if name],
        model=model,
        provider_name=provider,
        inference_provider=inference_provider,
        reasoning_effort=reasoning_effort,
        judge_settings=read_settings(judge_settings, "--judge-settings"),
        options=MetricRunOptions(probe_round, probe_replicas, ontology_path, corpus),
        pool=call_pool(locals()),
    )
    _check_judge_settings(request)
    _score(named_logs(words or [], run_dir or []), request, as_json=as_json)


def _check_judge_settings(request: _Request) -> None:
    """An unusable --reasoning-effort draws only a warning, because scripts pass it to every judge."""
    judge = named_judge(request["model"], request["provider_name"], request["inference_provider"])
    if judge is None:
        if request["judge_settings"]:
            raise InputError("--judge-settings needs a judge: give --model and --provider.")
        return
    environment = request["pool"].models.environment
    require_usable(judge, request["judge_settings"], environment, "--judge-settings")
    for problem in setting_problems(judge, ModelSettings(thinking=request["reasoning_effort"]), environment):
        say(f"--reasoning-effort will not hold: {problem}", "yellow", stderr=True)


def _score(logs: Sequence[Path], request: _Request, *, as_json: bool) -> None:
    """One run's trouble does not stop the others."""
    results: dict[Path, dict[str, object]] = {}
    exit_codes: set[int] = set()
    said: set[str] = set()

    async def score_one(log: Path, slots: asyncio.Semaphore) -> None:
        def show(done: Evaluated) -> None:
            results[log] = _as_data(done)
            if not as_json:
                _print_scores(done)
            _print_notes(done, said)

        async with slots:
            try:
                await run_scenario_evaluation(log_path=log, on_evaluated=show, **request)
            except MetricsFailed as failed:
                exit_codes.add(failed.exit_code)
            except (InputError, OSError) as error:
                if len(logs) == 1:
                    raise
                say(f"error: {error}", stderr=True)
                results[log] = {"error": str(error)}
                exit_codes.add(GlossogenError.exit_code)

    async def score_all() -> None:
        slots = asyncio.Semaphore(_RUNS_AT_ONCE)
        await asyncio.gather(*(score_one(log, slots) for log in logs))

    judge = named_judge(request["model"], request["provider_name"], request["inference_provider"])
    check_request(request["metric_names"], request["options"], has_judge=bool(judge))
    pool, called = request["pool"], list[ModelRef]()
    if pool.limits.max_cost is not None and len(logs) > 1:  # Find a missing price before anything is spent.
        for log in logs:
            with suppress(InputError):
                called += models_called(read_run(log), request["metric_names"], request["options"], judge)
    pool.require_prices(called)
    until_answered(score_all(), pool)
    if pool.planned is not None:
        print_estimate(pool.estimate(), as_json=as_json)
    elif as_json:
        print_json({"runs": [{"run_dir": log.parent, **results[log]} for log in logs]})
    if exit_codes:
        raise Exit(min(exit_codes))


def _warnings(run: Recording) -> list[str]:
    warnings = list(legacy_warnings(run))
    if run.status != "scenario_complete":
        warnings.append("The run is not finished: these scores are of its rounds so far.")
    return warnings


def _as_data(done: Evaluated) -> dict[str, object]:
    return {
        "run_id": done.run.started.run_id,
        "report": done.report_path,
        "measurements": [each for measurements in done.measured.values() for each in measurements],
        "not_applicable": [name for name, measurements in done.measured.items() if not measurements],
        "left_out": done.left_out,
        "failures": {name: in_words(error) for name, error in done.failures.items()},
        "flagged_wins": FlaggedWins.among(flagged_results(done.run)),
        "warnings": _warnings(done.run),
        "model_calls": done.spend.calls,
        "cost_usd": done.spend.cost,
    }


def _print_scores(done: Evaluated) -> None:
    rows = [
        [each.metric_name, f"{each.score:.4g}", each.score_unit, " ".join(each.summary.split())]
        for measurements in done.measured.values()
        for each in measurements
    ]
    say(f"{done.run.started.run_id}, played by {who_plays(done.run.players())}", "bold")
    if rows:
        print_table(["Metric", "Score", "Unit", ""], rows, right=(1,))
    counted = FlaggedWins.among(flagged_results(done.run))
    say(str(counted), "yellow" if counted.flagged else "dim", wrap=True)


def _print_notes(done: Evaluated, said: set[str]) -> None:
    """What `all` left out is the same for most runs, and is said once."""
    for reason, names in grouped((reason, name) for name, reason in done.left_out.items()).items():
        if (note := f"Left out {', '.join(names)}: {reason}") not in said:
            said.add(note)
            say(note, "dim", stderr=True)
    if nothing := [name for name, measurements in done.measured.items() if not measurements]:
        say(f"Nothing to measure in this run: {', '.join(nothing)}.", "dim", stderr=True)
    for warning in _warnings(done.run):
        say(f"warning: {warning}", "yellow", stderr=True)
    for reason, names in grouped((in_words(error), name) for name, error in done.failures.items()).items():
        say(f"error: {', '.join(names)}: {reason}", stderr=True)
    show_spend(done.spend, done.reused_answers)
    say(f"Written to {done.report_path}", stderr=True)
