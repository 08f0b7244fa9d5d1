"""Decides which reply or timer takes effect next, and at what game time.

Game time is computed, never measured: a reply is due at its request's start plus its latency. The latency is
that of the successful attempt, or a simulated one, so retries, judging and pauses use no game time.
"""

from math import inf
from typing import NamedTuple

from glossogen.authoring.requests import TurnRequest
from glossogen.engine.world import World
from glossogen.models.event import LlmResponseReceived


class Due(NamedTuple):
    """A reply or timer, and when it takes effect.

    The virtual clock takes these in sorted order: by time, then timers before replies, then by seat id.
    No two tie on all three fields, so `reply` is never compared.
    """

    at: float
    is_reply: bool
    seat_id: str
    reply: LlmResponseReceived | None = None


class Schedule:
    def __init__(self, world: World) -> None:
        self._world = world
        self.in_flight: dict[str, TurnRequest] = {}
        self._arrived: dict[str, tuple[TurnRequest, LlmResponseReceived]] = {}

    def arrive(self, reply: LlmResponseReceived) -> None:
        self._arrived[reply.agent_id] = (self.in_flight.pop(reply.agent_id), reply)

    def withdraw(self, seat_id: str) -> None:
        self.in_flight.pop(seat_id, None)
        self._arrived.pop(seat_id, None)

    @property
    def deadline(self) -> float:
        phase, knobs = self._world.phase, self._world.knobs
        if phase.kind != "round":
            return phase.started_at + knobs.postmortem_duration_seconds
        start = phase.last_call.since if phase.last_call else phase.started_at
        return start + knobs.max_round_duration_seconds

    @property
    def has_pending(self) -> bool:
        return bool(self._replies() or self._timers())

    def pop(self) -> Due | None:
        """Take the next reply or timer that is due within the phase's time limit.

        Returns None if there is none, or if a reply that is still in flight may have to come first.
        """
        world, knobs = self._world, self._world.knobs
        in_turns = knobs.take_turns and world.phase.kind == "round"
        if self.in_flight and not self._arrived and (in_turns or not knobs.virtual_clock):
            return None  # In turns, or without the virtual clock, no timer fires until a reply has arrived.
        if in_turns and world.phase.floor in self.in_flight:
            return None  # Nothing may come before the reply of the seat that has the floor.
        deadline = self.deadline
        timers, replies = self._timers(deadline), self._replies(deadline)
        if in_turns:
            due = self._next_in_turn(timers, replies)
        elif knobs.virtual_clock:
            due = min(timers + replies, default=None)
            if due and any(self._due(request, None) < due for request in self.in_flight.values()):
                return None
        else:
            due = min(timers + replies[:1], default=None) if replies or not self.in_flight else None
        if due and due.is_reply:
            del self._arrived[due.seat_id]
        return due

    def _next_in_turn(self, timers: list[Due], replies: list[Due]) -> Due | None:
        """The seat that has the floor goes next, or else the one asked first. Reply speed plays no part."""
        floor = self._world.phase.floor
        queue: list[tuple[bool, int, Due | None]] = []
        for seat_id, request in self.in_flight.items():
            queue.append((seat_id != floor, request.number, None))
        for reply in replies:
            queue.append((reply.seat_id != floor, self._arrived[reply.seat_id][0].number, reply))
        if not queue:
            return min(timers, default=None)
        _, _, first = min(queue)
        return min(first, *timers) if first and timers else first

    def _replies(self, deadline: float = inf) -> list[Due]:
        replies = []  # This and `_timers` run at every step, and a loop is quicker than a comprehension.
        for seat_id, (request, reply) in self._arrived.items():
            if self._world.is_in_play(seat_id) and (due := self._due(request, reply)).at <= deadline:
                replies.append(due)
        return replies

    def _timers(self, deadline: float = inf) -> list[Due]:
        timers = []
        for seat_id, state in self._world.states.items():
            if (timer := state.timer) is not None and timer <= deadline and self._world.is_in_play(seat_id):
                timers.append(Due(timer, False, seat_id))
        return timers

    def _due(self, request: TurnRequest, reply: LlmResponseReceived | None) -> Due:
        """When the reply takes effect. If it has not arrived, this is the earliest time that it could."""
        phase, knobs = self._world.phase, self._world.knobs
        if request.phase != phase.index:
            at = phase.started_at  # A reply to an earlier phase uses none of this phase's time.
        elif knobs.virtual_clock:
            written = reply.best_known_usage.output_tokens if reply else 0
            at = request.started_at + knobs.virtual_base_latency_s
            at += written / knobs.virtual_output_tokens_per_second
        else:
            at = request.started_at + (reply.latency_seconds if reply else 0.0)
        return Due(round(at, 9), True, request.seat.id, reply)
