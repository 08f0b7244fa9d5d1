"""Finishing whatever a sweep lacks. What it has is read from the logs."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.selection import superseded_note
from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER, write_superseded
from glossogen.experiments.sweep.capacity import DEFAULT_IN_FLIGHT, processes_for, queue_of, runs_that_fit
from glossogen.experiments.sweep.executors import STOPPED, Executor, this_process
from glossogen.experiments.sweep.files import keep_sweep_files
from glossogen.experiments.sweep.jobs import Job, Obstacle
from glossogen.experiments.sweep.matching import Match, Matcher
from glossogen.experiments.sweep.outdated import disturbed_notes, outdated_notes, why_not_go_on
from glossogen.experiments.sweep.outline import Outline, lock_of, workers_lock_of, write_outline
from glossogen.experiments.sweep.planning import SweepPlan, SweepRequest
from glossogen.experiments.sweep.processes import worker_processes
from glossogen.journal.locks import is_held
from glossogen.providers.gate import Gate
from glossogen.runs.driver import Stopped
from glossogen.support.errors import InputError, missing_extra

_SECONDS_BETWEEN_REPORTS = 1.0


@dataclass
class Progress:
    """`spent` is what the cap counts, since the sweep was first run."""

    total: int
    finished: int
    spent: float
    playing: int = 0
    obstacles: list[tuple[str, Obstacle]] = field(default_factory=list)


@dataclass(repr=False)  # Python 3.11 would print every run to a string as it closes the event loop.
class SweepOutcome:
    """`runs` has one for each planned run; those that never began have the status `not_started`."""

    runs: list[IndexedRun]
    obstacles: list[tuple[str, Obstacle]]
    spent: float
    notes: list[str]


async def run_sweep(
    plan: SweepPlan,
    request: SweepRequest,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    stop_requested: asyncio.Event | None = None,
) -> SweepOutcome:
    """Raises `InputError`, before anything is spent, if it would mix runs from before and after a change.

    Once `stop_requested` is set, it logs the replies that are in flight and raises `Stopped`.
    """
    name, runs_dir, matcher = plan.spec.name, request.runs_dir, Matcher(plan)
    stop_requested = stop_requested or asyncio.Event()
    with _only_one_at_a_time(runs_dir, name):
        own = matcher.own_runs(load_index(runs_dir).runs)
        matches = matcher.match(own, only_current=request.if_changed == "restart")
        if request.if_changed == "stop" and (reason := why_not_go_on(plan, matches)):
            raise InputError(reason)
        keep_sweep_files(request.source, plan.spec, runs_dir)
        asked_for = {match.run.run_id for match in matches.values()}
        write_superseded(runs_dir, name, (run.run_id for run in own if run.run_id not in asked_for))
        outline = Outline(
            runs=len(plan.runs),
            group_by=plan.group_by,
            metrics=plan.spec.metrics,
            max_cost=plan.limits.max_cost,
        )
        write_outline(runs_dir, name, outline)
        jobs = [
            job for each in plan.runs if (job := _what_is_left(each.job, matches.get(each.job.place.key)))
        ]
        spent, in_flight = [run.spend for run in own], plan.spec.requests_in_flight
        gate = Gate(plan.limits, spent, in_flight=in_flight, default_in_flight=DEFAULT_IN_FLIGHT)
        progress = Progress(len(plan.runs), len(plan.runs) - len(jobs), gate.cost)
        processes = processes_for(plan, jobs)
        room = runs_that_fit(plan, processes) if scheduler is None else len(jobs)
        async with _executor(scheduler, gate, processes, workers_lock_of(runs_dir, name)) as executor:
            await _play_all(
                jobs, matches, executor, plan.spec.concurrency, room, progress, on_progress, stop_requested
            )
        if stop_requested.is_set() and progress.finished < progress.total:
            raise Stopped(STOPPED)
        own = matcher.own_runs(load_index(runs_dir).runs)
    # A run that is new is known by its key. Any other is the one that was matched.
    by_id = {run.run_id: run for run in own}
    latest = {
        run.sweep.key: run for run in own if run.sweep and not (run.is_superseded or run.run_id in asked_for)
    }
    latest |= {key: by_id[match.run.run_id] for key, match in matches.items() if match.run.run_id in by_id}
    runs = [latest.get(each.job.place.key, each.placeholder) for each in plan.runs]
    notes = [*superseded_note(own, name), *outdated_notes(matches), *disturbed_notes(runs)]
    if room < min(plan.spec.concurrency, len(jobs)):
        notes.append(f"The limit on open files (ulimit -n) allowed only {room:,} runs at once.")
    return SweepOutcome(
        runs=runs,
        obstacles=progress.obstacles,
        spent=sum(run.spend.counted_cost(plan.limits.prices) for run in own),
        notes=notes,
    )


async def _play_all(
    jobs: Sequence[Job],
    matches: Mapping[str, Match],
    executor: Executor,
    concurrency: int,
    room: int,
    progress: Progress,
    on_progress: Callable[[Progress], None],
    stop_requested: asyncio.Event,
) -> None:
    """`concurrency` limits the runs in play in each queue, and `room` those in all."""
    places_in_all = asyncio.Semaphore(room)
    places: defaultdict[object, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(concurrency))

    async def play(job: Job) -> None:
        match = matches.get(job.place.key)
        async with places[queue_of(job)], places_in_all:
            if stop_requested.is_set():
                return
            progress.playing += 1
            obstacle = await executor.play(job, match.run.folder.resolve() if match else None)
            progress.playing -= 1
        if not obstacle:
            progress.finished += 1
        elif not (stop_requested.is_set() and obstacle.may_pass):
            progress.obstacles.append((job.title, obstacle))
        progress.spent = await executor.spent()
        on_progress(progress)

    async def stop_when_asked() -> None:
        await stop_requested.wait()
        await executor.stop()

    on_progress(progress)
    async with asyncio.TaskGroup() as group:  # If it is cancelled, it lets each run log that.
        listening = group.create_task(stop_when_asked())
        playing = {group.create_task(play(job)) for job in jobs}
        while playing:
            _, playing = await asyncio.wait(playing, timeout=_SECONDS_BETWEEN_REPORTS)
            progress.spent = await executor.spent()
            on_progress(progress)
        listening.cancel()


def _what_is_left(job: Job, match: Match | None) -> Job | None:
    """A metric that gave nothing is tried again, at no cost: a judge's answers are kept."""
    if not match:
        return job
    if not match.is_played:
        return replace(job, settings=replace(job.settings, knobs=match.new_knobs))
    if match.is_scored(job.scoring.metrics) and set(job.settings.labels) <= set(match.run.labels):
        return None
    return replace(job, models=(), is_played=True)


