"""Playing some of a sweep's runs away from its gate: in another process, or on another machine."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

from glossogen.experiments.sweep.jobs import Job, Obstacle, has_begun, play_job
from glossogen.experiments.sweep.line import Line
from glossogen.journal.locks import is_live
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import Fault
from glossogen.providers.gate import Admission, Passage
from glossogen.providers.model import Models
from glossogen.runs.opening import OpenRun

_CUT_OFF = "The worker lost its connection to the sweep."


class Worker:
    """It is the gate of its own models, and passes each request on to the `Coordinator`."""

    cap_reached = None  # Only the coordinator knows, and it says so when it refuses a request.

    def __init__(self, line: Line) -> None:
        self.models = Models(read_environment(), self)
        self._line = line
        self._stop_requested = asyncio.Event()
        self._beginning = asyncio.Lock()

    async def listen(self) -> None:
        """Once the coordinator is gone, each run logs the replies that are in flight, and pauses."""
        await self._line.listen(self._answer)
        self._stop_requested.set()

    async def _answer(self, action: str, arguments: tuple[Any, ...]) -> object:
        if action == "play":
            return await self.play(*arguments)
        if action == "stop":
            self._stop_requested.set()
        return True

    async def enter(self, ticket: str, ref: ModelRef) -> Admission:
        return await self._line.ask("enter", ticket, ref, if_cut=Admission(Fault.HALTED, _CUT_OFF))

    def leave(self, ticket: str, passage: Passage) -> asyncio.Future[int]:
        return self._line.ask("leave", ticket, passage, if_cut=0)

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        cut_off = cast(Obstacle | Path | None, Obstacle(_CUT_OFF, may_pass=True))
        # Runs that began together would stay in step, and each would wait for all the others at every reply.
        async with self._beginning:
            answer = await self._line.ask("begin", job.place.key, job.models, if_cut=cut_off)
        if isinstance(answer, Obstacle):
            return answer
        if answer and not folder:  # A worker that has died since had made this folder for it.
            if has_begun(answer, job.place):
                folder = answer
            elif not is_live(answer):
                shutil.rmtree(answer, ignore_errors=True)  # It holds at most a fork's copy of its source.
        claiming = partial(self._claiming, job.place.key)
        return await play_job(job, folder, self.models, self._stop_requested, claiming)

    @asynccontextmanager
    async def _claiming(self, key: str, run: OpenRun) -> AsyncIterator[None]:
        await self._line.ask("opened", key, run.folder, if_cut=None)
        yield
