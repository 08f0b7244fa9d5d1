"""A run's events in memory. As objects they take five times the room of their lines in the log."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from sys import intern
from typing import Any, overload
from weakref import WeakValueDictionary

import orjson

from glossogen.models.event import PLATFORM_EVENTS
from glossogen.models.event_base import EventBase

_KEPT_AS_OBJECTS = 5_000
_PASSES_UNTIL_KEPT = 5


def parse_event(fields: dict[str, Any]) -> EventBase:
    """A scenario's events are read untyped. Raises Pydantic's `ValidationError`."""
    validator = PLATFORM_EVENTS.get(fields["event_type"], EventBase).__pydantic_validator__
    event: EventBase = validator.validate_python(fields)  # `model_validate` is a third slower.
    return event


class EventLog(Sequence[EventBase]):
    """Past the length of a usual run, it holds each event's line, and decodes that when asked for the event.

    An event stays the same object for as long as anyone holds it. Once the whole log has been decoded several
    times over, time matters more than room, and whatever is decoded is kept.
    """

    def __init__(self) -> None:
        self.event_types: list[str] = []
        self.round_numbers: list[int] = []
        self._held: list[EventBase | bytes] = []
        self._in_use = WeakValueDictionary[int, EventBase]()
        self._decoded = 0

    def append(self, event: EventBase, line: bytes | None = None) -> None:
        number, event_type = event.round_number, event.event_type
        if line and len(self._held) >= _KEPT_AS_OBJECTS:
            self._held.append(line)
            # Each decoded event brings its own copies of these, which would add a tenth to the memory.
            event_type, before = intern(event_type), self.round_numbers[-1]
            number = before if before == number else number
        else:
            self._held.append(event)
        self.event_types.append(event_type)
        self.round_numbers.append(number)

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[EventBase]:
        for place, held in enumerate(self._held):
            yield self._decode(place, held) if isinstance(held, bytes) else held

    @overload
    def __getitem__(self, place: int) -> EventBase: ...
    @overload
    def __getitem__(self, place: slice) -> list[EventBase]: ...
    def __getitem__(self, place: int | slice) -> EventBase | list[EventBase]:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        held = self._held[place]
        return self._decode(place % len(self._held), held) if isinstance(held, bytes) else held

    def may_mention(self, name: str, places: Sequence[int]) -> list[int]:
        """The places whose events may have a field or key of that name. It decodes none of them."""
        key, held = orjson.dumps(name), self._held
        return [place for place in places if not isinstance(line := held[place], bytes) or key in line]

    def __reduce__(self) -> tuple[object, ...]:
        """Weak references cannot be pickled or copied."""
        return list, (list(self),)

    def _decode(self, place: int, line: bytes) -> EventBase:
        if (event := self._in_use.get(place)) is None:
            event = self._in_use[place] = parse_event(orjson.loads(line))
            self._decoded += 1
        if self._decoded > _PASSES_UNTIL_KEPT * len(self._held):
            self._held[place] = event
        return event


def lines_of(events: Sequence[EventBase]) -> Iterator[bytes | None]:
    """Each event's line if it is held as one, or else None, so that another `EventLog` can share it."""
    if not isinstance(events, EventLog):
        return repeat(None, len(events))
    return (held if isinstance(held, bytes) else None for held in events._held)
