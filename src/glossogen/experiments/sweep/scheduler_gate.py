"""A sweep's gate and its list of run folders, kept on Dask's scheduler so that they outlive any worker."""

from typing import Any

from distributed import Scheduler, SchedulerPlugin

from glossogen.experiments.sweep.executors import refusal
from glossogen.models.values import ModelRef
from glossogen.providers.gate import Passage, Traffic


class SchedulerGate(SchedulerPlugin):
    """Answers the scheduler's operation `name`. A ticket begins with the address of its worker."""

    def __init__(self, name: str, client: str, traffic: Traffic) -> None:
        self.name = name
        self._client = client
        self._traffic = traffic
        self._folders: dict[str, str] = {}

    async def start(self, scheduler: Scheduler) -> None:
        scheduler.handlers[self.name] = self._answer

    def remove_worker(self, scheduler: Scheduler, worker: str, *, stimulus_id: str, **kwargs: Any) -> None:
        for ticket in [each for each in self._traffic.tickets if each.startswith(f"{worker} ")]:
            self._traffic.leave(ticket, Passage())

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        """Dask cannot stop a task that is running, so it is stopped at its next request."""
        if client == self._client:
            self._traffic.closed_because = "The sweep was stopped."
            scheduler.remove_plugin(self.name)

    async def _answer(self, action: str, arguments: list[Any]) -> object:
        match action, arguments:
            case "enter", [ticket, ref]:
                return await self._traffic.enter(ticket, ModelRef(**ref))
            case "leave", [ticket, passage]:
                self._traffic.leave(ticket, Passage(**passage))
            case "refusal", refs:
                obstacle = refusal(self._traffic, [ModelRef(**ref) for ref in refs])
                return obstacle and obstacle.reason
            case "opened", [key, folder]:
                self._folders[key] = folder
            case "folder", [key]:
                return self._folders.get(key)
            case "spent", _:
                return self._traffic.spent
        return None
