"""The routes of the sweeps' pages."""

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from glossogen.evaluation.metric import grouped
from glossogen.server.dependencies import TheSite
from glossogen.server.listing import index_of
from glossogen.server.rendering import html
from glossogen.server.site import NotFound, Site
from glossogen.server.views.sweep import SweepView
from glossogen.support.errors import unknown_name

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)


@router.get("/sweeps")
def sweeps(site: TheSite) -> str:
    own = grouped((run.sweep.name, run) for run in index_of(site).runs if run.sweep)
    return html(site, "sweeps.html", sweeps=[SweepView(site.runs_dir, name, own[name]) for name in own])


@router.get("/sweeps/{name}")
def sweep(site: TheSite, name: str) -> str:
    return html(site, "sweep.html", sweep=_find(site, name), unreadable=index_of(site).unreadable)


@router.get("/sweeps/{name}/figure")
def figure(site: TheSite, name: str) -> FileResponse:
    if not (view := _find(site, name)).has_figure:
        raise NotFound(f"the sweep {name} has no figure yet.")
    return FileResponse(view.figure)


def _find(site: Site, name: str) -> SweepView:
    own = grouped((run.sweep.name, run) for run in index_of(site).runs if run.sweep)
    if name not in own:
        raise NotFound(unknown_name("sweep", name, own))
    return SweepView(site.runs_dir, name, own[name])
