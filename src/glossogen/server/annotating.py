"""The REST routes for a run's labels and note. With `If-Match`, an edit of an older text is refused."""

from typing import Annotated

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel, ConfigDict

from glossogen.server.dependencies import RUN, TheRun
from glossogen.server.site import Conflict
from glossogen.support.text import fingerprint

router = APIRouter(tags=["a run"])

IfMatch = Annotated[str | None, Header(description="The ETag of the text that was edited.")]


class Labels(BaseModel):
    model_config = ConfigDict(extra="forbid")

    labels: list[str]


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    content: str


def etag_of(value: object) -> str:
    return f'"{fingerprint(value)}"'


@router.get(f"{RUN}/labels")
def get_labels(stored: TheRun, response: Response) -> Labels:
    labels = stored.labels()
    response.headers["ETag"] = etag_of(labels)
    return Labels(labels=labels)


@router.put(f"{RUN}/labels")
def put_labels(stored: TheRun, body: Labels, response: Response, if_match: IfMatch = None) -> Labels:
    if if_match and if_match != etag_of(labels := stored.labels()):
        raise Conflict(f"The labels were changed elsewhere, to: {', '.join(labels) or '(none)'}")
    stored.set_labels(body.labels)
    return get_labels(stored, response)


@router.get(f"{RUN}/note")
def get_note(stored: TheRun, response: Response) -> Note:
    note = stored.note()
    response.headers["ETag"] = etag_of(note)
    return Note(content=note)


@router.put(f"{RUN}/note")
def put_note(stored: TheRun, body: Note, response: Response, if_match: IfMatch = None) -> Note:
    if if_match and if_match != etag_of(note := stored.note()):
        raise Conflict(f"The note was changed elsewhere, to: {note or '(nothing)'}")
    stored.set_note(body.content)
    return get_note(stored, response)
