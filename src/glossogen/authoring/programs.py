"""Programs that play a seat: the reference team, which also plays with redundancy or with no talk."""

from collections.abc import Callable, Coroutine, Generator
from dataclasses import dataclass, field
from random import Random
from typing import Any

import orjson

from glossogen.authoring.layout import Seat
from glossogen.authoring.table import WaitFor
from glossogen.models.tool_names import SEND, WAIT


@dataclass(frozen=True)
class Heard:
    sender: Seat
    text: str


@dataclass(frozen=True)
class Answer:
    """A tool's result."""

    text: str
    refused: bool

    @property
    def data(self) -> Any:
        return orjson.loads(self.text)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]

    def __await__(self) -> Generator["Call", Answer, Answer]:
        return (yield self)


@dataclass
class Player:
    """All that a program has: what its seat is told, and its seat's tools.

    `view` merges the seat's `standing()` and `view()`, and the `facts` of notices since. `memory` is the
    program's own, and lasts from round to round until a newcomer takes the seat.
    """

    seat: Seat
    view: dict[str, Any]
    link: str | None
    rng: Random
    silent: bool
    heard: list[Heard] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)

    def call(self, tool: str, /, **arguments: Any) -> Call:
        return Call(tool, arguments)

    def wait(self, wait_for: WaitFor = "any", timeout_s: float | None = None) -> Call:
        timeout = {} if timeout_s is None else {"timeout_s": timeout_s}
        return self.call(WAIT, wait_for=wait_for, **timeout)

    async def send(self, text: str) -> None:
        """Write on the seat's primary channel. The silent team sends nothing."""
        if not self.silent:
            await self.call(SEND, channel_id=self.link, text=text, force=True)

    async def receive(self, sender: str | None = None) -> str:
        """The next message from a role or seat id, or from anyone. The silent team gets "" at once."""
        while not self.silent:
            for heard in self.heard:
                if sender in (None, heard.sender.role, heard.sender.id):
                    self.heard.remove(heard)
                    return heard.text
            await self.wait("message")
        return ""


Program = Callable[[Player], Coroutine[Any, Any, None]]
"""Started afresh on each round's briefing, and dropped when the round ends. It skips postmortems."""
