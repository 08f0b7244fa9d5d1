"""The routes of the sweeps' pages."""

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.index import RunIndex
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.server.dependencies import TheSite
from glossogen.server.listing import index_of
from glossogen.server.rendering import html
from glossogen.server.site import NotFound, Site
from glossogen.server.views.sweep import SweepView
from glossogen.support.errors import unknown_name

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)


@router.get("/sweeps")
def sweeps(site: TheSite) -> str:
    own = _by_sweep(index_of(site))
    return html(site, "sweeps.html", sweeps=[SweepView(site.runs_dir, name, own[name]) for name in own])


@router.get("/sweeps/{name}")
def sweep(site: TheSite, name: str) -> str:
    index = index_of(site)
    return html(site, "sweep.html", sweep=_find(site, index, name), unreadable=index.unreadable)


@router.get("/sweeps/{name}/figure")
def figure(site: TheSite, name: str) -> FileResponse:
    if not (view := _find(site, index_of(site), name)).has_figure:
        raise NotFound(f"the sweep {name} has no figure yet.")
    return FileResponse(view.figure)


def _by_sweep(index: RunIndex) -> dict[str, list[IndexedRun]]:
    return grouped((run.sweep.name, run) for run in index.runs if run.sweep)


def _find(site: Site, index: RunIndex, name: str) -> SweepView:
    own = _by_sweep(index)
    if name not in own:
        raise NotFound(unknown_name("sweep", name, own))
    return SweepView(site.runs_dir, name, own[name])
