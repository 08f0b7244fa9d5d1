"""Playing a run on the platform's engine with the gym's targets in its external seats."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from glossogen.players.external import ExternalSeat
from glossogen.providers.model import Models
from glossogen.runs.driver import Observer
from glossogen.runs.opening import OpenRun
from glossogen.runs.play import play

NO_ROUND_CLOCK = 1_000_000
"""A round's time limit, in seconds, that never binds: it would score the bus's speed. --wait applies."""

Sitter = Callable[[str, ExternalSeat], Coroutine[Any, Any, None]]
"""Plays the seat with this id until it is over."""


async def play_with_seats(
    opening: AbstractContextManager[OpenRun],
    sit: Sitter,
    models: Models,
    observer: Observer,
    on_opened: Callable[[Path], None],
) -> OpenRun:
    """Whatever `sit` raises pauses the run, and is raised again."""

    @asynccontextmanager
    async def seated(run: OpenRun) -> AsyncIterator[Observer]:
        on_opened(run.folder)
        run.settings.limits.prices = models.limits.prices
        try:
            async with asyncio.TaskGroup() as group:
                for seat_id, seat in run.external_seats.items():
                    group.create_task(sit(seat_id, seat))
                yield observer
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    return await play(opening, seated, shared_models=models)
