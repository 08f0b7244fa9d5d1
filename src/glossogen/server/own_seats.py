"""Serving people's seats for a run that is played in a terminal: on loopback, and no other page."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from glossogen.runs.opening import OpenRun
from glossogen.server.base_app import furnish
from glossogen.server.guard import Access, Guard
from glossogen.server.site import Site
from glossogen.support.asgi import serving

_SECONDS_TO_SHOW_THE_END = 3.0


@asynccontextmanager
async def serve_people(run: OpenRun) -> AsyncIterator[dict[str, str]]:
    """Yields each seat's link."""
    runs_dir, app = run.folder.resolve().parent.parent, FastAPI(openapi_url=None)
    furnish(app, Site(runs_dir, runs_dir, read_only=False, max_cost=0, max_tokens=0))
    async with serving(Guard(app, Access(), read_only=False)) as address:
        yield {seat_id: address + person.folder.link for seat_id, person in run.people.items()}
        await asyncio.gather(
            *(each.until_end_is_seen(_SECONDS_TO_SHOW_THE_END) for each in run.people.values())
        )
