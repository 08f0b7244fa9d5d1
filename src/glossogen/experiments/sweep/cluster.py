"""Playing a sweep's runs on a Dask cluster."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from distributed import Client

from glossogen.experiments.sweep.cluster_plugin import CoordinatorPlugin
from glossogen.experiments.sweep.cluster_worker import play_on_worker
from glossogen.experiments.sweep.coordinator import Coordinator
from glossogen.experiments.sweep.executors import Executor
from glossogen.experiments.sweep.jobs import Job, Obstacle
from glossogen.providers.gate import Gate
from glossogen.support.errors import InputError

_CONNECT_SECONDS = 10


@dataclass
class _Cluster:
    client: Client
    plugin_name: str
    last_spent: float

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        key = f"{self.plugin_name}-{job.place.key}"
        try:
            obstacle: Obstacle | None = await self.client.submit(
                play_on_worker, self.plugin_name, job, folder, key=key
            )
        except Exception as error:
            return Obstacle(f"The cluster lost this run: {type(error).__name__}: {error}", may_pass=True)
        return obstacle

    async def spent(self) -> float:
        with suppress(OSError):
            if self.client.status == "running":
                self.last_spent = await getattr(self.client.scheduler, f"{self.plugin_name}_spent")()
        return self.last_spent

    async def stop(self) -> None:
        with suppress(OSError):
            if self.client.status == "running":
                await getattr(self.client.scheduler, f"{self.plugin_name}_stop")()


@asynccontextmanager
async def cluster(address: str, gate: Gate) -> AsyncIterator[Executor]:
    """`address` is the scheduler's, or the file that it wrote with --scheduler-file."""
    where = {"scheduler_file" if Path(address).is_file() else "address": address}
    try:
        client = await Client(**where, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from error
    async with client:
        plugin_name = f"glossogen_{uuid4().hex}"
        try:
            await client.register_plugin(CoordinatorPlugin(plugin_name, client.id, Coordinator(gate)))
        except ImportError as error:
            raise InputError(f"--scheduler: install this version of glossogen there too: {error}") from error
        yield _Cluster(client, plugin_name, gate.cost)
