"""Questions and answers between a sweep's coordinator and one of its workers."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
Answerer = Callable[[str, tuple[Any, ...]], Awaitable[object]]
"""Takes the name of an action, and its arguments."""


class Wire(Protocol):
    """Carries messages in order. Once the other end is gone, it raises `OSError` or `EOFError`."""

    def send(self, message: bytes) -> None: ...

    async def receive(self) -> Sequence[bytes]: ...

    def close(self) -> None: ...


class Line:
    """Either end may ask. Questions are taken up in the order asked, and each is answered when it can be."""

    def __init__(self, wire: Wire) -> None:
        self.is_cut = False
        self._wire = wire
        self._numbers = count()
        self._unanswered: dict[int, tuple[asyncio.Future[Any], object]] = {}
        self.answering: set[asyncio.Task[None]] = set()

    def ask(self, action: str, *arguments: object, if_cut: T) -> asyncio.Future[T]:
        """The question is sent at once. `if_cut` stands for the answer if the other end is gone."""
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if self.is_cut:
            answer.set_result(if_cut)
        else:
            number = next(self._numbers)
            self._unanswered[number] = answer, if_cut
            self._send(number, action, arguments)
        return answer

    async def listen(self, answerer: Answerer) -> None:
        """Returns when the other end is gone, and every question from it has been taken up."""
        try:
            with suppress(OSError, EOFError):
                while True:
                    for number, action, content in map(pickle.loads, await self._wire.receive()):
                        if action:
                            task = asyncio.create_task(self._answer(number, answerer, action, content))
                            self.answering.add(task)
                            task.add_done_callback(self.answering.discard)
                        else:
                            _resolve(self._unanswered.pop(number)[0], content)
            await asyncio.sleep(0)
        finally:
            self.is_cut = True
            self._wire.close()
            while self._unanswered:
                _resolve(*self._unanswered.popitem()[1])

    async def _answer(self, number: int, answerer: Answerer, action: str, arguments: tuple[Any, ...]) -> None:
        try:
            self._send(number, None, await answerer(action, arguments))
        except Exception:
            self._wire.close()  # The other end would wait for ever.
            raise

    def _send(self, *message: object) -> None:
        with suppress(OSError):  # `listen` finds that out.
            self._wire.send(pickle.dumps(message))


def _resolve(answer: asyncio.Future[Any], value: object) -> None:
    if not answer.cancelled():
        answer.set_result(value)
