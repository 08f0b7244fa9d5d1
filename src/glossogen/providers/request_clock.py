"""Timing requests without counting our own work."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_TICK_SECONDS = 0.02
_STALL_SECONDS = 0.05


class RequestClock:
    """A clock that stands still while the event loop is blocked, as by an import or another run's scoring.

    A reply that arrives then cannot be read, and the delay is not the model's. A timer finds such stalls by
    firing late, and runs only while a request is being timed.
    """

    def __init__(self) -> None:
        self._timing = 0
        self._last_look = 0.0
        self._stalled = 0.0
        self._timer: asyncio.TimerHandle

    @contextmanager
    def stopwatch(self) -> Iterator[Callable[[], float]]:
        """Yields a function that gives the seconds so far."""
        if not self._timing:
            self._last_look = monotonic()
            self._tick()
        self._timing += 1
        started = self._now()
        try:
            yield lambda: self._now() - started
        finally:
            self._timing -= 1
            if not self._timing:
                self._timer.cancel()

    def _tick(self) -> None:
        self._now()
        self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _now(self) -> float:
        now = monotonic()
        if (late := now - self._last_look - _TICK_SECONDS) > _STALL_SECONDS:
            self._stalled += late
        self._last_look = now
        return now - self._stalled
