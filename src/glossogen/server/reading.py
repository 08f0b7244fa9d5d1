"""Reading a log once for the many questions that a page asks of it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from heapq import merge
from pathlib import Path

from glossogen.evaluation.metric import grouped
from glossogen.journal.reader import read_run
from glossogen.models.event_base import EventBase
from glossogen.models.recording import E, Recording, events_of_type


@dataclass(frozen=True)
class _SortedRecording(Recording):
    """Finds the events of one class without going through all the others."""

    @cached_property
    def _by_name(self) -> dict[str, list[EventBase]]:
        return grouped((event.event_type, event) for event in self.events)

    def of_type(self, event_type: type[E]) -> list[E]:
        fitting = [alike for alike in self._by_name.values() if events_of_type(alike[:1], event_type)]
        return events_of_type(list(merge(*fitting, key=lambda event: event.seq)), event_type)


def read_cached(log: Path) -> Recording:
    state = log.stat()
    return _read(log, state.st_size, state.st_mtime_ns)


@lru_cache(maxsize=3)
def _read(log: Path, size: int, modified: int) -> Recording:
    return _SortedRecording(read_run(log).events)
