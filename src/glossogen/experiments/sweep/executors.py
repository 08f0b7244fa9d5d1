"""Where a sweep's runs are played."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from glossogen.experiments.sweep.jobs import Job, Obstacle, play_job
from glossogen.models.values import ModelRef
from glossogen.providers.gate import Traffic
from glossogen.providers.model import Models


class Executor(Protocol):
    async def play(self, job: Job, folder: Path | None) -> Obstacle | None: ...

    async def spent(self) -> float: ...


def refusal(traffic: Traffic, models: Sequence[ModelRef]) -> Obstacle | None:
    """A run that could not make its first call is not started."""
    return next((Obstacle(reason, may_pass=True) for reason in map(traffic.refusal, models) if reason), None)


@dataclass
class _ThisProcess:
    traffic: Traffic
    models: Models

    async def play(self, job: Job, folder: Path | None) -> Obstacle | None:
        async def opened(folder: Path) -> None:
            pass

        return refusal(self.traffic, job.models) or await play_job(job, folder, self.models, opened)

    async def spent(self) -> float:
        return self.traffic.spent


@asynccontextmanager
async def this_process(traffic: Traffic, environment: Mapping[str, str]) -> AsyncIterator[Executor]:
    async with Models(environment, traffic) as models:
        yield _ThisProcess(traffic, models)
