"""Playing a sweep's runs on a Dask cluster."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from distributed import Client

from glossogen.experiments.sweep.executors import Executor
from glossogen.experiments.sweep.jobs import Job, Obstacle
from glossogen.experiments.sweep.scheduler_gate import SchedulerGate
from glossogen.experiments.sweep.worker import play_on_worker
from glossogen.providers.gate import Gate
from glossogen.support.errors import InputError

_CONNECT_SECONDS = 10


@dataclass
class _Cluster:
    client: Client
    gate_name: str
    last_spent: float

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        key = f"{self.gate_name}-{job.place.key}"
        try:
            obstacle: Obstacle | None = await self.client.submit(
                play_on_worker, self.gate_name, job, folder, key=key
            )
        except Exception as error:
            return Obstacle(f"The cluster lost this run: {type(error).__name__}: {error}", may_pass=True)
        return obstacle

    async def spent(self) -> float:
        with suppress(OSError):
            if self.client.status == "running":
                self.last_spent = await getattr(self.client.scheduler, self.gate_name)(
                    action="spent", arguments=[]
                )
        return self.last_spent


@asynccontextmanager
async def cluster(address: str, gate: Gate) -> AsyncIterator[Executor]:
    """`address` is the scheduler's, or the file that it wrote with --scheduler-file."""
    where = {"scheduler_file" if Path(address).is_file() else "address": address}
    try:
        client = await Client(**where, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from error
    async with client:
        gate_name = f"glossogen_{uuid4().hex}"
        try:
            await client.register_plugin(SchedulerGate(gate_name, client.id, gate))
        except ImportError as error:
            raise InputError(f"--scheduler: install this version of glossogen there too: {error}") from error
        yield _Cluster(client, gate_name, gate.cost)
