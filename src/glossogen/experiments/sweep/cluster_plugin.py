"""A sweep's coordinator, kept on Dask's scheduler, which every worker can reach."""

from distributed import Scheduler, SchedulerPlugin
from distributed.comm.core import Comm

from glossogen.experiments.sweep.cluster_wire import ClusterWire
from glossogen.experiments.sweep.coordinator import Coordinator
from glossogen.experiments.sweep.line import Line


class CoordinatorPlugin(SchedulerPlugin):
    """Adds scheduler operations: `name`, which opens a worker's line, `<name>_spent` and `<name>_stop`."""

    def __init__(self, name: str, client: str, coordinator: Coordinator) -> None:
        self.name = name
        self._client = client
        self._coordinator = coordinator

    async def start(self, scheduler: Scheduler) -> None:
        scheduler.handlers[self.name] = self._serve
        scheduler.handlers[f"{self.name}_spent"] = lambda: self._coordinator.gate.cost
        scheduler.handlers[f"{self.name}_stop"] = self._coordinator.stop

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        """Dask cannot stop a task that is running, so the coordinator does."""
        if client == self._client:
            self._coordinator.stop()
            scheduler.remove_plugin(self.name)

    async def _serve(self, comm: Comm) -> None:
        await self._coordinator.serve(Line(ClusterWire(comm)))
