"""Running the async part of a command."""

import asyncio
import signal
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def until_signalled(work: Awaitable[T]) -> T:
    """SIGTERM and SIGHUP stop it as cleanly as Ctrl-C does, and each raises `KeyboardInterrupt`."""

    async def main() -> T:
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
            if task := asyncio.current_task():
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGTERM, task.cancel)
                if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
                    loop.add_signal_handler(signal.SIGHUP, task.cancel)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
