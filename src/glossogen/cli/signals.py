"""Running the async part of a command."""

import asyncio
import signal
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def until_signalled(work: Awaitable[T]) -> T:
    """SIGTERM stops it as cleanly as Ctrl-C does, and either raises `KeyboardInterrupt`."""

    async def main() -> T:
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
            if task := asyncio.current_task():
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
