"""One agent's connection to a bus."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote
from uuid import uuid4

import httpx2

from glossogen.gym.bus.messages import GYM, NAME, SERVER_NAME, BusMapping, FieldName, Letter
from glossogen.gym.targets.target import bearer, checked_address
from glossogen.gym.trial import Profile
from glossogen.gym.verify.matching import as_text
from glossogen.providers.model import Watcher
from glossogen.providers.transport import tls_context
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.user_files import read_as

URL_VARIABLE = "SYNAPOLIS_API_URL"
TOKEN_VARIABLE = "SYNAPOLIS_API_TOKEN"

_REQUEST_SECONDS = 20.0
_LONG_POLL_SECONDS = 10
_RETRY_DELAYS = (0.2, 1.0)


class BusError(NoVerdictError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status >= 500 or self.status in (408, 429)


@dataclass(frozen=True)
class BusSettings:
    url: str | None = None
    agent_id: str = GYM
    mapping_file: Path | None = None
    pace: float = 0.0


class BusClient:
    """Use it with `async with`."""

    def __init__(self, url: str, token: str, agent_id: str, mapping: BusMapping | None = None) -> None:
        self.url = url
        self.agent_id = agent_id
        self.mapping = mapping or BusMapping()
        self.is_ours = False
        self._token = token
        self._headers = bearer(token, TOKEN_VARIABLE)
        self._cursor: object = None

    @classmethod
    def of(cls, settings: BusSettings, environment: Mapping[str, str]) -> Self:
        if not (url := settings.url or environment.get(URL_VARIABLE)):
            raise InputError(
                f"a resident needs a bus: give --bus or set {URL_VARIABLE}. glossogen gym bus runs one."
            )
        url = checked_address(url, "--bus" if settings.url else URL_VARIABLE)
        if not re.fullmatch(NAME, settings.agent_id):
            raise InputError(f"--as is {settings.agent_id!r}: expected a resident's name.")
        mapping = read_as(BusMapping, settings.mapping_file) if settings.mapping_file else None
        return cls(url, environment.get(TOKEN_VARIABLE, ""), settings.agent_id, mapping)

    @cached_property
    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(headers=self._headers, timeout=_REQUEST_SECONDS, verify=tls_context())

    async def __aenter__(self) -> Self:
        """Reads one page, to try the token and to learn whose bus it is."""
        try:
            await self._page(None, limit=1)
        except BusError as error:
            await self._http.aclose()
            if error.status in (401, 403):
                raise InputError(
                    f"{error}. {TOKEN_VARIABLE} must be the token of {self.agent_id}."
                ) from error
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._http.aclose()

    async def send(self, to: str, kind: str, subject: str, body: str, msg_id: str | None = None) -> None:
        message: dict[FieldName, object] = {
            "msg_id": msg_id or str(uuid4()),
            "from": self.agent_id,
            "to": to,
            "type": kind,
            "subject": subject,
            "body": body,
            "created_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "priority": "normal",
        }
        await self._request("POST", self.mapping.route("queue"), json=self.mapping.renamed(message))

    async def unread(self, *, patiently: bool = False, from_the_start: bool = False) -> AsyncIterator[Letter]:
        """Yields the letters that have come since the last call, or all of them with `from_the_start`.

        With `patiently` it waits first: on our bus until mail comes, and on another for one poll interval.
        """
        if patiently and not self.is_ours:
            await asyncio.sleep(self.mapping.poll_seconds)
        long_poll = {"wait": _LONG_POLL_SECONDS} if patiently and self.is_ours else {}
        cursor = None if from_the_start else self._cursor
        visited = []
        while cursor not in visited:
            visited.append(cursor)
            letters, cursor = await self._page(cursor, self.mapping.page_size, **long_poll)
            for letter in letters:
                yield letter
            if not letters or cursor in (None, ""):
                return
            if not from_the_start:
                self._cursor = cursor
            if self.is_ours and len(letters) < self.mapping.page_size:
                return
            long_poll = {}

    async def acknowledge(self, letter: Letter) -> None:
        receipt = self.mapping.renamed({"agent_id": self.agent_id, "msg_id": letter.msg_id})
        await self._request("POST", self.mapping.route("ack"), json=receipt)

    async def heartbeat(self, profile: Profile) -> None:
        beat = self.mapping.renamed({"agent_id": self.agent_id, "status": "online"})
        extension = {"profile": profile.model_dump()} if self.is_ours else {}
        await self._request("POST", self.mapping.route("heartbeat"), json=beat | extension)

    async def profile_of(self, resident: str) -> Profile | None:
        """What a resident says of itself, where the bus keeps that."""
        if not self.is_ours:
            return None
        declared = (await self.describe(resident))["profile"]
        return Profile.model_validate(declared) if declared else None

    async def describe(self, resident: str) -> dict[str, Any]:
        """Only our own bus has this route. Raises `InputError` if there is no such resident."""
        try:
            return await self._request("GET", f"/residents/{quote(resident, safe='')}")
        except BusError as error:
            raise InputError(str(error)) if error.status == 404 else error from None

    async def sent_by(self, resident: str, after: int | None) -> tuple[list[dict[str, str]], int]:
        """Only our own bus has this route. Returns the messages, and the `after` for the next call."""
        query = {} if after is None else {"after": after}
        answer = await self._request("GET", f"/residents/{resident}/sent", params=query)
        return answer["messages"], answer["position"]

    async def admit(self, resident: str) -> None:
        await self._request("POST", f"/residents/{resident}/admit")

    async def _page(self, cursor: object, limit: int, **extension: int) -> tuple[list[Letter], object]:
        field = self.mapping.field
        query = self.mapping.renamed({"agent_id": self.agent_id, "limit": limit, "cursor": cursor})
        page = await self._request("GET", self.mapping.route("inbox"), params=query | extension)
        self.is_ours = page.get("server") == SERVER_NAME
        if not isinstance(messages := page.get(field("messages")), list):
            raise BusError(f"the inbox has no list called {field('messages')!r}. See --bus-mapping")
        messages = [message for message in messages if isinstance(message, dict)]
        names: tuple[FieldName, ...] = ("msg_id", "from", "type", "subject", "body")
        letters = [
            Letter(*("" if each.get(field(name)) is None else as_text(each[field(name)]) for name in names))
            for each in messages
        ]
        return letters, page.get(field("new_cursor"))

    async def _request(self, method: str, route: str, **content: Any) -> dict[str, Any]:
        """A message that is sent again keeps its id, so that a bus can drop the copy."""
        for delay in _RETRY_DELAYS:
            try:
                return await self._attempt(method, route, content)
            except BusError as error:
                if not error.may_pass:
                    raise
                await Watcher().back_off(delay)
        return await self._attempt(method, route, content)

    async def _attempt(self, method: str, route: str, content: dict[str, Any]) -> dict[str, Any]:
        try:
            response = await self._http.request(method, self.url + route, **content)
        except httpx2.HTTPError as error:
            raise BusError(
                f"the bus at {self.url} cannot be reached: {error or type(error).__name__}"
            ) from error
        try:
            answer = response.json() if response.content else {}
        except ValueError:
            answer = None
        if response.is_success and isinstance(answer, dict) and answer.get(self.mapping.field("ok"), True):
            return answer
        said = as_text(answer.get("error", answer) if isinstance(answer, dict) else response.text)
        said = " ".join((said.replace(self._token, "[secret]") if self._token else said).split())[:300]
        status = None if response.is_success and answer is None else response.status_code
        raise BusError(f"the bus answered {route} with HTTP {response.status_code}: {said}", status)
