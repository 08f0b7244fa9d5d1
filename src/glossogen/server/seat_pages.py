"""The page of a person's seat. The token in its address opens that seat, and nothing else."""

import secrets
from contextlib import suppress
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse, Response

from glossogen.runs.seat_folder import Action, SeatFolder
from glossogen.server.dependencies import TheSite
from glossogen.server.rendering import render
from glossogen.server.site import Conflict, NotFound
from glossogen.server.stored import StoredRun
from glossogen.server.views.seat import SeatView
from glossogen.support.text import fingerprint

router = APIRouter(include_in_schema=False)

_SEAT = "/seat/{scenario}/{run_dir_name}/{token}"


def _seat(site: TheSite, scenario: str, run_dir_name: str, token: str) -> tuple[StoredRun, SeatFolder]:
    with suppress(NotFound):
        stored = StoredRun.find(site.runs_dir, f"{scenario}/{run_dir_name}")
        for folder in () if site.read_only else SeatFolder.all_in(stored.folder):
            if secrets.compare_digest(token.encode(errors="replace"), folder.token.encode()):
                return stored, folder
    raise NotFound("this link opens no seat. Check that you have all of it.")


TheSeat = Annotated[tuple[StoredRun, SeatFolder], Depends(_seat)]


@router.get(_SEAT)
def seat_page(seat: TheSeat, known: str | None = None) -> Response:
    """Only the page's own script sends `known`, so a preview of the link does not start the clock."""
    stored, folder = seat
    standing = folder.standing()
    if known is not None:
        folder.mark_seen(standing)
    view, version = _view(stored, folder, stored.version, standing.model_dump_json())
    if version == known:
        return Response(status_code=204)
    return HTMLResponse(render("seat.html", can_write=True, view=view, version=version, link=folder.link))


@lru_cache(maxsize=32)
def _view(stored: StoredRun, folder: SeatFolder, *as_of: str) -> tuple[SeatView, str]:
    """With a version of its own. The run's changes with every move, and would tell when others act unseen."""
    view = SeatView(stored, folder)
    return view, fingerprint([view.standing.model_dump(), view.state, len(view.lines), view.instructions])


@router.post(_SEAT, status_code=204)
def act(seat: TheSeat, action: Action) -> None:
    stored, folder = seat
    standing = folder.standing()
    if not stored.is_live or standing.state == "over":
        raise Conflict("The game is not running, so that was not done.")
    if standing.state == "waiting":
        raise Conflict("You are waiting. You can act again as soon as something happens.")
    if action.phase != standing.phase:
        raise Conflict("The game has moved on, so that was not done. Read the new briefing first.")
    if folder.has_action:
        raise Conflict("Your last move is still being carried out. Try again in a moment.")
    folder.hand_in(action)
