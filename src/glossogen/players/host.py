"""What a player that is not a program needs from the run that it sits in."""

from typing import Protocol

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.requests import TurnRequest
from glossogen.models.event import AgentRunCycleFailed, LlmResponseReceived, Note, RunFlagged
from glossogen.models.values import RunLimits
from glossogen.providers.failures import Fault
from glossogen.providers.model import FailedAttempt, Watcher


class Host(Protocol):
    @property
    def knobs(self) -> BaseKnobs: ...

    @property
    def limits(self) -> RunLimits: ...

    def note(self, event: Note) -> None: ...

    def before_spending(self) -> None:
        """Raises if the run is stopping or has reached a cap."""

    async def rest(self, seconds: float) -> None:
        """Sleep, unless the run stops first."""


class LocalPlayer(Protocol):
    """It answers at once, so it is always played in the same order."""

    def reply(self, request: TurnRequest) -> LlmResponseReceived: ...


class RemotePlayer(Protocol):
    async def reply(self, request: TurnRequest) -> LlmResponseReceived: ...


class LoggingWatcher(Watcher):
    """Puts each failed attempt of one call in the run's log. `agent_id` is None for the judge."""

    def __init__(self, host: Host, agent_id: str | None, round_number: int) -> None:
        self._host = host
        self._agent_id = agent_id
        self._round_number = round_number

    def before_attempt(self) -> None:
        self._host.before_spending()

    async def back_off(self, seconds: float) -> None:
        await self._host.rest(seconds)

    def on_failure(self, attempt: FailedAttempt) -> None:
        self._host.note(
            AgentRunCycleFailed(
                round_number=self._round_number,
                agent_id=self._agent_id,
                cycle=attempt.number,
                error_type=attempt.failure.fault.value,
                message=str(attempt.failure),
                retry_in_seconds=attempt.retry_in,
                **attempt.bill,
            )
        )
        if attempt.failure.fault is Fault.CONTENT_FILTER:
            self._host.note(
                RunFlagged(
                    round_number=self._round_number,
                    flag="content_filter",
                    scope="round",
                    agent_id=self._agent_id,
                    detail="a provider's content filter refused a request",
                )
            )
