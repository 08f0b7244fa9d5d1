"""Programs that play a seat without a model. The reference, robust and silent teams all run them."""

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
    """A message that a program has received and has not yet read."""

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
    """A call to a tool. A program awaits it to get the `Answer`."""

    tool: str
    arguments: dict[str, Any]

    def __await__(self) -> Generator["Call", Answer, Answer]:
        return (yield self)


@dataclass
class Player:
    """A program's view of the game: what its seat is told, and its seat's tools.

    `view` merges the seat's `standing()` and `view()` with the `facts` of the notices that came later. `link`
    is the id of its primary channel. `memory` is for the program's own use, and lasts from round to round
    until a newcomer takes the seat.
    """

    seat: Seat
    view: dict[str, Any]
    link: str | None
    rng: Random
    silent: bool
    heard: list[Heard] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)

    def call(self, tool: str, /, **arguments: Any) -> Call:
        """Await it to call one of the seat's tools."""
        return Call(tool, arguments)

    def wait(self, wait_for: WaitFor = "any", timeout_s: float | None = None) -> Call:
        """Await it to wait for news, as a model does with `read_notifications`."""
        timeout = {} if timeout_s is None else {"timeout_s": timeout_s}
        return self.call(WAIT, wait_for=wait_for, **timeout)

    async def send(self, text: str) -> None:
        """Write on the seat's primary channel. The silent team sends nothing."""
        if not self.silent:
            await self.call(SEND, channel_id=self.link, text=text, force=True)

    async def receive(self, sender: str | None = None) -> str:
        """Wait for the next message from a role or a seat id, or from anyone.

        The silent team gets "" at once.
        """
        while not self.silent:
            for heard in self.heard:
                if sender in (None, heard.sender.role, heard.sender.id):
                    self.heard.remove(heard)
                    return heard.text
            await self.wait("message")
        return ""


Program = Callable[[Player], Coroutine[Any, Any, None]]
"""A program starts afresh at each round's briefing, and is dropped when the round ends.

It takes no part in postmortems.
"""
