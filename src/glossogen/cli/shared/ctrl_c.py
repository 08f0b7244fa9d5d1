"""Ctrl-C while models are called: the first stops with nothing lost, and the second stops at once."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TypeVar

from glossogen.cli.shared.output import say
from glossogen.support.interrupts import on_first_ctrl_c, until_signalled

T = TypeVar("T")

_to_stderr = partial(say, stderr=True)


def stopping_at_ctrl_c(
    request_stop: Callable[[], object], tell: Callable[[str, str], None] = _to_stderr
) -> AbstractContextManager[None]:
    """Only at a terminal, since a program that sends SIGINT may send only one."""

    def stop() -> None:
        tell("\nStopping once the replies in flight are logged. Ctrl-C again abandons them.", "yellow")
        request_stop()

    return on_first_ctrl_c(stop) if sys.stderr.isatty() else nullcontext()


def until_stopped(playing: Awaitable[T], stop_requested: asyncio.Event) -> T:
    """Like `until_signalled`, but at a terminal the first Ctrl-C only sets `stop_requested`."""

    async def main() -> T:
        with stopping_at_ctrl_c(stop_requested.set):
            return await playing

    return until_signalled(main())
