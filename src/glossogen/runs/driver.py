"""Plays one run: asks players for replies, logs each, and feeds it to the engine."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from glossogen.authoring.requests import TurnRequest
from glossogen.journal.conversation import Conversation
from glossogen.journal.writer import LogWriteError
from glossogen.models.event import (
    AgentSwappedMidRun,
    BaselineRecorded,
    Billed,
    Input,
    Note,
    RoundResultRecorded,
    RunFlagged,
    RunForked,
    RunPaused,
    RunResumed,
    SimulationEnded,
)
from glossogen.models.event_base import EventBase
from glossogen.players.external import SeatTaken
from glossogen.players.model import ModelPlayer, model_verdict
from glossogen.providers.failures import CallFailed
from glossogen.providers.model import Models
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.runs.baselines import Baselines
from glossogen.runs.build import build_commit, build_version
from glossogen.runs.disturbances import Disturbances
from glossogen.runs.judge_trial import try_judge
from glossogen.runs.opening import OpenRun
from glossogen.runs.pending_call import PendingCall, Unwanted
from glossogen.runs.seat_settings import judge_settings
from glossogen.support.errors import NoVerdictError

Observer = Callable[[EventBase], None]

_VERDICT = None
_LOCAL_STEPS_BETWEEN_YIELDS = 20


class Stopped(NoVerdictError):
    """The run paused because a user or a program asked it to."""


class Driver:
    def __init__(self, run: OpenRun, models: Models, observer: Observer) -> None:
        self.game = run.game
        self.disturbances = Disturbances(run.recorded, self.note)
        self.requests_started = 0
        self._run = run
        self._log = run.log
        self._models = models
        self._observer = observer
        self._model_players: dict[Conversation, ModelPlayer] = {}
        # Both are keyed by request number, or `_VERDICT` for the judge. `_pending` holds only model calls.
        self._tasks: dict[int | None, asyncio.Task[None]] = {}
        self._pending: dict[int | None, PendingCall] = {}
        self._obstacle: Exception | None = None
        self._stopping = asyncio.Event()
        self._stirred = asyncio.Event()
        self._feeding = asyncio.Lock()  # Inputs must be applied in the order in which they were logged.
        self._engine_broke = False
        self._noted = set(map(_once_only, run.recorded.each(BaselineRecorded, RunFlagged)))
        self._awaiting_baselines = run.recorded.of_type(RoundResultRecorded)
        self._unshown: list[EventBase] = []
        self._is_playing_locally = False

    # The log

    def _record(self, events: Iterable[EventBase], *, durable: bool = False) -> None:
        for event in events:  # Here `isinstance` would cost ten times as much as `type`.
            self.game.observe(event, self._log.append(event))
            self._unshown.append(event)
            if type(event) is RoundResultRecorded:
                self._awaiting_baselines.append(event)
            elif type(event) is AgentSwappedMidRun and event.agent_id in self._run.external_seats:
                self._run.external_seats[event.agent_id].hand_over()
        if durable or not self._is_playing_locally:
            self._write_and_show(durable=durable)

    def _write_and_show(self, *, durable: bool = False) -> None:
        self._log.flush(durable=durable)
        events, self._unshown = self._unshown, []
        for event in events:
            self._observer(event)

    def note(self, event: Note) -> None:
        if key := _once_only(event):
            if key in self._noted:
                return
            self._noted.add(key)
        event.round_number = event.round_number or self.game.engine.scenario.round_number
        event.timestamp = datetime.now(UTC)
        self._record([event], durable=_was_paid_for(event))

    def _feed(self, event: Input) -> None:
        """Log and apply an input that cost nothing, and so need not be synced to disk first."""
        self._log_input(event)
        self._apply(event)

    async def _feed_answer(self, event: Input, call: PendingCall | None) -> None:
        try:
            await self._feeding.acquire()
        except asyncio.CancelledError:
            self._log_input(event)  # The answer is already paid for, so keep it for a resume to apply.
            raise
        try:
            self._log_input(event)
            if _was_paid_for(event):
                await self._log.sync()
            if call:
                await call.note_any_queue()
            self._apply(event)
        finally:
            self._feeding.release()

    def _log_input(self, event: Input) -> None:
        event.timestamp = datetime.now(UTC)
        self._record([event])

    def _apply(self, event: Input) -> None:
        if not self._engine_broke:
            self._record(outputs := self.game.step(event))
            for flag in self.disturbances.flags([event, *outputs]):
                self.note(flag)

    # Playing

    async def play(self) -> None:
        """Returns when the run is complete. Raises `NoVerdictError` when it has paused."""
        self._take_over_the_log()
        listening = asyncio.create_task(self._stop_when_asked())
        try:
            await self._try_judge()
            await self._play_until_stopped()
            self._stopping.set()
            if paid_for := [self._tasks[number] for number in self._pending]:
                await asyncio.wait(paid_for)
        except BaseException:
            await self._cancel_calls()
            self._pause("interrupted", "Interrupted.")
            raise
        finally:
            listening.cancel()
        await self._cancel_calls()
        if obstacle := self._obstacle:
            self._pause(_cause_of(obstacle), str(obstacle))
            raise obstacle
        self.note(
            SimulationEnded(
                reason="scenario_complete",
                total_messages=self.game.engine.message_count,
                total_cost_usd=self.game.total_spend().cost,
            )
        )
        self._log.flush(durable=True)

    def _take_over_the_log(self) -> None:
        run = self._run
        self._log.continue_after(len(run.recorded.events))
        self._record(run.unlogged)
        for flag in self.disturbances.flags(run.unlogged):
            self.note(flag)
        if run.recorded.events and not isinstance(run.first_input, RunForked):
            self.note(RunResumed(package_version=build_version(), package_commit=build_commit()))
        if run.first_input:
            self._feed(run.first_input)

    async def _try_judge(self) -> None:
        try:
            with suppress(Unwanted):
                call = PendingCall(self, None, self.game.engine.scenario.round_number)
                await try_judge(self.game, self._models, call)
        except CallFailed as failure:
            self._stop_for(failure)

    async def _play_until_stopped(self) -> None:
        engine = self.game.engine
        baselines = Baselines(engine.scenario, self.game.builtin_team)
        try:
            while True:
                self._stirred.clear()
                async with self._feeding:
                    is_stalled = not self._obstacle and self._play_locally(baselines)
                if self._obstacle or engine.finished:
                    return
                if is_stalled:
                    self._start_calls()
                    await self._stirred.wait()
                else:
                    await asyncio.sleep(0)  # Let the event loop handle Ctrl-C and other runs.
        except NoVerdictError as obstacle:
            self._engine_broke = True
            self._stop_for(obstacle)

    def stir(self) -> None:
        """Wake the main loop, so that it starts any requests that can now be made."""
        self._stirred.set()

    def _play_locally(self, baselines: Baselines) -> bool:
        """Feed the engine a batch of the inputs that need no model call. Returns True if none remain.

        The batch is logged in one write, before any other task runs. If a crash loses it, the programs
        compute the same inputs again on resume.
        """
        self._is_playing_locally = True
        try:
            self._record_baselines(baselines)
            for _ in range(_LOCAL_STEPS_BETWEEN_YIELDS):
                if self.game.engine.finished or not (event := self.game.local_input()):
                    return True
                self._feed(event)
                self._record_baselines(baselines)
            return False
        finally:
            self._is_playing_locally = False
            self._write_and_show()

    def _record_baselines(self, baselines: Baselines) -> None:
        results, self._awaiting_baselines = self._awaiting_baselines, []
        for result in results:
            for event in baselines.beside(result):
                self.note(event)

    def _start_calls(self) -> None:
        game = self.game
        # While one seat's call is delayed, no other is asked: it would use up its time and turns waiting.
        if not any(call.holds_others for call in self._pending.values()):
            for seat_id, request in game.engine.turn_requests.items():
                if request.number not in self._tasks and seat_id not in game.programs:
                    self._ask_seat(request)
        if (question := game.engine.verdict_request) and game.judge and _VERDICT not in self._tasks:
            call = self._pending[_VERDICT] = PendingCall(self, None, question.question.round_number)
            judge, max_tokens = self._models.get(game.judge), judge_max_tokens(self._models.environment)
            settings = judge_settings(call.knobs)
            self._start(_VERDICT, partial(model_verdict, call, judge, question, max_tokens, settings))

    def _ask_seat(self, request: TurnRequest) -> None:
        self.requests_started += 1
        player, conversation = self.game.players[request.seat.id], self.game.conversations[request.seat.id]
        if not player.is_model:
            seats = self._run.people if player.is_person else self._run.external_seats
            self._start(request.number, partial(seats[request.seat.id].reply, request))
            return
        if conversation not in self._model_players:
            self._model_players[conversation] = ModelPlayer(self._models.get(player), conversation)
        call = self._pending[request.number] = PendingCall(self, request, request.round_number)
        self._start(request.number, partial(self._model_players[conversation].reply, request, call))

    def _start(self, number: int | None, ask: Callable[[], Awaitable[Input]]) -> None:
        self._tasks[number] = asyncio.create_task(self._call(number, ask))

    async def _call(self, number: int | None, ask: Callable[[], Awaitable[Input]]) -> None:
        try:
            await self._feed_answer(await ask(), self._pending.get(number))
        except (Unwanted, SeatTaken):
            pass
        except CallFailed as failure:
            if self._pending[number].is_wanted:  # A failure matters only if the answer is still needed.
                self._stop_for(failure)
        except Exception as error:
            # The engine may now disagree with the log, so later replies are logged but not applied.
            self._engine_broke = True
            self._stop_for(error)
        del self._tasks[number]
        self._pending.pop(number, None)
        self.stir()

    # Stopping

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    async def unless_stopped(self, waiting: Coroutine[Any, Any, None]) -> None:
        waits = [asyncio.create_task(each) for each in (waiting, self._stopping.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in waits:
                each.cancel()

    async def _stop_when_asked(self) -> None:
        await self._run.stop_requested.wait()
        if not self.game.engine.finished:
            self._stop_for(Stopped("It was asked to stop."))

    def _stop_for(self, obstacle: Exception) -> None:
        """Stop sending requests. Replies that are already in flight are still collected."""
        self._obstacle = self._obstacle or obstacle
        self._stopping.set()
        self.stir()

    async def _cancel_calls(self) -> None:
        """Cancel all open calls, and wait for them so that each can log what it may have cost."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _pause(self, cause: str, detail: str) -> None:
        with suppress(LogWriteError):
            self.note(RunPaused(cause=cause, detail=detail))
            self._log.flush(durable=True)


def _cause_of(obstacle: Exception) -> str:
    if isinstance(obstacle, CallFailed):
        return obstacle.fault.value
    return "interrupted" if isinstance(obstacle, Stopped) else type(obstacle).__name__


def _was_paid_for(event: EventBase) -> bool:
    return isinstance(event, Billed) and event.is_charged


def _once_only(event: EventBase) -> tuple[object, ...] | None:
    """A key for the notes that must not be logged twice, even across a resume."""
    if isinstance(event, BaselineRecorded):
        return (event.program, event.round_number, event.team_id, *event.agent_ids)
    if isinstance(event, RunFlagged):
        return (event.flag, event.round_number if event.scope == "round" else None)
    return None
