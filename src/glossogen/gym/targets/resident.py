"""A resident of a bus."""

from asyncio import Lock, sleep
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from time import monotonic

from glossogen.gym.bus.client import BusError
from glossogen.gym.bus.mailroom import Mailroom
from glossogen.gym.targets.target import Target
from glossogen.gym.transcript import Mail, Step
from glossogen.gym.trial import Profile
from glossogen.models.values import Bill
from glossogen.support.errors import InputError


class ResidentTarget(Target):
    def __init__(self, name: str, mailroom: Mailroom, pace: float) -> None:
        super().__init__(name, Profile(kind="resident"))
        self._mailroom = mailroom
        self._pace = pace
        self._next_message_at = 0.0
        self._being_watched = Lock()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        if declared := await self._mailroom.bus.profile_of(self.name):
            known = declared.model_dump(include=set(Profile.model_fields) - {"kind"}, exclude_none=True)
            self.profile = self.profile.model_copy(update=known)
        yield

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        return await self._mailroom.exchange(self.name, subject, text, wait)

    async def ready(self) -> None:
        if self._pace:
            now = monotonic()
            turn = max(now, self._next_message_at)
            self._next_message_at = turn + self._pace
            await sleep(turn - now)

    async def require_visible_mail(self, recipients: Iterable[str]) -> None:
        """Raises `InputError` unless it can write to them, and the bus will show what it wrote."""
        bus = self._mailroom.bus
        if not bus.is_ours:
            raise InputError("this bus cannot show what a resident has sent. Only glossogen gym bus can.")
        try:
            await bus.sent_by(self.name, None)
        except BusError as error:
            if error.may_pass:
                raise
            raise InputError(f"this bus does not show the gym what {self.name} has sent: {error}") from error
        if not (await bus.describe(self.name))["is_admitted"]:
            raise InputError(f"{self.name} cannot write to other residents until it passes the gate.")
        for recipient in recipients:
            await bus.describe(recipient)

    @asynccontextmanager
    async def watching_mail(self) -> AsyncIterator[Mail]:
        """Only one trial watches at a time, since a message does not say which trial it belongs to."""
        bus, position = self._mailroom.bus, 0

        async def sent_since() -> list[Step]:
            nonlocal position
            messages, position = await bus.sent_by(self.name, position)
            return [
                Step(kind="message", to=each["to"], text=f"{each['subject']}\n{each['body']}".strip())
                for each in messages
                if each["to"] != bus.agent_id
            ]

        async with self._being_watched:
            _, position = await bus.sent_by(self.name, None)
            yield sent_since
