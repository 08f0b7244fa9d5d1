"""How many processes a sweep uses on this machine, and how many runs they can hold open."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

from glossogen.evaluation.registry import ALL
from glossogen.experiments.sweep.jobs import Job
from glossogen.experiments.sweep.planning import SweepPlan
from glossogen.providers.gate import server_of
from glossogen.support.machine import allow_many_open_files, usable_cores
from glossogen.support.workers import can_start_workers

DEFAULT_IN_FLIGHT = 16

# A worker takes most of a second to start, and some memory. These amounts of work repay that.
_MODEL_RUNS_A_PROCESS = 32
_PROGRAM_ROUNDS_A_PROCESS = 600

_FILES_BESIDES_RUNS = 64
_FILES_A_RUN = 3  # Its log, its lock and its judge's connection. Each seat has a connection too.


def queue_of(job: Job) -> frozenset[tuple[str, str]]:
    """Runs wait only for runs that call the same providers."""
    return frozenset(map(server_of, job.models))


def processes_for(plan: SweepPlan, jobs: Sequence[Job]) -> int:
    spec = plan.spec
    if not can_start_workers():
        return 1
    if spec.processes:
        return max(min(spec.processes, len(jobs)), 1)
    if {"perplexity", ALL} & {*spec.metrics} and find_spec("torch"):
        return 1  # Each process would load a language model of its own.
    rounds = {each.job.place.key: each.placeholder.knobs["round_count"] for each in plan.runs}
    by_programs = [rounds[job.place.key] for job in jobs if not (job.models or job.is_played)]
    queues = Counter(queue_of(job) for job in jobs if job.models)
    servers = {server for queue in queues for server in queue}
    by_models = min(
        sum(min(runs, spec.concurrency) for runs in queues.values()),
        sum(spec.requests_in_flight.get(provider, DEFAULT_IN_FLIGHT) for provider, _ in servers),
    )
    wanted = max(
        by_models // _MODEL_RUNS_A_PROCESS,
        min(sum(by_programs) // _PROGRAM_ROUNDS_A_PROCESS, len(by_programs), spec.concurrency),
    )
    return max(min(wanted, usable_cores()), 1)


def runs_that_fit(plan: SweepPlan, processes: int) -> int:
    """How many runs may be in play before a process would run out of open files."""
    seats = max((len(each.placeholder.players) for each in plan.runs), default=0)
    return processes * max((allow_many_open_files() - _FILES_BESIDES_RUNS) // (_FILES_A_RUN + seats), 1)
