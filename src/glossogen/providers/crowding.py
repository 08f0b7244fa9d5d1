"""Detecting a reply that was slow because it queued behind our other requests, and not for its length."""

from bisect import bisect_left
from itertools import count
from math import inf

_SLOWED = 1.5


class Crowding:
    """Tracks one model's requests. A self-hosted server queues the excess, where a hosted one says 429."""

    def __init__(self) -> None:
        self._numbers = count()
        self._in_flight: dict[str, int] = {}
        self._peaks: list[tuple[int, int]] = []
        """(number, others in flight) for each request that was sent beside more others than any later one."""
        self._least_seconds_by_tokens: dict[int, float] = {}

    def sent(self, ticket: str, others: int) -> None:
        number = self._in_flight[ticket] = next(self._numbers)
        while self._peaks and self._peaks[-1][1] <= others:
            self._peaks.pop()
        self._peaks.append((number, others))

    def ended(self, ticket: str, seconds: float | None, tokens: int) -> int:
        """The most other requests that were in flight beside a slow reply, or 0 if it was not slow.

        A request that was sent later counts too, since a server may take it first.
        """
        number = self._in_flight.pop(ticket, None)
        if number is None or seconds is None or not self._is_slow(seconds, max(tokens, 1)):
            return 0
        return self._peaks[bisect_left(self._peaks, (number, 0))][1]

    def _is_slow(self, seconds: float, tokens: int) -> bool:
        """A reply takes a fixed time, and more for each token.

        So a reply that did not queue is no slower than any longer reply, nor slower per token than any
        shorter one.
        """
        least = self._least_seconds_by_tokens
        alone = min((took * max(tokens / length, 1) for length, took in least.items()), default=inf)
        if seconds < alone:
            least[tokens] = seconds
        return seconds > _SLOWED * alone
