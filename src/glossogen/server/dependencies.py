"""What a route is handed."""

from typing import Annotated

from fastapi import Depends, Request

from glossogen.server.site import Site
from glossogen.server.stored import StoredRun

RUN = "/runs/{scenario}/{run_dir_name}"


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def _run(site: TheSite, scenario: str, run_dir_name: str) -> StoredRun:
    return StoredRun.find(site.runs_dir, f"{scenario}/{run_dir_name}")


TheRun = Annotated[StoredRun, Depends(_run)]


def as_download(stored: StoredRun, suffix: str) -> dict[str, str]:
    name = "".join(each if each.isascii() and each.isalnum() else "_" for each in stored.id)
    return {"Content-Disposition": f'attachment; filename="{name}{suffix}"'}
