"""Playing a sweep's runs on a Dask worker. They share its event loop and their connections."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Worker, get_worker, secede
from distributed.core import ConnectionPool
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER
from glossogen.experiments.sweep.jobs import Job, Obstacle, has_begun, play_job
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import Fault
from glossogen.providers.gate import Admission, Passage
from glossogen.providers.model import Models
from glossogen.runs.opening import OpenRun

_ADMISSION = TypeAdapter(Admission)
_MOST_CONNECTIONS = 100_000  # A request that waits for its turn holds one, and must not block a `leave`.


class _Branch:
    """A worker's side of one sweep: its models, and their way to its `SchedulerGate`."""

    cap_reached = None  # Only the scheduler knows, and it says so when it refuses a request.

    def __init__(self, worker: Worker, gate_name: str) -> None:
        self.runs = 0
        self.models = Models(read_environment(), self)
        self._address = worker.address
        self._pool = ConnectionPool(_MOST_CONNECTIONS, connection_args=worker.connection_args)
        self._call_gate = getattr(self._pool(worker.scheduler.address), gate_name)
        self._entering: dict[str, asyncio.Task[Any]] = {}
        self._leaving: set[asyncio.Task[None]] = set()

    async def ask(self, action: str, *arguments: object) -> Any:
        await self._pool
        return await self._call_gate(action=action, arguments=arguments)

    async def enter(self, ticket: str, ref: ModelRef) -> Admission:
        await self.settle()  # The cap must know of every reply before it lets another request through.
        asking = asyncio.create_task(self.ask("enter", f"{self._address} {ticket}", ref.model_dump()))
        self._entering[ticket] = asking
        try:
            return _ADMISSION.validate_python(await asyncio.shield(asking))
        except OSError as error:
            return Admission(fault=Fault.HALTED, reason=f"The scheduler cannot be reached: {error}")

    def leave(self, ticket: str, passage: Passage) -> None:
        if not (asking := self._entering.pop(ticket, None)):
            return

        def report(_: object = None) -> None:
            telling = asyncio.create_task(self._tell(ticket, passage))
            self._leaving.add(telling)
            telling.add_done_callback(self._leaving.discard)

        if asking.done():
            report()
        else:
            asking.add_done_callback(report)

    async def _tell(self, ticket: str, passage: Passage) -> None:
        with suppress(OSError):  # The next `enter` finds that out, and pauses the run.
            await self.ask("leave", f"{self._address} {ticket}", to_jsonable_python(passage))

    async def settle(self) -> None:
        if self._leaving:
            await asyncio.wait(self._leaving)

    async def close(self) -> None:
        await self.models.__aexit__()
        await self._pool.close()


_branches: dict[tuple[str, str], _Branch] = {}


def play_on_worker(gate_name: str, job: Job, folder: Path | None) -> Obstacle | None:
    worker = get_worker()
    if job.models:
        # It will mostly wait, and must not keep another provider's runs from a thread.
        secede()  # type: ignore[no-untyped-call]
    playing = _play(worker, gate_name, job, folder)
    return asyncio.run_coroutine_threadsafe(playing, worker.loop.asyncio_loop).result()  # type: ignore[attr-defined]


async def _play(worker: Worker, gate_name: str, job: Job, folder: Path | None) -> Obstacle | None:
    if not (job.runs_dir / SWEEPS_FOLDER).is_dir():
        return Obstacle(
            f"A worker cannot see {job.runs_dir}. Put it on a shared file system.", may_pass=False
        )
    name = worker.address, gate_name
    branch = _branches[name] = _branches.get(name) or _Branch(worker, gate_name)
    branch.runs += 1

    @asynccontextmanager
    async def claiming(run: OpenRun) -> AsyncIterator[None]:
        await branch.ask("opened", job.place.key, str(run.folder))
        yield

    try:
        if reason := await branch.ask("refusal", *(ref.model_dump() for ref in job.models)):
            return Obstacle(reason, may_pass=True)
        claimed = await branch.ask("folder", job.place.key)  # By a worker that has died since.
        if claimed and has_begun(Path(claimed), job.place):
            folder = Path(claimed)
        return await play_job(job, folder, branch.models, claiming)
    finally:
        await branch.settle()
        branch.runs -= 1
        if not branch.runs:
            await _branches.pop(name).close()
