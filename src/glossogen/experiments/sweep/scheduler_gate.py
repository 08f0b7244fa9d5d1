"""A sweep's gate and its list of run folders, kept on Dask's scheduler so that they outlive any worker."""

from typing import Any

from distributed import Scheduler, SchedulerPlugin
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from glossogen.experiments.sweep.executors import refusal
from glossogen.models.values import ModelRef
from glossogen.providers.gate import Gate, Passage

_PASSAGE = TypeAdapter(Passage)


class SchedulerGate(SchedulerPlugin):
    """Answers the scheduler's operation `name`. A ticket begins with the address of its worker."""

    def __init__(self, name: str, client: str, gate: Gate) -> None:
        self.name = name
        self._client = client
        self._gate = gate
        self._folders: dict[str, str] = {}

    async def start(self, scheduler: Scheduler) -> None:
        scheduler.handlers[self.name] = self._answer

    def remove_worker(self, scheduler: Scheduler, worker: str, *, stimulus_id: str, **kwargs: Any) -> None:
        for ticket in [each for each in self._gate.tickets if each.startswith(f"{worker} ")]:
            self._gate.leave(ticket, Passage())

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        """Dask cannot stop a task that is running, so it is stopped at its next request."""
        if client == self._client:
            self._gate.closed_because = "The sweep was stopped."
            scheduler.remove_plugin(self.name)

    async def _answer(self, action: str, arguments: list[Any]) -> object:
        match action, arguments:
            case "enter", [ticket, ref]:
                return to_jsonable_python(await self._gate.enter(ticket, ModelRef(**ref)))
            case "leave", [ticket, passage]:
                self._gate.leave(ticket, _PASSAGE.validate_python(passage))
            case "refusal", refs:
                obstacle = refusal(self._gate, [ModelRef(**ref) for ref in refs])
                return obstacle and obstacle.reason
            case "opened", [key, folder]:
                self._folders[key] = folder
            case "folder", [key]:
                return self._folders.get(key)
            case "spent", _:
                return self._gate.cost
        return None
