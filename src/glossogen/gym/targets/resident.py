"""A resident of a bus."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from glossogen.gym.bus.mailroom import Mailroom
from glossogen.gym.targets.target import Target
from glossogen.gym.trial import Profile
from glossogen.models.values import Bill


class ResidentTarget(Target):
    def __init__(self, name: str, mailroom: Mailroom) -> None:
        super().__init__(name, Profile(kind="resident"))
        self._mailroom = mailroom

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        if declared := await self._mailroom.bus.profile_of(self.name):
            known = declared.model_dump(include=set(Profile.model_fields) - {"kind"}, exclude_none=True)
            self.profile = self.profile.model_copy(update=known)
        yield

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        return await self._mailroom.exchange(self.name, subject, text, wait)
