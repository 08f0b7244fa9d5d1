"""Matching replies to trials, on a bus whose messages have no correlation field."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from glossogen.gym.bus.client import BusClient, BusError
from glossogen.gym.bus.messages import Letter
from glossogen.gym.targets.target import NoReply

_NONCE = re.compile(r"gym-[0-9a-f]{12}")
_LAST_ACKNOWLEDGEMENTS_SECONDS = 3.0


@dataclass(frozen=True)
class _Sent:
    resident: str
    reply: asyncio.Future[str]


class Mailroom:
    """One reader of the inbox serves all the trials of a runner."""

    def __init__(self, bus: BusClient) -> None:
        self.bus = bus
        self._sent: dict[str, _Sent] = {}
        self._acknowledgements: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with self.bus:
            await self._sort_mail(self.bus.unread())  # The backlog, before any trial's clock starts.
            reader = asyncio.create_task(self._keep_reading())
            try:
                yield
            finally:
                reader.cancel()
                await asyncio.wait([reader])
                with suppress(TimeoutError):
                    acknowledgements = asyncio.gather(*self._acknowledgements.values())
                    await asyncio.wait_for(acknowledgements, _LAST_ACKNOWLEDGEMENTS_SECONDS)

    async def exchange(self, resident: str, subject: str, text: str, wait: float) -> str:
        nonce = f"gym-{secrets.token_hex(6)}"
        reply = asyncio.get_running_loop().create_future()
        self._sent[nonce] = _Sent(resident, reply)
        body = f"{text}\n\nReference: {nonce}"
        await self.bus.send(resident, self.bus.mapping.direct_type, f"{subject} [{nonce}]", body)
        await asyncio.wait([reply], timeout=wait)
        if not reply.done():
            # Silence is the resident's only if the inbox can be read, and no cursor has skipped its reply.
            await self._sort_mail(self.bus.unread(from_the_start=True))
        if not reply.done():
            raise NoReply(wait)
        return re.sub(rf"(?:Reference: *)?\[?{nonce}\]?", "", reply.result()).strip()

    async def _keep_reading(self) -> None:
        while True:
            try:
                await self._sort_mail(self.bus.unread(patiently=True))
            except BusError:
                await asyncio.sleep(self.bus.mapping.poll_seconds)

    async def _sort_mail(self, letters: AsyncIterator[Letter]) -> None:
        ours = []
        try:
            async for letter in letters:
                if sent := self._answered_by(letter):
                    ours.append(letter)
                    if not sent.reply.done():
                        sent.reply.set_result(letter.body)
        finally:  # Not while paging: on some buses that would shift the pages.
            for letter in ours:
                if letter.msg_id not in self._acknowledgements:
                    self._acknowledgements[letter.msg_id] = asyncio.create_task(self._acknowledge(letter))

    def _answered_by(self, letter: Letter) -> _Sent | None:
        """The subject decides. Without a nonce there, the body must name one trial and no other."""
        nonces = set(_NONCE.findall(letter.subject) or _NONCE.findall(letter.body))
        if len(nonces) != 1 or not self.bus.mapping.is_reply(letter):
            return None
        sent = self._sent.get(nonces.pop())
        return sent if sent and sent.resident == letter.sender else None

    async def _acknowledge(self, letter: Letter) -> None:
        with suppress(BusError):  # Left in the inbox, it matches no later trial.
            await self.bus.acknowledge(letter)
