"""Reading a log without decoding the events that nobody asks for, which for a summary is most of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast, overload

import orjson

from glossogen.journal.reader import read_run
from glossogen.models.event import FORMAT_VERSION, PLATFORM_EVENTS, LlmResponseReceived
from glossogen.models.event_base import EventBase
from glossogen.models.event_log import lines_of, parse_event
from glossogen.models.recording import Recording

E = TypeVar("E", bound=EventBase)

_LINE = re.compile(rb'\{"event_type":"(\w+)","seq":(\d+),"round_number":(\d+),.*\}\n', re.DOTALL)
"""How the writer begins and ends every line."""
_END_OF_A_PLAIN_REPLY = b'}],"stop_reason":"tool_use","blocks":[],"latency_seconds":0.0}\n'
"""How the writer ends a program's reply that makes a call."""


def skim_run(log_path: Path) -> Recording:
    """As `read_run`, but it checks only that the lines are whole and in order.

    An event that is damaged in any other way raises `ValueError` if it is asked for.
    """
    try:
        with log_path.open("rb", buffering=2**20) as file:
            lines = file.readlines()
        heads = [match.groups() for match in map(_LINE.match, lines) if match]
        names, places, round_numbers = zip(*heads, strict=True)
        is_as_written = (
            names[0] == b"simulation_started"
            and orjson.loads(lines[0]).get("format_version") == FORMAT_VERSION
            and list(map(int, places)) == list(range(len(lines)))
        )
    except (OSError, ValueError):
        is_as_written = False
    if not is_as_written:
        return read_run(log_path)
    events = _Lines(lines, {}, range(len(lines)))
    return _Skimmed(events, list(map(bytes.decode, names)), list(map(int, round_numbers)))


def is_skimmed(run: Recording) -> bool:
    """Whether some of its events may not have been checked."""
    return isinstance(run, _Skimmed)


def replies_of_note(run: Recording) -> Iterator[LlmResponseReceived]:
    """Every reply that may have made no call or been cut short. Most others are not even decoded."""
    events = run.events
    lines = events.own_lines() if isinstance(events, _Lines) else list(lines_of(events))
    for place in run.places_of(LlmResponseReceived):
        if not ((line := lines[place]) and line.endswith(_END_OF_A_PLAIN_REPLY)):
            yield cast(LlmResponseReceived, events[place])


@dataclass(frozen=True)
class _Lines(Sequence[EventBase]):
    """The events at some `places` of a log. All such views of one log share what they have decoded."""

    lines: Sequence[bytes]
    decoded: dict[int, EventBase]
    places: Sequence[int]

    def __len__(self) -> int:
        return len(self.places)

    def own_lines(self) -> list[bytes]:
        return [self.lines[place] for place in self.places]

    @overload
    def __getitem__(self, index: int) -> EventBase: ...
    @overload
    def __getitem__(self, index: slice) -> list[EventBase]: ...
    def __getitem__(self, index: int | slice) -> EventBase | list[EventBase]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        place = self.places[index]
        if (event := self.decoded.get(place)) is None:
            # Two of a server's threads may decode it at once, and both must get the same object.
            event = self.decoded.setdefault(place, parse_event(orjson.loads(self.lines[place])))
        return event


@dataclass(frozen=True)
class _Skimmed(Recording):
    events: _Lines
    names: list[str]
    numbers: list[int]

    def of_type(self, event_type: type[E]) -> list[E]:
        name = event_type.model_fields["event_type"].default
        if name in PLATFORM_EVENTS or name not in self._places_by_name:
            return super().of_type(event_type)
        # A scenario's events need not be read untyped first.
        lines, own_places = self.events.lines, self.events.places
        return [event_type.model_validate_json(lines[own_places[at]]) for at in self._places_by_name[name]]

    def may_mention(self, name: str, places: Sequence[int]) -> Sequence[int]:
        key, lines, own_places = orjson.dumps(name), self.events.lines, self.events.places
        return [place for place in places if key in lines[own_places[place]]]

    def _part(self, places: Sequence[int]) -> Recording:
        events = self.events
        return _Skimmed(
            _Lines(events.lines, events.decoded, [events.places[place] for place in places]),
            [self.names[place] for place in places],
            [self.numbers[place] for place in places],
        )

    @cached_property
    def _event_types(self) -> list[str]:
        return self.names

    @cached_property
    def _round_numbers(self) -> list[int]:
        return self.numbers

    @cached_property
    def _classes(self) -> dict[str, type[EventBase]]:
        return {name: PLATFORM_EVENTS.get(name, EventBase) for name in self._places_by_name}
