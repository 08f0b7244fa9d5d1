"""Finishing whatever a sweep lacks. What it has is read from the logs."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.experiments.analysis.scores import is_from
from glossogen.experiments.sweep.executors import Executor, this_process
from glossogen.experiments.sweep.jobs import SWEEPS_FOLDER, Job, Obstacle
from glossogen.experiments.sweep.planning import SweepPlan, SweepRequest
from glossogen.models.spend import Spend
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate, server_of
from glossogen.support.errors import InputError, missing_extra

_DEFAULT_IN_FLIGHT = 16
_SECONDS_BETWEEN_REPORTS = 1.0


@dataclass
class Progress:
    """`spent` is what the cap counts, since the sweep was first run."""

    total: int
    finished: int
    spent: float
    playing: int = 0
    obstacles: list[tuple[str, Obstacle]] = field(default_factory=list)


@dataclass
class SweepOutcome:
    """`runs` has one for each planned run; those that never began have the status `not_started`."""

    runs: list[IndexedRun]
    obstacles: list[tuple[str, Obstacle]]
    spent: float
    notes: list[str]


def runs_by_key(name: str, known: Sequence[IndexedRun]) -> dict[str, IndexedRun]:
    """If a folder was copied, the copy that got furthest counts."""
    ordered = sorted(known, key=lambda run: (run.status == COMPLETE, run.rounds_played))
    return {run.sweep.key: run for run in ordered if run.sweep and run.sweep.name == name}


async def run_sweep(
    plan: SweepPlan,
    request: SweepRequest,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> SweepOutcome:
    name = plan.spec.name
    with _only_one_at_a_time(request.runs_dir, name):
        existing = runs_by_key(name, load_index(request.runs_dir).runs)
        jobs = [each.job for each in plan.runs if not _is_done(each.job, existing.get(each.job.place.key))]
        gate = Gate(
            plan.limits,
            [Spend(known_cost=run.counted_cost_usd) for run in existing.values()],
            in_flight=plan.spec.requests_in_flight,
            default_in_flight=_DEFAULT_IN_FLIGHT,
        )
        progress = Progress(len(plan.runs), len(plan.runs) - len(jobs), gate.cost)
        async with _executor(scheduler, gate) as executor:
            await _play_all(jobs, existing, executor, plan.spec.concurrency, progress, on_progress)
        existing = runs_by_key(name, load_index(request.runs_dir).runs)
    spent = sum(run.counted_cost_usd for run in existing.values())
    runs = [existing.pop(each.job.place.key, each.placeholder) for each in plan.runs]
    notes = [f"Runs named {name} that this file no longer asks for: {len(existing)}. They are not shown."]
    return SweepOutcome(runs, progress.obstacles, spent, notes if existing else [])


async def _play_all(
    jobs: Sequence[Job],
    existing: dict[str, IndexedRun],
    executor: Executor,
    concurrency: int,
    progress: Progress,
    on_progress: Callable[[Progress], None],
) -> None:
    # Runs wait only for runs that call the same providers.
    places: defaultdict[object, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(concurrency))

    async def play(job: Job) -> None:
        run = existing.get(job.place.key)
        if run and run.status == COMPLETE:
            job = replace(job, models=())
        async with places[frozenset(map(server_of, job.models))]:
            progress.playing += 1
            obstacle = await executor.play(job, run.folder.resolve() if run else None)
            progress.playing -= 1
        if obstacle:
            progress.obstacles.append((job.title, obstacle))
        else:
            progress.finished += 1
        progress.spent = await executor.spent()
        on_progress(progress)

    on_progress(progress)
    async with asyncio.TaskGroup() as group:  # If it is cancelled, it lets each run log that.
        playing = {group.create_task(play(job)) for job in jobs}
        while playing:
            _, playing = await asyncio.wait(playing, timeout=_SECONDS_BETWEEN_REPORTS)
            progress.spent = await executor.spent()
            on_progress(progress)


def _is_done(job: Job, run: IndexedRun | None) -> bool:
    """A metric that gave nothing is tried again, at no cost: a judge's answers are kept."""
    if not (run and run.status == COMPLETE and set(job.settings.labels) <= set(run.labels)):
        return False
    return all(any(is_from(metric, name) for name in run.reported_metrics) for metric in job.scoring.metrics)


def _executor(scheduler: str | None, gate: Gate) -> AbstractAsyncContextManager[Executor]:
    if scheduler is None:
        return this_process(gate, read_environment())
    if not scheduler.strip():  # Dask would start a cluster of its own.
        raise InputError("--scheduler is empty: expected an address, such as tcp://127.0.0.1:8786.")
    if not find_spec("distributed"):
        raise InputError(f"--scheduler needs {missing_extra('cluster')}")
    from glossogen.experiments.sweep.cluster import cluster

    return cluster(scheduler, gate)


@contextmanager
def _only_one_at_a_time(runs_dir: Path, name: str) -> Iterator[None]:
    lock = FileLock(runs_dir / SWEEPS_FOLDER / f".{name}.lock", timeout=0, thread_local=False)
    try:
        (runs_dir / SWEEPS_FOLDER).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is running the sweep {name} in {runs_dir}.") from None
    except OSError as error:
        raise InputError(f"{runs_dir}: cannot be written to: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
