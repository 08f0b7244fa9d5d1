"""Ctrl-C and other signals, in and around an event loop."""

import asyncio
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any, TypeVar

REPLIES_ARE_LOGGED = "the replies in flight are logged"


def is_attended() -> bool:
    """Whether a person is there to interrupt a second time. A program that sends SIGINT may send only one."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def stopping_notice(awaited: str = REPLIES_ARE_LOGGED) -> str:
    return f"\nStopping once {awaited}. Ctrl-C again abandons them."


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


def on_own_thread(work: Coroutine[Any, Any, T], stop_requested: asyncio.Event) -> T:
    """Runs `work` to its end, even inside a running event loop.

    A person's first interrupt sets `stop_requested`, and is raised when `work` ends. Any other cancels it.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def drive() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            # Gathering takes the error of stopped work, which asyncio would otherwise print as unhandled.
            runner.run(asyncio.wait([asyncio.gather(task, return_exceptions=True)]))

    def unless_ended(action: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(action)

    with ThreadPoolExecutor(1) as thread:
        driving = thread.submit(drive)
        try:
            driving.result()
        except KeyboardInterrupt:
            if is_attended():
                unless_ended(stop_requested.set)
                print(stopping_notice(), file=sys.stderr)
                driving.result()
            raise
        finally:
            unless_ended(task.cancel)
    return task.result()
