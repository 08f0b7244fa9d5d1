"""One run of a sweep, in a form that can be sent to another machine, and the playing of it."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from glossogen.catalog.scenario_folders import folders_in_use
from glossogen.catalog.scenarios import load_scenario, use_folders
from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.context import MetricContext, MetricRunOptions
from glossogen.evaluation.registry import may_call_models
from glossogen.evaluation.report import report_path_of
from glossogen.evaluation.scenario_evaluation_runner import in_words, measure_into_report
from glossogen.journal.folders import add_labels, find_log
from glossogen.journal.reader import read_run
from glossogen.journal.skimming import skim_run
from glossogen.models.event import SimulationStarted
from glossogen.models.values import ModelRef, RunLimits, SweepPlace
from glossogen.providers.model import Models
from glossogen.runs.forks import Fork, forked_run
from glossogen.runs.opening import OpenRun, new_run, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan
from glossogen.runs.play import Companion, play
from glossogen.support.errors import NoVerdictError


@dataclass(frozen=True)
class Scoring:
    metrics: list[str]
    judge: ModelRef | None
    options: MetricRunOptions
    limits: RunLimits


@dataclass(frozen=True)
class Job:
    """`models` are all that it will call. `settings` holds what may also be said on resume."""

    place: SweepPlace
    title: str
    runs_dir: Path
    start: SimulationStarted | tuple[Fork, RunOptions]
    settings: RunOptions
    models: tuple[ModelRef, ...]
    scoring: Scoring
    is_played: bool = False
    """Then it is only labelled and scored, which works even if it can no longer be replayed."""
    scenario_folders: tuple[Path, ...] = field(default_factory=folders_in_use)
    """A cluster's worker was started without them."""


@dataclass(frozen=True)
class Obstacle:
    """Why a run is not played and scored. One that `may_pass` is worth another try as it is."""

    reason: str
    may_pass: bool


async def play_job(
    job: Job,
    folder: Path | None,
    models: Models,
    stop_requested: asyncio.Event,
    companion: Companion = lambda run: nullcontext(),
) -> Obstacle | None:
    """Start it, or go on in `folder`, and score it. Whatever goes wrong stays with this run."""
    try:
        use_folders(job.scenario_folders)
        if folder and job.is_played:
            add_labels(folder, job.settings.labels)
        else:
            with _open(job, folder, models) as run:
                run.stop_requested = stop_requested
                await play(nullcontext(run), companion, labels=job.settings.labels, shared_models=models)
            folder = run.folder
        await score(
            folder, job.scoring, CallPool(models, job.scoring.limits), is_just_played=not job.is_played
        )
    except Exception as error:
        return Obstacle(in_words(error), getattr(error, "exit_code", None) == NoVerdictError.exit_code)
    return None


@contextmanager
def _open(job: Job, folder: Path | None, models: Models) -> Iterator[OpenRun]:
    opening: AbstractContextManager[OpenRun]
    if folder:
        with resumed_run(folder, job.settings, models.environment) as run:
            yield run
        return
    if isinstance(job.start, SimulationStarted):
        opening = new_run(RunPlan(load_scenario(job.start.scenario_name), job.start), job.runs_dir)
    else:
        opening = forked_run(*job.start, job.runs_dir, models.environment)
    with opening as run:
        assert run.first_input
        run.first_input = run.first_input.model_copy(update={"sweep": job.place})
        yield run


def has_begun(folder: Path, place: SweepPlace) -> bool:
    """A worker can die between claiming a folder and logging the run's first input."""
    mark = f'"key":"{place.key}"'.encode()
    return any(mark in log.read_bytes().rpartition(b"\n")[0] for log in folder.glob("*.jsonl"))


async def score(folder: Path, scoring: Scoring, pool: CallPool, *, is_just_played: bool = False) -> None:
    log_path = find_log(folder)
    # A log that was just written is sound, and the computed metrics ask for few of its events.
    may_skim = is_just_played and not any(map(may_call_models, scoring.metrics))
    run = skim_run(log_path) if may_skim else read_run(log_path)
    context = MetricContext(run, folder, scoring.options, Calls(folder, pool, scoring.judge), None)
    await measure_into_report(scoring.metrics, context, report_path_of(log_path, run))
