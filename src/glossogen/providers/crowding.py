"""Telling a reply that our other requests held up at a server from one that was only long."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

_SLOWED = 1.5


class Crowding:
    """One model's. A server of one's own queues what it cannot serve at once, where a hosted one says 429."""

    def __init__(self) -> None:
        self._most_others: dict[str, int] = {}
        self._least_seconds_by_tokens: dict[int, float] = {}

    @contextmanager
    def in_flight(self, ticket: str, others: int) -> Iterator[None]:
        """A request that is sent later counts too, since a server may take it first."""
        self._most_others = {each: max(most, others) for each, most in self._most_others.items()}
        self._most_others[ticket] = others
        try:
            yield
        finally:
            del self._most_others[ticket]

    def slowed_by(self, ticket: str, seconds: float, tokens: int) -> int:
        """The most other requests that were in flight beside a slow reply, or 0 if it was not slow.

        A reply takes a fixed time, and more for each token. So alone it takes no longer than any longer reply
        did, nor longer for each token than any shorter one.
        """
        least, tokens = self._least_seconds_by_tokens, max(tokens, 1)
        least[tokens] = min(least.get(tokens, inf), seconds)
        alone = min(took * max(tokens / length, 1) for length, took in least.items())
        return self._most_others[ticket] if seconds > _SLOWED * alone else 0
