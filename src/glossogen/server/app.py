"""The one application: pages, REST and MCP, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from glossogen.server import pages, rest
from glossogen.server.guard import Access, Guard
from glossogen.server.problems import problems_of, status_of
from glossogen.server.rendering import STATIC
from glossogen.server.site import Site
from glossogen.server.tools import mcp_server
from glossogen.support.errors import GlossogenError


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
        title="glossogen", version=version("glossogen"), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.site = site

    @app.get("/api/health", tags=["server"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/api/server-config", tags=["server"])
    async def server_config() -> dict[str, Any]:
        limits = {"read_only": site.read_only, "max_cost": site.max_cost, "max_tokens": site.max_tokens}
        return {"version": app.version, **limits}

    app.include_router(rest.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/mcp", mcp_app, include_in_schema=False)  # type: ignore[arg-type]
    for kind in (GlossogenError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return Guard(app, access, read_only=site.read_only)


def _explain(request: Request, error: Exception) -> Response:
    site: Site = request.app.state.site
    status, problems = status_of(error), problems_of(error, site)
    headers = error.headers if isinstance(error, HTTPException) else None
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": "\n".join(problems), "problems": problems}, status, headers)
    page = pages.html(site, "problem.html", heading=HTTPStatus(status).phrase.capitalize(), problems=problems)
    return HTMLResponse(page, status, headers)
