"""A bus of our own with the sample residents on it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from glossogen.gym.bus.agent import Resident
from glossogen.gym.bus.client import TOKEN_VARIABLE, URL_VARIABLE, BusClient
from glossogen.gym.bus.messages import GYM
from glossogen.gym.bus.server import serving
from glossogen.gym.bus.store import BusStore
from glossogen.gym.targets.target import Target

_THINKING_SECONDS = 30.0


@asynccontextmanager
async def community(minds: Sequence[Target]) -> AsyncIterator[dict[str, str]]:
    """Yields the environment with which the gym reaches them."""
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        store = stack.enter_context(BusStore(Path(folder) / "bus.db"))
        url = await stack.enter_async_context(serving(store))
        for mind in minds:
            await stack.enter_async_context(resident_at(url, store.add(mind.name), mind))
        yield {URL_VARIABLE: url, TOKEN_VARIABLE: store.add(GYM, is_examiner=True)}


@asynccontextmanager
async def resident_at(url: str, token: str, mind: Target) -> AsyncIterator[None]:
    async with BusClient(url, token, mind.name) as bus:
        resident = Resident(bus, mind, _THINKING_SECONDS, tell=lambda news: None)
        await resident.announce()
        answering = asyncio.create_task(resident.serve())
        try:
            yield
        finally:
            answering.cancel()
            await asyncio.wait([answering])
