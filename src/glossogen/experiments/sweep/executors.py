"""Where a sweep's runs are played."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from glossogen.experiments.sweep.jobs import Job, Obstacle, play_job
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate
from glossogen.providers.model import Models

STOPPED = "The sweep was stopped."


class Executor(Protocol):
    async def play(self, job: Job, folder: Path | None) -> Obstacle | None: ...

    async def spent(self) -> float: ...

    async def stop(self) -> None:
        """Send no more requests, and pause each run once its replies in flight are logged."""


def refusal(gate: Gate, models: Sequence[ModelRef]) -> Obstacle | None:
    """A run that could not make its first call is not started."""
    return next((Obstacle(each.reason, may_pass=True) for each in map(gate.refusal, models) if each), None)


@dataclass
class _ThisProcess:
    gate: Gate
    models: Models
    stop_requested: asyncio.Event = field(default_factory=asyncio.Event)

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        return refusal(self.gate, job.models) or await play_job(job, folder, self.models, self.stop_requested)

    async def spent(self) -> float:
        return self.gate.cost

    async def stop(self) -> None:
        self.stop_requested.set()
        self.gate.closed_because = STOPPED


@asynccontextmanager
async def this_process(gate: Gate) -> AsyncIterator[Executor]:
    async with Models(read_environment(), gate) as models:
        yield _ThisProcess(gate, models)
