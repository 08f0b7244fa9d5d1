"""Playing a sweep's runs on a Dask worker. They share its event loop and their connections."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

import distributed

from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER
from glossogen.experiments.sweep.cluster_wire import ClusterWire
from glossogen.experiments.sweep.jobs import Job, Obstacle
from glossogen.experiments.sweep.line import Line
from glossogen.experiments.sweep.worker import Worker
from glossogen.support.machine import allow_many_open_files


@dataclass
class _Branch:
    """A Dask worker's part in one sweep. It lasts for as long as that worker has runs of it."""

    connecting: asyncio.Task[tuple[Line, Worker, asyncio.Task[None]]]
    runs: int = 0


_branches: dict[tuple[str, str], _Branch] = {}


def play_on_worker(plugin_name: str, job: Job, folder: Path | None) -> Obstacle | None:
    host = distributed.get_worker()
    if job.models:
        # It will mostly wait, and must not keep another provider's runs from a thread.
        distributed.secede()  # type: ignore[no-untyped-call]
    playing = _play(host, plugin_name, job, folder)
    return asyncio.run_coroutine_threadsafe(playing, host.loop.asyncio_loop).result()  # type: ignore[attr-defined]


async def _play(host: distributed.Worker, plugin_name: str, job: Job, folder: Path | None) -> Obstacle | None:
    if not (job.runs_dir / SWEEPS_FOLDER).is_dir():
        return Obstacle(
            f"A worker cannot see {job.runs_dir}. Put it on a shared file system.", may_pass=False
        )
    name = host.address, plugin_name
    if name not in _branches:
        _branches[name] = _Branch(asyncio.create_task(_connect(host, plugin_name)))
    branch = _branches[name]
    branch.runs += 1
    try:
        line, worker, listening = await branch.connecting
        obstacle = await worker.play(job, folder)
        await line.ask("nothing", if_cut=None)  # Its answer shows that the run's last costs have arrived.
    finally:
        branch.runs -= 1
        if not branch.runs:
            del _branches[name]
    if not branch.runs:
        listening.cancel()
        await worker.models.__aexit__()
    return obstacle


async def _connect(host: distributed.Worker, plugin_name: str) -> tuple[Line, Worker, asyncio.Task[None]]:
    allow_many_open_files()
    comm = await distributed.connect(host.scheduler.address, **host.connection_args)  # type: ignore[no-untyped-call]
    await comm.write({"op": plugin_name, "reply": False})
    line = Line(ClusterWire(comm))
    worker = Worker(line)
    return line, worker, asyncio.create_task(worker.listen())
