"""The baselines and flags of an environment's results. Both are computed only when they are asked for."""

from bisect import bisect
from functools import cached_property
from operator import attrgetter
from typing import Any

from glossogen.evaluation.flags import flagged_results
from glossogen.models.event import Note, RoundResultRecorded
from glossogen.models.recording import Recording
from glossogen.runs.baselines import Baselines
from glossogen.runs.plan import RunPlan
from glossogen.runs.state import RunState

_ROUNDS_REVIEWED = 10
"""Flags look no further back, so that a step costs no more late in a long game."""
_SHOWN = {"round_number", "team_id", "agent_ids", "success", "reason", "characters", "details"}

_round_of = attrgetter("round_number")


class Review:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._notes: list[Note] = []
        self._events_read = 0

    @cached_property
    def _baselines(self) -> Baselines:
        plan = RunPlan(type(self._state.engine.scenario), self._state.started)
        return Baselines(plan.new_scenario(), own_team=None)

    def baseline_notes(self) -> list[Note]:
        """The baselines for every result so far."""
        events = self._state.events
        for result in Recording(events[self._events_read :]).of_type(RoundResultRecorded):
            self._notes += self._baselines.beside(result)
        self._events_read = len(events)
        return self._notes

    def describe(
        self, results: list[tuple[RoundResultRecorded, list[str]]], event_count: int
    ) -> list[dict[str, Any]]:
        """Each result comes with the caller's seats that it counts for. Later events do not change its flags.

        `event_count` is how many events the game had at the end of the step that gave these results.
        """
        events, notes = self._state.events, self.baseline_notes()
        rounds = [result.round_number for result, _ in results]
        forgotten, last = max(0, rounds[0] - _ROUNDS_REVIEWED), rounds[-1]
        recent = [
            *events[: bisect(events, 0, key=_round_of)],
            *events[bisect(events, forgotten, key=_round_of) : event_count],
            *notes[bisect(notes, forgotten, key=_round_of) : bisect(notes, last, key=_round_of)],
        ]
        flags = {id(result): found for result, found in flagged_results(Recording(recent))}
        return [
            result.model_dump(include=_SHOWN) | {"flags": flags[id(result)], "seats": seat_ids}
            for result, seat_ids in results
        ]
