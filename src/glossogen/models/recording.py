"""A run as its log tells it. Reading one never needs its scenario to be installed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

from glossogen.models.event import (
    AgentRegistered,
    AgentSwappedMidRun,
    Input,
    Reconfigured,
    RoundAdvanced,
    RunForked,
    RunPaused,
    RunResumed,
    SimulationEnded,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase
from glossogen.models.values import ModelRef
from glossogen.support.errors import InputError

E = TypeVar("E", bound=EventBase)


def events_of_type(events: Sequence[EventBase], event_type: type[E]) -> list[E]:
    return Recording(events).of_type(event_type)


@dataclass(frozen=True)
class Recording:
    """`events` must not change once it has been asked for some."""

    events: Sequence[EventBase]

    def of_type(self, event_type: type[E]) -> list[E]:
        """The events of one class. A scenario's events are read untyped, and get their class here."""
        return [
            event if isinstance(event, event_type) else event_type.model_validate(event.model_dump())
            for event in self._any_of(event_type)
        ]

    def _any_of(self, *classes: type[EventBase]) -> list[EventBase]:
        names = {each.model_fields["event_type"].default for each in classes}
        places = (
            places
            for name, places in self._places_by_name.items()
            if name in names or isinstance(self.events[places[0]], classes)
        )
        return [self.events[place] for place in sorted(chain.from_iterable(places))]

    @cached_property
    def _places_by_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, event in enumerate(self.events):
            places[event.event_type].append(place)
        return places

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
        players, reached = dict(self.started.players), 0
        for event in self._any_of(RoundAdvanced, AgentSwappedMidRun, AgentRegistered):
            reached = event.round_number if isinstance(event, RoundAdvanced) else reached
            if round_number is not None and reached > round_number:
                break
            if isinstance(event, AgentSwappedMidRun):
                players[event.agent_id] = event.player
            elif isinstance(event, AgentRegistered):
                players[event.agent_id] = ModelRef(provider=event.provider, model=event.model)
        return players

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
