"""Putting a model or a command on a bus as a resident."""

import asyncio
from collections.abc import Callable
from time import monotonic
from uuid import NAMESPACE_OID, uuid5

from glossogen.gym.bus.client import BusClient, BusError
from glossogen.gym.bus.messages import Letter
from glossogen.gym.targets.target import NoReply, Target
from glossogen.models.values import Bill
from glossogen.providers.failures import REFUSALS, CallFailed
from glossogen.support.errors import NoVerdictError

_HEARTBEAT_SECONDS = 30.0


class Resident:
    """Answers direct messages one at a time. A message is acknowledged only once its reply is on the bus."""

    def __init__(self, bus: BusClient, mind: Target, wait: float, tell: Callable[[str], None]) -> None:
        self.charges: list[Bill] = []
        self._bus = bus
        self._mind = mind
        self._wait = wait
        self._tell = tell
        self._unacknowledged: dict[str, str | None] = {}
        self._handled: set[str] = set()

    async def announce(self) -> None:
        await self._bus.heartbeat(self._mind.profile)

    async def serve(self) -> None:
        """Until cancelled, or until the bus or the model refuses us for good."""
        last_beat = monotonic()
        while True:
            try:
                # Another bus's cursor may be an offset, which acknowledging would shift past unread mail.
                async for letter in self._bus.unread(patiently=True, from_the_start=not self._bus.is_ours):
                    if letter.type == self._bus.mapping.direct_type and letter.msg_id not in self._handled:
                        await self._answer(letter)
                if monotonic() - last_beat > _HEARTBEAT_SECONDS:
                    await self.announce()
                    last_beat = monotonic()
            except BusError as error:
                if not error.may_pass:
                    raise
                self._tell(f"{error}. Trying again.")
                await asyncio.sleep(self._bus.mapping.poll_seconds)

    async def _answer(self, letter: Letter) -> None:
        if letter.msg_id not in self._unacknowledged:  # An outage must not make us pay for a reply twice.
            self._unacknowledged[letter.msg_id] = await self._think(letter)
        if (reply := self._unacknowledged[letter.msg_id]) is not None:
            reply_id = str(uuid5(NAMESPACE_OID, f"{self._bus.agent_id} {letter.msg_id}"))
            kind, subject = self._bus.mapping.reply_type, f"Re: {letter.subject}"
            try:
                await self._bus.send(letter.sender, kind, subject, reply, reply_id)
                self._tell(f"answered {letter.sender}: {letter.subject}")
            except BusError as error:
                if error.may_pass:
                    raise
                self._tell(f"the reply to {letter.sender} was refused: {error}")
        await self._bus.acknowledge(letter)
        self._handled.add(letter.msg_id)
        del self._unacknowledged[letter.msg_id]

    async def _think(self, letter: Letter) -> str | None:
        """A fault is not sent as a reply, since it would be scored as one."""
        try:
            return await self._mind.ask(letter.subject, letter.body, self._wait, self.charges)
        except (NoReply, NoVerdictError) as fault:
            if isinstance(fault, CallFailed) and fault.fault in REFUSALS:  # Asking again cannot help.
                raise
            self._tell(f"no answer for {letter.sender}: {fault}")
            return None
