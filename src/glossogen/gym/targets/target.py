"""What the gym needs from an agent."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from glossogen.gym.targets.chat import Chat, TextChat
from glossogen.gym.trial import Profile
from glossogen.models.values import Bill, ToolSpec
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import is_http_address

MAX_REPLY_CHARS = 1_000_000
AFRESH = "fresh for each trial"


class NoReply(Exception):
    def __init__(self, wait: float) -> None:
        super().__init__(f"no reply within {wait:g} s")


class CutShort(NoVerdictError):
    """One of our own limits ended the reply, so it is kept but not scored."""

    def __init__(self, reason: str, reply: str) -> None:
        super().__init__(reason)
        self.reply = reply


class Target(ABC):
    def __init__(self, name: str, profile: Profile) -> None:
        self.name = name
        self.profile = profile

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Entered once, before any task is sent. It may add to `profile`."""
        yield

    @abstractmethod
    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        """Raises `NoReply`, or `NoVerdictError` for a fault that is not the agent's answer."""

    def chat(self, subject: str, tools: Sequence[ToolSpec], wait: float, charges: list[Bill]) -> Chat:
        """A new context, for one trial."""
        return TextChat(lambda text: self.ask(subject, text, wait, charges), tools)

    async def ready(self) -> None:
        """Returns when it may be sent another message. The time is not counted against it."""


def checked_address(url: str, option: str) -> str:
    if not (is_http_address(url) and url.isprintable()):
        raise InputError(f"{option} must give an address that starts with http:// or https://.")
    parts = urlsplit(url)
    if parts.username or parts.query:
        raise InputError(f"{option} must hold no password or query: addresses are recorded. Use a token.")
    return url.rstrip("/")


def bearer(token: str, variable: str) -> dict[str, str]:
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{variable} holds a character that no token has. Paste it again.")
    return {"Authorization": f"Bearer {token}"} if token else {}
