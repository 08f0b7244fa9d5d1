"""One open request to a model. It logs its failures, and says whether other seats must wait for it."""

import asyncio
from typing import TYPE_CHECKING

from glossogen.authoring.requests import TurnRequest
from glossogen.models.event import AgentRunCycleFailed, Note, RunFlagged
from glossogen.players.host import Host
from glossogen.providers.failures import Fault
from glossogen.providers.model import FailedAttempt

if TYPE_CHECKING:
    from glossogen.runs.driver import Driver


class Unwanted(Exception):
    """Ends a call between two attempts, when its answer is no longer wanted."""


class PendingCall(Host):
    """No other seat is asked while this call waits at the gate, or after it has failed or needed compaction.

    `request` is None for the judge. Its call delays no seat, since the engine itself waits for a verdict.
    """

    def __init__(self, driver: "Driver", request: TurnRequest | None, round_number: int) -> None:
        self.request = request
        self.knobs = driver.game.engine.scenario.knobs
        self.limits = driver.game.limits
        self._driver = driver
        self._round_number = round_number
        self._seat_id = request.seat.id if request else None
        self._is_at_gate = True
        self._is_late = False
        self._requests_before_attempt = 0
        self._requests_ahead: asyncio.Future[int] | None = None

    @property
    def is_wanted(self) -> bool:
        """False once the run is over, or the seat has gone to a newcomer."""
        engine = self._driver.game.engine
        is_current = not self.request or engine.turn_requests.get(self.request.seat.id) is self.request
        return is_current and not engine.finished

    @property
    def holds_others(self) -> bool:
        if self.knobs.virtual_clock:  # The engine itself then lets nobody run ahead.
            return False
        return bool(self.request) and (self._is_at_gate or self._is_late) and self.is_wanted

    def note(self, event: Note) -> None:
        self._driver.note(event)

    def hold_others(self) -> None:
        self._is_late = True

    def on_queued(self, requests_ahead: asyncio.Future[int]) -> None:
        self._requests_ahead = requests_ahead

    async def note_any_queue(self) -> None:
        """Call this between logging the reply and applying it. It may wait for another process's gate."""
        requests_ahead = await self._requests_ahead if self._requests_ahead else 0
        if requests_ahead >= len(self._driver.game.players):  # Then some of them were other runs'.
            self._driver.disturbances.add("server_queue", self._round_number)

    def before_attempt(self) -> None:
        if self._driver.is_stopping or not self.is_wanted:
            raise Unwanted
        self._is_at_gate, self._requests_before_attempt = False, self._driver.requests_started
        self._driver.stir()

    async def back_off(self, seconds: float) -> None:
        await self._driver.unless_stopped(super().back_off(seconds))

    def on_failure(self, attempt: FailedAttempt) -> None:
        self.hold_others()
        if self._driver.requests_started - self._requests_before_attempt > len(self._driver.game.players):
            # Until an attempt fails, nobody can tell it from a slow reply.
            self._driver.disturbances.add("slow_failure", self._round_number)
        self.note(
            AgentRunCycleFailed(
                round_number=self._round_number,
                agent_id=self._seat_id,
                cycle=attempt.number,
                error_type=attempt.failure.fault.value,
                message=str(attempt.failure),
                retry_in_seconds=attempt.retry_in,
                **vars(attempt.bill),
            )
        )
        if attempt.failure.fault is Fault.CONTENT_FILTER:
            self.note(
                RunFlagged(
                    round_number=self._round_number,
                    flag="content_filter",
                    scope="round",
                    agent_id=self._seat_id,
                    detail="a provider's content filter refused a request",
                )
            )
