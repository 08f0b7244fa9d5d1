"""A run as its log tells it. Reading one never needs its scenario to be installed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from glossogen.models.event import (
    Input,
    RunPaused,
    SettingsChanged,
    SimulationEnded,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase

E = TypeVar("E", bound=EventBase)


def events_of_type(events: Sequence[EventBase], event_type: type[E]) -> list[E]:
    """The events of one class. A scenario's events are read untyped, and get their class here."""
    name = event_type.model_fields["event_type"].default
    return [
        event if isinstance(event, event_type) else event_type.model_validate(event.model_dump())
        for event in events
        if isinstance(event, event_type) or event.event_type == name
    ]


@dataclass(frozen=True)
class Recording:
    events: Sequence[EventBase]

    def of_type(self, event_type: type[E]) -> list[E]:
        return events_of_type(self.events, event_type)

    @property
    def started(self) -> SimulationStarted:
        first = self.events[0]
        assert isinstance(first, SimulationStarted)
        return first

    @property
    def settings(self) -> SimulationStarted | SettingsChanged:
        """The event that holds the latest knobs and limits."""
        changes = self.of_type(SettingsChanged)
        return changes[-1] if changes else self.started

    @property
    def status(self) -> str:
        """`scenario_complete`, `paused`, or `in_progress`, which a run that was killed also shows."""
        for event in reversed(self.events):
            if isinstance(event, SimulationEnded):
                return event.reason
            if isinstance(event, RunPaused):
                return "paused"
            if isinstance(event, Input):
                break
        return "in_progress"
