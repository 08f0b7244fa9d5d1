"""Ctrl-C while models are called: the first stops with nothing lost, and the second stops at once."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TypeVar

from glossogen.cli.shared.output import say
from glossogen.providers.gate import AnyGate, Gate
from glossogen.support.interrupts import (
    REPLIES_ARE_LOGGED,
    is_attended,
    on_first_ctrl_c,
    stopping_notice,
    until_signalled,
)

T = TypeVar("T")

_to_stderr = partial(say, stderr=True)


def stopping_at_ctrl_c(
    request_stop: Callable[[], object],
    tell: Callable[[str, str], None] = _to_stderr,
    awaited: str = REPLIES_ARE_LOGGED,
) -> AbstractContextManager[None]:
    def stop() -> None:
        tell(stopping_notice(awaited), "yellow")
        request_stop()

    return on_first_ctrl_c(stop) if is_attended() else nullcontext()


def until_stopped(
    playing: Awaitable[T], stop_requested: asyncio.Event, awaited: str = REPLIES_ARE_LOGGED
) -> T:
    """Like `until_signalled`, but at a terminal the first Ctrl-C only sets `stop_requested`."""

    async def main() -> T:
        with stopping_at_ctrl_c(stop_requested.set, awaited=awaited):
            return await playing

    return until_signalled(main())


def until_drained(work: Awaitable[T], gate: AnyGate) -> T:
    """Like `until_signalled`, but at a terminal the first Ctrl-C waits for the requests in flight."""

    async def main() -> T:
        task = asyncio.current_task()
        assert isinstance(gate, Gate)
        assert task
        with stopping_at_ctrl_c(lambda: gate.drain().add_done_callback(lambda _: task.cancel())):
            return await work

    return until_signalled(main())
