"""Ctrl-C and other signals, in and around an event loop."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar


@contextmanager
def interruptible() -> Iterator[None]:
    """For slow work that never awaits, such as an import. asyncio would act on Ctrl-C only after it."""
    handler = signal.getsignal(signal.SIGINT)
    if not (callable(handler) and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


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
