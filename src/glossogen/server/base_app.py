"""What every server of pages has: the stylesheets and scripts, people's seats, and errors in words."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from glossogen.server import seat_pages
from glossogen.server.problems import in_page_words, problems_of, status_of
from glossogen.server.rendering import STATIC, render
from glossogen.server.site import Site
from glossogen.support.errors import GlossogenError


def furnish(app: FastAPI, site: Site) -> None:
    app.state.site = site
    app.include_router(seat_pages.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (GlossogenError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)


def _explain(request: Request, error: Exception) -> Response:
    site: Site = request.app.state.site
    status, problems, path = status_of(error), problems_of(error, site), request.url.path
    headers = error.headers if isinstance(error, HTTPException) else None
    is_api, by_script = path.startswith("/api/"), request.headers.get("x-asked-by") == "page"
    if by_script or not is_api:
        problems = list(map(in_page_words, problems))
    if by_script or is_api:
        return JSONResponse({"detail": "\n".join(problems), "problems": problems}, status, headers)
    page = render(
        "problem.html",
        can_write=not site.read_only,
        is_for_a_player=path.startswith("/seat/"),
        heading=HTTPStatus(status).phrase.capitalize(),
        problems=problems,
    )
    return HTMLResponse(page, status, headers)
