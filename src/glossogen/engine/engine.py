"""The state machine: `step` takes one logged input and returns the events that follow from it."""

from collections.abc import Iterable, Mapping

from glossogen.authoring.requests import TurnRequest, VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.tools import Refused
from glossogen.engine.lean import wake_for_quiet_notices
from glossogen.engine.outlook import Outlook, outlook_of
from glossogen.engine.phases import Phases
from glossogen.engine.repetition import REPEATS_UNTIL_TOLD, WARNING
from glossogen.engine.roster import Roster
from glossogen.engine.schedule import Due, Schedule
from glossogen.engine.seat_state import Occupied, RunningTurn, SeatState, Wait
from glossogen.engine.turns import play_turn
from glossogen.engine.waking import reasons_to_wake, recall_unsent, shown, wake
from glossogen.engine.world import Busy, World
from glossogen.models.event import (
    AgentPrompted,
    Input,
    JudgeVerdictReceived,
    LlmResponseReceived,
    MessageEdited,
    Reconfigured,
    RunForked,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase


class Engine:
    """Plays a game. After each step, `turn_requests` and `verdict_request` say which inputs it needs next.

    `verdicts_only` saves work when programs play only to get their results. Prompts are then not rendered,
    since a program reads a briefing's data and no text, and the scenario's own events are not checked.
    """

    def __init__(self, scenario: AnyScenario, *, verdicts_only: bool = False) -> None:
        self.scenario = scenario
        self.verdict_request: VerdictRequest | None = None
        self._world = World(scenario, verdicts_only)
        self._schedule = Schedule(self._world)
        self._roster = Roster(self._world, self._schedule)
        self._phases = Phases(self._world, self._roster)
        self._forks_to_come: list[int] = []
        self._judged: tuple[SeatState, RunningTurn]
        self._max_turns = 0
        self._requests_made = 0
        self._now = 0.0

    @property
    def turn_requests(self) -> Mapping[str, TurnRequest]:
        """The requests that await a reply, by seat id, oldest first."""
        return self._schedule.in_flight

    @property
    def finished(self) -> bool:
        """Whether the last round is over. Replies that are still in flight are accepted, but not needed."""
        return (
            self._world.phase.kind == "between"
            and self.scenario.round_number >= self._world.knobs.round_count
        )

    @property
    def message_count(self) -> int:
        return self._world.message_count

    def undelivered(self, seat_id: str) -> list[dict[str, object]]:
        """The unread items in a seat's inbox. After the last round, no model is called just to read them."""
        return [shown(item, self._world.knobs) for item in self._world.states[seat_id].inbox]

    def outlook(self, request: TurnRequest) -> Outlook:
        return outlook_of(self._world, self._schedule, request)

    def awaits(self, event: Input) -> bool:
        if isinstance(event, LlmResponseReceived):
            return event.agent_id in self._schedule.in_flight or self._is_from_predecessor(event)
        return self.verdict_request is not None if isinstance(event, JudgeVerdictReceived) else True

    def _is_from_predecessor(self, reply: LlmResponseReceived) -> bool:
        """Whether the reply's player has been swapped out. Such a reply is logged and billed, but not run."""
        state = self._world.states.get(reply.agent_id)
        return state is not None and reply.round_number < state.occupant_since

    def step(self, event: Input) -> list[EventBase]:
        if not self.awaits(event):
            raise ValueError(f"{event.event_type} came without being asked for")
        world = self._world
        world.timestamp = event.timestamp
        if isinstance(event, LlmResponseReceived):
            if not self._is_from_predecessor(event):
                self._schedule.arrive(event)
        elif isinstance(event, JudgeVerdictReceived):
            self._take_verdict(event)
        elif isinstance(event, SimulationStarted):
            self._max_turns = event.limits.max_agent_turns
            world.engine_version = self._roster.swap_version = event.engine_version
            self._forks_to_come = list(event.fork_rounds)
            self._roster.seat_everyone(event.players)
        elif isinstance(event, Reconfigured):
            self._max_turns = event.limits.max_agent_turns
            self._roster.change_knobs(self.scenario.knobs_class().model_validate(event.scenario_config))
            if isinstance(event, RunForked) and not event.edited_message_id:
                self._forks_to_come.remove(event.round_start)
                self._roster.fork, self._roster.swap_version = event, event.engine_version
        elif isinstance(event, MessageEdited):
            world.edits[event.message_id] = event.text
        while self.verdict_request is None and self._advance():
            pass
        outputs, world.outputs = world.outputs, []
        return outputs

    def catch_up(self, inputs: Iterable[Input]) -> None:
        """Apply inputs whose outputs nobody will read, skipping the work that `verdicts_only` skips."""
        world, usual = self._world, self._world.verdicts_only
        world.verdicts_only = True
        for event in inputs:
            self.step(event)
        world.verdicts_only = usual

    def _advance(self) -> bool:
        """Take the next step of the game. Returns False if nothing can happen until another input arrives."""
        world, schedule = self._world, self._schedule
        if world.phase.trigger:
            self._close_phase(world.phase.trigger)
            return True
        finished = self.finished
        if world.phase.kind == "between" and not finished:
            if self.scenario.round_number + 1 in self._forks_to_come:
                return False
            self._phases.begin_round()
        elif finished and world.knobs.virtual_clock and world.engine_version >= 2:
            return False  # Which late replies exist depends on the server's speed, so none is answered.
        elif not finished and self._ask_ready_seats():
            pass
        elif due := schedule.pop():
            self._apply(due)
        elif schedule.in_flight or finished:
            return False
        elif schedule.has_pending:
            self._time_out()
        elif world.phase.unsent:
            recall_unsent(world)
        else:
            self._idle()
        return True

    def _time_out(self) -> None:
        world = self._world
        world.clock = max(world.clock, self._schedule.deadline)
        if world.phase.kind == "round" and not world.phase.last_call:
            self.scenario.on_timeout()
            if world.phase.last_call:
                self._now = world.clock
                return
        world.end_round(f"{world.phase.kind}_timeout")

    def _ask_ready_seats(self) -> bool:
        """Request a reply from each ready seat. Returns True if any was asked, or parked for repeating."""
        world, asked = self._world, False
        for state in world.states.values():
            if state.request or state.occupied or state.seat.status == "away" or self._is_capped(state):
                continue
            if not world.is_in_play(state.seat.id):
                continue
            if state.wait:
                if not (reasons := reasons_to_wake(world, state, state.wait)):
                    continue
                wake(world, state, state.wait, reasons, self._now)
            if not self._park_if_repeating(state):
                self._ask(state)
            asked = True
        return asked

    def _park_if_repeating(self, state: SeatState) -> bool:
        """Warn a seat that repeats its calls, and park it if it continues. Returns True if it is parked."""
        world, repetition = self._world, state.repetition
        if not repetition.is_watched:
            return False
        repetition.end_turn(world.phase.index)
        if repetition.count == REPEATS_UNTIL_TOLD:
            world.emit(AgentPrompted(agent_id=state.seat.id, reason="reminder", text=WARNING))
        if repetition.is_parked:
            state.wait = Wait(since=state.free_at)
        return repetition.is_parked

    def _is_capped(self, state: SeatState) -> bool:
        return state.turns_this_phase >= self._max_turns

    def _ask(self, state: SeatState) -> None:
        self._requests_made += 1
        state.turns_this_phase += 1
        state.request = self._schedule.in_flight[state.seat.id] = TurnRequest(
            number=self._requests_made,
            seat=state.seat,
            round_number=self.scenario.round_number,
            phase=self._world.phase.index,
            started_at=state.free_at,
            may_act=not state.has_unseen_briefing,
            briefing=state.briefing,
            facts=state.facts,
            heard=state.heard,
            answers=state.answers,
        )
        state.facts, state.heard, state.answers = {}, [], []

    def _apply(self, due: Due) -> None:
        world, state = self._world, self._world.states[due.seat_id]
        self._now = state.free_at = due.at
        world.clock = max(world.clock, due.at)
        if due.reply:
            assert state.request
            self._resume(state, play_turn(world, state, state.request, due.reply))
        elif state.occupied:
            self._resume(state, state.occupied.turn)
        elif state.wait:
            wake(world, state, state.wait, ["timeout"], due.at)

    def _resume(self, state: SeatState, turn: RunningTurn, value: object = None) -> None:
        """Run a turn until it ends or one of its tools awaits something."""
        self._world.acting_seat = state.seat.id
        state.occupied = None
        try:
            awaited = turn.throw(value) if isinstance(value, Refused) else turn.send(value)
        except StopIteration:
            state.request = None
            self._world.phase.floor = None if state.wait else state.seat.id
            return
        if isinstance(awaited, VerdictRequest):
            self.verdict_request, self._judged = awaited, (state, turn)
        elif isinstance(awaited, Busy):
            state.occupied = Occupied(turn, round(state.free_at + awaited.seconds, 9))
        else:
            raise TypeError("a tool may await only self.judge() and self.table.busy()")

    def _take_verdict(self, event: JudgeVerdictReceived) -> None:
        assert self.verdict_request
        verdict = self.verdict_request.judge.verdict.model_validate(event.verdict)
        self.verdict_request = None
        self._resume(*self._judged, verdict)

    def _idle(self) -> None:
        world = self._world
        states = world.states.values()
        for state in states:
            wake_for_quiet_notices(state)
        if self._ask_ready_seats():
            return
        cut_short = any(
            self._is_capped(state) and (not state.wait or reasons_to_wake(world, state, state.wait))
            for state in states
        )
        if world.phase.kind == "round":
            self.scenario.on_idle()
        if world.phase.trigger or not self._ask_ready_seats():
            repeating = any(state.repetition.is_parked_in(world.phase.index) for state in states)
            idle = world.phase.trigger or ("repeated_calls" if repeating else "all_agents_idle")
            world.phase.trigger = "max_agent_turns" if cut_short else idle

    def _close_phase(self, trigger: str) -> None:
        for state in self._world.states.values():
            while state.occupied:
                self._resume(state, state.occupied.turn, Refused("The round ended before this was done."))
        self._phases.close(trigger)
        self._now = self._world.clock
