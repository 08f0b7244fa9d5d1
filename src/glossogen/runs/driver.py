"""Playing a run: ask whoever the engine waits for, log the answer, and only then apply it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from glossogen.authoring.knobs import BaseKnobs
from glossogen.journal.conversation import Conversation
from glossogen.journal.writer import LogWriteError, LogWriter
from glossogen.models.event import (
    AgentSwappedMidRun,
    BaselineRecorded,
    Billed,
    Input,
    Note,
    RoundResultRecorded,
    RunFlagged,
    RunPaused,
    SimulationEnded,
)
from glossogen.models.event_base import EventBase
from glossogen.models.values import RunLimits
from glossogen.players.external import ExternalSeat, SeatTaken
from glossogen.players.host import RemotePlayer
from glossogen.players.model import ModelPlayer, model_verdict
from glossogen.players.program import rules_verdict
from glossogen.providers.failures import CallFailed
from glossogen.providers.model import Models, Watcher
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.runs.baselines import Baselines
from glossogen.runs.scenario_errors import ScenarioBug, scenario_code
from glossogen.runs.state import RunState
from glossogen.support.errors import NoVerdictError

Observer = Callable[[EventBase], None]

_JUDGE = None
_LOCAL_STEPS_BETWEEN_YIELDS = 20


class CapReached(NoVerdictError):
    pass


class _Stopping(Exception):
    """Ends a call between two attempts, when its answer is no longer wanted."""


class Driver:
    """It is also the `Host` of its players."""

    def __init__(
        self,
        game: RunState,
        log: LogWriter,
        models: Models,
        external_seats: Mapping[str, ExternalSeat],
        observer: Observer,
    ) -> None:
        self.game = game
        self._external_seats = external_seats
        self._model_players: dict[Conversation, ModelPlayer] = {}
        self._log = log
        self._models = models
        self._observer = observer
        self._calls: dict[str | None, asyncio.Task[None]] = {}
        self._obstacle: NoVerdictError | None = None
        self._stopping = asyncio.Event()
        self._feeding = asyncio.Lock()  # Inputs must be applied in the order in which they were logged.
        self._engine_broke = False
        self._awaiting_baselines: list[RoundResultRecorded] = []
        self._noted: set[tuple[object, ...]] = set()

    @property
    def knobs(self) -> BaseKnobs:
        knobs: BaseKnobs = self.game.engine.scenario.knobs
        return knobs

    @property
    def limits(self) -> RunLimits:
        return self.game.limits

    # The log

    def remember(self, events: Sequence[EventBase]) -> None:
        """Take over a log that already holds these events."""
        self._log.continue_after(len(events))
        self._noted = {key for event in events if (key := _once_only(event))}
        self._awaiting_baselines = [event for event in events if isinstance(event, RoundResultRecorded)]

    def record(self, events: Iterable[EventBase], *, durable: bool = False) -> None:
        events = list(events)
        for event in events:
            self._log.append(event)
            self.game.observe(event)
            if isinstance(event, RoundResultRecorded):
                self._awaiting_baselines.append(event)
            elif isinstance(event, AgentSwappedMidRun) and event.agent_id in self._external_seats:
                self._external_seats[event.agent_id].hand_over()
        self._log.flush(durable=durable)
        for event in events:
            self._observer(event)

    def note(self, event: Note) -> None:
        if key := _once_only(event):
            if key in self._noted:
                return
            self._noted.add(key)
        event.round_number = event.round_number or self.game.engine.scenario.round_number
        event.timestamp = datetime.now(UTC)
        self.record([event], durable=_was_paid_for(event))

    def feed(self, event: Input) -> None:
        """An input that cost nothing."""
        self._log_input(event)
        self._apply(event)

    async def _feed_answer(self, event: Input) -> None:
        async with self._feeding:
            self._log_input(event)
            if _was_paid_for(event):
                await self._log.sync()
            self._apply(event)

    def _log_input(self, event: Input) -> None:
        event.timestamp = datetime.now(UTC)
        self.record([event])

    def _apply(self, event: Input) -> None:
        if not self._engine_broke:
            self.record(self.game.step(event))

    # Playing

    async def play(self) -> None:
        """Returns when the run is complete. Raises `NoVerdictError` when it has paused."""
        try:
            await self._play_until_stopped()
            self._stopping.set()
            await self._collect_what_is_paid_for()
        except asyncio.CancelledError:
            self._pause("interrupted", "Interrupted.")
            raise
        finally:
            for call in self._calls.values():
                call.cancel()
        if obstacle := self._obstacle:
            self._pause(
                obstacle.fault.value if isinstance(obstacle, CallFailed) else type(obstacle).__name__,
                str(obstacle),
            )
            raise obstacle
        self.note(
            SimulationEnded(
                reason="scenario_complete",
                total_messages=self.game.engine.message_count,
                total_cost_usd=self.game.spend.cost,
            )
        )
        self._log.flush(durable=True)

    async def _play_until_stopped(self) -> None:
        engine = self.game.engine
        baselines = Baselines(engine.scenario, self.game.builtin_team)
        try:
            while True:
                async with self._feeding:
                    is_stalled = not self._obstacle and self._play_locally(baselines)
                if self._obstacle or engine.finished:
                    return
                if is_stalled:
                    self._start_calls()
                    done, _ = await asyncio.wait(self._calls.values(), return_when=asyncio.FIRST_COMPLETED)
                    for call in done:
                        call.result()
                else:
                    await asyncio.sleep(0)  # Lets Ctrl-C and other runs in.
        except NoVerdictError as obstacle:
            self._stop_for(obstacle)

    def _play_locally(self, baselines: Baselines) -> bool:
        """Feed some inputs that need no call. True if there are none left."""
        self._record_baselines(baselines)
        for _ in range(_LOCAL_STEPS_BETWEEN_YIELDS):
            if self.game.engine.finished or not (event := self._local_input()):
                return True
            self.feed(event)
            self._record_baselines(baselines)
        return False

    def _record_baselines(self, baselines: Baselines) -> None:
        results, self._awaiting_baselines = self._awaiting_baselines, []
        for result in results:
            for event in baselines.beside(result):
                self.note(event)

    def _local_input(self) -> Input | None:
        """An answer that needs no call: the rules judge's, or that of the program asked longest ago."""
        game = self.game
        if request := game.engine.verdict_request:
            if not (game.judge and game.judge.is_model):
                with scenario_code(game.started.scenario_name):
                    return rules_verdict(request)
            return None
        seat_id = next((each for each in game.engine.turn_requests if each in game.programs), None)
        return game.program_reply(seat_id) if seat_id else None

    def _start_calls(self) -> None:
        game = self.game
        for seat_id, request in game.engine.turn_requests.items():
            if seat_id not in self._calls and seat_id not in game.programs:
                self._start(seat_id, partial(self._occupant(seat_id).reply, request))
        if game.engine.verdict_request and game.judge and _JUDGE not in self._calls:
            judge, max_tokens = self._models.get(game.judge), judge_max_tokens(self._models.environment)
            self._start(_JUDGE, partial(model_verdict, self, judge, game.engine.verdict_request, max_tokens))

    def _occupant(self, seat_id: str) -> RemotePlayer:
        player, conversation = self.game.players[seat_id], self.game.conversations[seat_id]
        if not player.is_model:
            return self._external_seats[seat_id]
        if conversation not in self._model_players:
            self._model_players[conversation] = ModelPlayer(self, self._models.get(player), conversation)
        return self._model_players[conversation]

    def _start(self, caller: str | None, ask: Callable[[], Awaitable[Input]]) -> None:
        self._calls[caller] = asyncio.create_task(self._call(caller, ask))

    async def _call(self, caller: str | None, ask: Callable[[], Awaitable[Input]]) -> None:
        try:
            await self._feed_answer(await ask())
        except (_Stopping, SeatTaken):
            pass
        except NoVerdictError as obstacle:
            # Once every round is scored, a straggler's failure takes nothing away.
            if not (self.game.engine.finished and isinstance(obstacle, CallFailed | CapReached)):
                self._stop_for(obstacle)
        del self._calls[caller]  # After any other error it stays, so that the next wait raises that.

    # Stopping

    def before_spending(self) -> None:
        spend, limits = self.game.spend, self.limits
        if self._stopping.is_set() or self.game.engine.finished:
            raise _Stopping
        if (
            limits.max_cost is not None
            and (cost := spend.known_cost + spend.estimated_cost) >= limits.max_cost
        ):
            raise CapReached(
                f"${cost:.4f} is spent, reaching --max-cost {limits.max_cost:g}. Raise it to go on."
            )
        if (
            limits.max_tokens is not None
            and (used := spend.usage.total + spend.estimated_tokens) >= limits.max_tokens
        ):
            raise CapReached(
                f"{used:,} tokens are used, reaching --max-tokens {limits.max_tokens}. Raise it to go on."
            )

    async def rest(self, seconds: float) -> None:
        waits = [asyncio.create_task(each) for each in (Watcher().back_off(seconds), self._stopping.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in waits:
                each.cancel()

    def _stop_for(self, obstacle: NoVerdictError) -> None:
        self._obstacle = self._obstacle or obstacle
        # After either of these the engine may be out of step with the log, so replies are only logged.
        self._engine_broke |= isinstance(obstacle, ScenarioBug | LogWriteError)
        self._stopping.set()

    async def _collect_what_is_paid_for(self) -> None:
        players = self.game.players
        paid = [call for caller, call in self._calls.items() if caller is _JUDGE or players[caller].is_model]
        await asyncio.gather(*paid)

    def _pause(self, cause: str, detail: str) -> None:
        with suppress(LogWriteError):
            self.note(RunPaused(cause=cause, detail=detail))
            self._log.flush(durable=True)


def _was_paid_for(event: EventBase) -> bool:
    return isinstance(event, Billed) and bool(event.usage or event.estimate)


def _once_only(event: EventBase) -> tuple[object, ...] | None:
    """A key for the notes that must not be logged twice, even across a resume."""
    if isinstance(event, BaselineRecorded):
        return (event.program, event.round_number, event.team_id)
    if isinstance(event, RunFlagged):
        return (event.flag, event.round_number if event.scope == "round" else None)
    return None
