"""Playing a sweep's runs on several cores. This process keeps the gate, and worker processes play."""

import asyncio
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import cast

from glossogen.experiments.sweep import worker_process
from glossogen.experiments.sweep.coordinator import Coordinator
from glossogen.experiments.sweep.executors import Executor, this_process
from glossogen.experiments.sweep.jobs import Job, Obstacle
from glossogen.experiments.sweep.line import Line
from glossogen.experiments.sweep.socket_wire import SocketWire
from glossogen.providers.gate import Gate
from glossogen.support.workers import start_worker

_TRIES = 3
_DIED = Obstacle(
    "Its worker process kept dying, perhaps for lack of memory. Lower concurrency, or set processes: 1.",
    may_pass=True,
)


@dataclass
class _Process:
    process: subprocess.Popen[bytes]
    line: Line
    ended: asyncio.Task[None] = field(init=False)
    runs: int = 0


class _Pool:
    """A worker that dies is replaced, and its runs are resumed."""

    def __init__(self, gate: Gate, size: int, lock: int) -> None:
        self._coordinator = Coordinator(gate)
        self._size = size
        self._lock = lock
        self._processes: list[_Process] = []
        self._starting = asyncio.Lock()
        self._deaths_in_a_row = 0

    async def start(self) -> bool:
        """Whether workers can run here at all."""
        return any(
            await asyncio.gather(*(each.line.ask("ready", if_cut=False) for each in await self._living()))
        )

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        for _ in range(_TRIES):
            if not (living := await self._living()):
                break
            worker = min(living, key=lambda each: each.runs)
            worker.runs += 1
            obstacle = await worker.line.ask("play", job, folder, if_cut=cast(Obstacle | None, _DIED))
            worker.runs -= 1
            if obstacle is not _DIED:
                self._deaths_in_a_row = 0
                return obstacle
            await asyncio.wait([worker.ended])  # Until then it may hold the run's lock.
        return _DIED

    async def spent(self) -> float:
        return self._coordinator.gate.cost

    async def stop(self) -> None:
        self._coordinator.stop()

    async def close(self) -> None:
        """Each worker first logs that its runs are interrupted. A second interrupt does not wait for that."""
        for each in self._processes:
            each.process.terminate()
        try:
            for each in self._processes:
                await each.ended
        finally:
            for each in self._processes:
                each.process.kill()

    async def _living(self) -> list[_Process]:
        async with self._starting:
            living = [each for each in self._processes if not each.line.is_cut]
            with suppress(OSError):
                while len(living) < self._size and self._deaths_in_a_row < _TRIES * self._size:
                    living.append(await self._add())
            return living

    async def _add(self) -> _Process:
        process, end = start_worker(worker_process.main, keeps_open=[self._lock])
        worker = _Process(process, Line(await SocketWire.over(end)))
        worker.ended = asyncio.create_task(self._serve(worker))
        self._processes.append(worker)
        return worker

    async def _serve(self, worker: _Process) -> None:
        await self._coordinator.serve(worker.line)
        self._deaths_in_a_row += 1
        await asyncio.to_thread(worker.process.wait)


def _prepare_for_the_results() -> None:
    """The table's and the figure's libraries take a second to load, which this process has to spare."""
    with suppress(ImportError):
        import_module("scipy.special")
        import_module("glossogen.experiments.analysis.figures")


@asynccontextmanager
async def worker_processes(gate: Gate, count: int, lock: Path) -> AsyncIterator[Executor]:
    """`lock` is held until the last worker has ended, even if this process is killed."""
    import fcntl

    with lock.open("wb") as held:
        with suppress(OSError):  # Some network file systems have no such locks.
            fcntl.flock(held, fcntl.LOCK_EX)
        pool = _Pool(gate, count, held.fileno())
        try:
            if await pool.start():
                asyncio.get_running_loop().run_in_executor(None, _prepare_for_the_results)
                yield pool
                return
        finally:
            await pool.close()
    async with this_process(gate) as executor:
        yield executor
