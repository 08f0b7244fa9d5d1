"""The one application: pages, REST and MCP, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp

from glossogen.runs.build import build_version
from glossogen.server import gym_pages, pages, rest, sweep_pages
from glossogen.server.base_app import furnish
from glossogen.server.guard import Access, Guard
from glossogen.server.site import Site
from glossogen.server.tools import mcp_server


def create_app(site: Site, access: Access) -> ASGIApp:
    tools = mcp_server(site)
    # The guard checks Host and Origin for every route, and knows the names that the SDK's check does not.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_app = tools.streamable_http_app(stateless_http=True, json_response=True, transport_security=unchecked)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with tools.session_manager.run():
            yield

    # FastAPI's documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="glossogen", version=build_version(), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    furnish(app, site)
    app.state.needs_token = bool(access.token)

    @app.get("/api/health", tags=["server"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/api/server-config", tags=["server"])
    async def server_config() -> dict[str, Any]:
        limits = {"read_only": site.read_only, "max_cost": site.max_cost, "max_tokens": site.max_tokens}
        total = site.total_cap
        in_all = {"max_total_cost": total and total.max_cost, "total_spent": total and total.spent}
        return {"version": app.version, **limits, **in_all}

    for routes in (rest, pages, sweep_pages, gym_pages):
        app.include_router(routes.router)
    app.add_route("/mcp", mcp_app, include_in_schema=False)  # type: ignore[arg-type]
    return Guard(app, access, read_only=site.read_only)