def _executor(
    scheduler: str | None, gate: Gate, processes: int, workers_lock: Path
) -> AbstractAsyncContextManager[Executor]:
    if scheduler is None:
        return worker_processes(gate, processes, workers_lock) if processes > 1 else this_process(gate)
    if not scheduler.strip():  # Dask would start a cluster of its own.
        raise InputError("--scheduler is empty: expected an address, such as tcp://127.0.0.1:8786.")
    if not find_spec("distributed"):
        raise InputError(f"--scheduler needs {missing_extra('cluster')}")
    from glossogen.experiments.sweep.cluster import cluster

    return cluster(scheduler, gate)


@contextmanager
def _only_one_at_a_time(runs_dir: Path, name: str) -> Iterator[None]:
    # A page that asks whether the sweep is running holds the lock for an instant.
    lock = FileLock(lock_of(runs_dir, name), timeout=0.1, thread_local=False)
    try:
        (runs_dir / SWEEPS_FOLDER).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is running the sweep {name} in {runs_dir}.") from None
    except OSError as error:
        raise InputError(f"{runs_dir}: cannot be written to: {error.strerror}.") from error
    try:
        if is_held(workers_lock_of(runs_dir, name)):
            raise InputError(
                f"the sweep {name} in {runs_dir} was killed, and its workers are still logging the replies "
                "that were in flight. Try again in a moment."
            )
        yield
    finally:
        lock.release()
