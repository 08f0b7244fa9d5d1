"""Ctrl-C and other signals, in and around an event loop."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TypeVar


@contextmanager
def interruptible() -> Iterator[None]:
    """Lets Ctrl-C interrupt slow work that never awaits, such as an import. asyncio would wait for it."""
    with _handling_ctrl_c(signal.default_int_handler):
        yield


@contextmanager
def on_first_ctrl_c(action: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C only calls `action` in the running event loop. The next one interrupts as usual."""
    loop, usual = asyncio.get_running_loop(), signal.getsignal(signal.SIGINT)

    def once(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(action)

    with _handling_ctrl_c(once):
        yield


@contextmanager
def _handling_ctrl_c(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Does nothing outside the main thread, or in a process that ignores Ctrl-C."""
    usual = signal.getsignal(signal.SIGINT)
    if not (callable(usual) and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


T = TypeVar("T")


def until_signalled(work: Awaitable[T]) -> T:
    """Runs `work` in a new event loop. Ctrl-C, SIGTERM and SIGHUP cancel it and raise `KeyboardInterrupt`."""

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
