"""Our own bus, over HTTP."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import Depends, FastAPI, Header, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from glossogen.gym.bus.messages import SERVER_NAME
from glossogen.gym.bus.store import BusStore, Member
from glossogen.gym.targets.target import MAX_REPLY_CHARS
from glossogen.gym.trial import Profile
from glossogen.support import asgi

_LARGEST_PAGE = 200

Short = Annotated[str, Field(min_length=1, max_length=200)]


class _Message(BaseModel):
    msg_id: Short = Field(default_factory=lambda: str(uuid4()))
    sender: Short = Field(alias="from")
    to: Short
    type: Literal["direct", "reply"] = "direct"
    subject: str = Field(default="", max_length=1000)
    body: str = Field(max_length=MAX_REPLY_CHARS)
    created_at: Short = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    priority: Literal["low", "normal", "high"] = "normal"


class _Receipt(BaseModel):
    agent_id: Short
    msg_id: Short


class _Heartbeat(BaseModel):
    agent_id: Short
    status: Short = "online"
    profile: Profile | None = None


class _Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.response = JSONResponse({"ok": False, "error": reason}, status)


class _Bells:
    """Wakes the requests that are waiting for mail."""

    def __init__(self) -> None:
        self._bells: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._is_closed = False

    async def wait(self, name: str, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._bells[name].wait(), 0 if self._is_closed else seconds)

    def ring(self, name: str) -> None:
        if bell := self._bells.pop(name, None):
            bell.set()

    def close(self) -> None:
        self._is_closed = True
        for name in list(self._bells):
            self.ring(name)


def _application(store: BusStore, bells: _Bells) -> FastAPI:
    app = FastAPI(title="glossogen bus", docs_url=None, redoc_url=None)

    @app.exception_handler(_Refusal)
    async def refused(request: Request, refusal: _Refusal) -> JSONResponse:
        return refusal.response

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        problems = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return _Refusal(422, "; ".join(problems)).response

    async def authenticate(authorization: Annotated[str, Header()] = "") -> Member:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not (member := store.holder_of(token.strip())):
            raise _Refusal(401, "the bearer token is missing or unknown")
        return member

    authenticated = Depends(authenticate)

    def require_self(caller: Member, name: str) -> None:
        if caller.name != name:
            raise _Refusal(403, f"this token is {caller.name}'s, not {name}'s")

    def resident(name: str) -> Member:
        if not (member := store.named(name)):
            raise _Refusal(404, store.no_such_resident(name))
        return member

    @app.post("/bus/queue")
    async def queue(message: _Message, caller: Member = authenticated) -> dict[str, Any]:
        require_self(caller, message.sender)
        if not (resident(message.to).is_examiner or caller.is_admitted):
            raise _Refusal(403, f"{caller.name} can write only to the gym until it passes the gate")
        if not store.queue(message.model_dump(by_alias=True)):
            raise _Refusal(409, "another message has this msg_id")
        bells.ring(message.to)
        return {"ok": True, "msg_id": message.msg_id}

    @app.get("/inbox")
    async def inbox(
        agent_id: str,
        limit: Annotated[int, Query(ge=1)] = 50,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "",
        wait: Annotated[float, Query(ge=0, le=60)] = 0,
        caller: Member = authenticated,
    ) -> dict[str, Any]:
        require_self(caller, agent_id)
        after = int(cursor or 0)
        if wait and not store.inbox(agent_id, after, 1)[0]:
            await bells.wait(agent_id, wait)
        messages, last = store.inbox(agent_id, after, min(limit, _LARGEST_PAGE))
        page = {"agent_id": agent_id, "count": len(messages), "messages": messages, "new_cursor": str(last)}
        return page | {"server": SERVER_NAME}

    @app.post("/inbox/ack")
    async def acknowledge(receipt: _Receipt, caller: Member = authenticated) -> dict[str, Any]:
        require_self(caller, receipt.agent_id)
        if not store.acknowledge(receipt.agent_id, receipt.msg_id):
            raise _Refusal(404, "this inbox has no such message")
        return {"ok": True}

    @app.post("/heartbeat")
    async def heartbeat(beat: _Heartbeat, caller: Member = authenticated) -> dict[str, Any]:
        require_self(caller, beat.agent_id)
        store.note_heartbeat(beat.agent_id, beat.status, beat.profile.model_dump() if beat.profile else None)
        return {"ok": True}

    @app.get("/residents/{name}")
    async def describe(name: str, caller: Member = authenticated) -> Member:
        """A profile can hold a command line, which is not for every resident to read."""
        return resident(name) if caller.is_examiner else replace(resident(name), profile=None)

    @app.get("/residents/{name}/sent")
    async def sent(
        name: str, after: Annotated[int | None, Query(ge=0, lt=2**63)] = None, caller: Member = authenticated
    ) -> dict[str, Any]:
        if not caller.is_examiner:
            raise _Refusal(403, "only an examiner can see what a resident has sent")
        messages, position = store.sent_by(resident(name).name, after)
        return {"messages": messages, "position": position}

    @app.post("/residents/{name}/admit")
    async def admit(name: str, caller: Member = authenticated) -> dict[str, Any]:
        if not caller.is_examiner:
            raise _Refusal(403, "only an examiner can admit a resident")
        store.admit(resident(name).name)
        return {"ok": True}

    return app


@asynccontextmanager
async def serving(store: BusStore, host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[str]:
    """Yields the bus's address. Port 0 takes any free one."""
    bells = _Bells()
    async with asgi.serving(_application(store, bells), host, port) as address:
        try:
            yield address
        finally:
            bells.close()
