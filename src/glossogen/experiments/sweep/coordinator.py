"""What all the workers of a sweep share, and what must outlive any of them: its gate and its run folders."""

from pathlib import Path
from typing import Any

from glossogen.experiments.sweep.executors import STOPPED, refusal
from glossogen.experiments.sweep.line import Line
from glossogen.providers.gate import Gate, Passage


class Coordinator:
    """It lives in the sweep's own process, or on Dask's scheduler. `Worker` asks the questions."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._folders: dict[str, Path] = {}
        self._lines: set[Line] = set()

    def stop(self) -> None:
        self.gate.closed_because = STOPPED
        for line in self._lines:
            line.ask("stop", if_cut=None)

    async def serve(self, line: Line) -> None:
        """Answer one worker until it is gone, and then free the places that its requests held."""
        tickets: set[str] = set()

        async def answer(action: str, arguments: tuple[Any, ...]) -> object:
            match action, arguments:
                case "enter", (ticket, ref):
                    tickets.add(ticket)
                    return await self.gate.enter(ticket, ref)
                case "leave", (ticket, passage):
                    tickets.discard(ticket)
                    return self.gate.leave(ticket, passage).result()
                case "begin", (key, models):
                    return refusal(self.gate, models) or self._folders.get(key)
                case "opened", (key, folder):
                    self._folders[key] = folder
            return None

        self._lines.add(line)
        if self.gate.closed_because:
            line.ask("stop", if_cut=None)
        await line.listen(answer)
        self._lines.remove(line)
        for ticket in tickets:
            self.gate.leave(ticket, Passage())
