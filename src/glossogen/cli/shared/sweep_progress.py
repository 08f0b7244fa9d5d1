"""Showing how far a sweep has come."""

import sys
from contextlib import suppress
from time import monotonic

from glossogen.cli.shared.output import say
from glossogen.experiments.sweep.planning import SweepPlan
from glossogen.experiments.sweep.running import Progress
from glossogen.providers.prices import has_price
from glossogen.support.text import dollars

_SECONDS_BETWEEN_LINES = 10.0

_BAR = 20


class ProgressView:
    """On a terminal it redraws one line. In a pipe or a file it prints a new line now and then."""

    def __init__(self, plan: SweepPlan) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._said: set[str] = set()
        self._last_line, self._next_line_at = "", 0.0
        self._is_priced = all(has_price(ref, plan.limits.prices) for ref in plan.models)

    def show(self, progress: Progress) -> None:
        # A closed pipe or terminal must not end a paid sweep.
        with suppress(OSError):
            for title, obstacle in progress.obstacles:
                if obstacle.reason not in self._said:
                    self._said.add(obstacle.reason)
                    self.clear()
                    say(f"{title}: {obstacle.reason}", "yellow", stderr=True)
            self._draw(progress)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _draw(self, progress: Progress) -> None:
        done = f"{progress.finished}/{progress.total} done"
        stopped, cost = len(progress.obstacles), dollars(progress.spent if self._is_priced else None)
        line = f"{done}, {progress.playing} playing, {stopped} stopped, {cost}"
        if self._is_terminal:
            filled = _BAR * progress.finished // progress.total
            print(
                f"\r\x1b[K{'█' * filled}{'░' * (_BAR - filled)} {line}", end="", file=sys.stderr, flush=True
            )
        elif line != self._last_line and (
            monotonic() >= self._next_line_at or progress.finished + stopped == progress.total
        ):
            self._last_line, self._next_line_at = line, monotonic() + _SECONDS_BETWEEN_LINES
            say(line, stderr=True)
