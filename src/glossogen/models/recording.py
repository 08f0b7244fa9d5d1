"""A run as its log tells it. Reading one never needs its scenario to be installed."""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import TypeVar, cast

from glossogen.models.event import (
    AgentRegistered,
    AgentSwappedMidRun,
    Input,
    Reconfigured,
    RunForked,
    RunPaused,
    RunResumed,
    SimulationEnded,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase
from glossogen.models.event_log import EventLog
from glossogen.models.values import ModelRef
from glossogen.support.errors import InputError

E = TypeVar("E", bound=EventBase)
K = TypeVar("K")


def events_of_type(events: Sequence[EventBase], event_type: type[E]) -> list[E]:
    return Recording(events).of_type(event_type)


def _places_by(keys: Sequence[K]) -> Mapping[K, Sequence[int]]:
    places: dict[K, array[int]] = defaultdict(partial(array, "I"))
    for place, key in enumerate(keys):
        places[key].append(place)
    return dict(places)


@dataclass(frozen=True)
class Recording:
    """It caches indexes of `events`, so they must not change after the first query."""

    events: Sequence[EventBase]

    def of_type(self, event_type: type[E]) -> list[E]:
        """The events of one class. A scenario's events are read untyped, and get their class here."""
        if event_type not in self._asked_for:
            self._asked_for[event_type] = list(self.each(event_type))
        return [
            event if isinstance(event, event_type) else event_type.model_validate(event.model_dump())
            for event in self._asked_for[event_type]
        ]

    def each(self, *classes: type[E], round_number: int | None = None) -> Iterator[E]:
        """The events of any of these classes, one by one.

        Unlike `of_type`, it keeps none, and a scenario's events that were read untyped stay so.
        """
        return cast(
            Iterator[E], map(self.events.__getitem__, self.places_of(*classes, round_number=round_number))
        )

    @property
    def round_numbers(self) -> list[int]:
        """Every round number that some event has, including 0."""
        return list(self._places_by_round)

    def round(self, number: int) -> "Recording":
        return self._part(self._places_by_round.get(number, ()))

    def from_round(self, first: int) -> "Recording":
        """Without the rounds before that one, but with the events that come before any round."""
        return self._part([place for place, each in enumerate(self._round_numbers) if not 0 < each < first])

    def _part(self, places: Sequence[int]) -> "Recording":
        return Recording([self.events[place] for place in places])

    def places_of(self, *classes: type[EventBase], round_number: int | None = None) -> list[int]:
        """The indexes in `events` of the events of these classes. It decodes none of them."""
        if classes not in self._names_by_classes:
            untyped = {each.model_fields["event_type"].default for each in classes}
            self._names_by_classes[classes] = {
                name for name, kind in self._classes.items() if name in untyped or issubclass(kind, classes)
            }
        names = self._names_by_classes[classes]
        if round_number is None:
            return sorted(chain.from_iterable(self._places_by_name[name] for name in names))
        in_round = self._places_by_round.get(round_number, ())
        return [place for place in in_round if self._event_types[place] in names]

    def may_mention(self, name: str, places: Sequence[int]) -> Sequence[int]:
        """The places whose events may have a field or key of that name. Only a line can be ruled out."""
        return self.events.may_mention(name, places) if isinstance(self.events, EventLog) else places

    @cached_property
    def _event_types(self) -> list[str]:
        events = self.events
        return events.event_types if isinstance(events, EventLog) else [each.event_type for each in events]

    @cached_property
    def _round_numbers(self) -> list[int]:
        events = self.events
        return (
            events.round_numbers if isinstance(events, EventLog) else [each.round_number for each in events]
        )

    @cached_property
    def _places_by_name(self) -> Mapping[str, Sequence[int]]:
        return _places_by(self._event_types)

    @cached_property
    def _places_by_round(self) -> Mapping[int, Sequence[int]]:
        return _places_by(self._round_numbers)

    @cached_property
    def _classes(self) -> dict[str, type[EventBase]]:
        return {name: type(self.events[places[0]]) for name, places in self._places_by_name.items()}

    @cached_property
    def _asked_for(self) -> dict[type[EventBase], list[EventBase]]:
        return {}

    @cached_property
    def _names_by_classes(self) -> dict[tuple[type[EventBase], ...], set[str]]:
        return {}

    @property
    def started(self) -> SimulationStarted:
        first = self.events[0]
        assert isinstance(first, SimulationStarted)
        return first

    @property
    def settings(self) -> SimulationStarted | Reconfigured:
        """The event that holds the latest knobs and limits."""
        changes = self.of_type(Reconfigured)
        return changes[-1] if changes else self.started

    @property
    def seats(self) -> dict[str, AgentRegistered]:
        """Each seat's latest registration. A change of knobs can register it again."""
        return {seat.agent_id: seat for seat in self.of_type(AgentRegistered)}

    @property
    def fork_rounds(self) -> list[int]:
        """The rounds before which it was forked. A fork at a message is not among them."""
        return [each.round_start for each in self.of_type(RunForked) if not each.edited_message_id]

    @property
    def is_partial_copy(self) -> bool:
        """Whether it is a fork that was cut off before it began."""
        return len(self.fork_rounds) < len(self.started.fork_rounds)

    def require_scenario(self, name: str | None) -> None:
        if name not in (None, self.started.scenario_name):
            raise InputError(
                f"{self.started.run_id} is a run of {self.started.scenario_name}, not of {name}."
            )

    def players(self, round_number: int | None = None) -> dict[str, ModelRef]:
        """Who is in each seat in that round, or at the end."""
        players, end = dict(self.started.players), self._end_of(round_number)
        for place in self.places_of(AgentSwappedMidRun, AgentRegistered):
            if place >= end:
                break
            event = self.events[place]
            if isinstance(event, AgentSwappedMidRun):
                players[event.agent_id] = event.player
            elif isinstance(event, AgentRegistered):
                players[event.agent_id] = ModelRef(provider=event.provider, model=event.model)
        return players

    def _end_of(self, round_number: int | None) -> int:
        """The place in `events` at which the next round begins, or their count."""
        starts = self._places_by_name.get("round_advanced", ())
        if round_number is None:
            return len(self.events)
        begun = bisect(starts, round_number, key=self._round_numbers.__getitem__)
        return starts[begun] if begun < len(starts) else len(self.events)

    def player(self, agent_id: str, round_number: int | None = None) -> ModelRef:
        return self.players(round_number)[agent_id]

    @property
    def judge(self) -> ModelRef | None:
        knobs = self.settings.scenario_config
        if self.settings is self.started or "judge_provider" not in knobs:
            return self.started.judge
        return ModelRef(provider=knobs["judge_provider"], model=knobs["judge_model"])

    @property
    def status(self) -> str:
        """`scenario_complete`, `paused`, or `in_progress`, which a run that was killed also shows."""
        for event in reversed(self.events):
            if isinstance(event, SimulationEnded):
                return event.reason
            if isinstance(event, RunPaused):
                return "paused"
            if isinstance(event, Input | RunResumed):
                break
        return "in_progress"
