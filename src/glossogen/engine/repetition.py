"""Detects a seat that keeps making the same calls and getting the same results.

Such a loop is costly, because every request resends the seat's whole history.
"""

from dataclasses import dataclass, field

from glossogen.models.tool_names import WAIT
from glossogen.models.values import ToolCall
from glossogen.support.text import to_json

REPEATS_UNTIL_TOLD = 3
REPEATS_UNTIL_PARKED = 6
WARNING = (
    "You keep making the same calls, and getting the same results. Do something else, or call "
    f"{WAIT} with no timeout. If you go on, you will be made to wait until there is news."
)


@dataclass
class Repetition:
    """Tracks one seat in one phase. `count` is how many replies in a row have brought it nothing new."""

    is_watched: bool = False
    phase: int = 0
    count: int = 0
    is_parked: bool = False
    _seen: set[tuple[str, ...]] = field(default_factory=set)
    _has_news: bool = True

    def see(self, text: str, call: ToolCall | None = None) -> None:
        """Record the result of a call, or the text that woke the seat."""
        if not self.is_watched:
            return
        outcome = (call.tool_name, to_json(call.arguments), text) if call else (text,)
        self._has_news |= outcome not in self._seen
        self._seen.add(outcome)

    def note_effect(self) -> None:
        """Record that a call changed the game. Such a call is not a repeat, even if its result is."""
        self._has_news = True

    def end_turn(self, phase: int) -> None:
        if phase != self.phase:
            self.phase, self._seen, self._has_news = phase, set(), True
        self.count = 0 if self._has_news else self.count + 1
        self.is_parked = self.count >= REPEATS_UNTIL_PARKED and not self.is_parked
        self._has_news = False

    def is_parked_in(self, phase: int) -> bool:
        return self.is_parked and self.phase == phase
