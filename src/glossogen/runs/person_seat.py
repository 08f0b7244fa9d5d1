"""A seat that a person plays in a browser.

A parked seat cannot act, and a person may want to at any moment. So the seat stays asked, and whenever it
has news it waits on the person's behalf, which returns at once. It parks only if they pass, or cannot act.
"""

import asyncio
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from time import monotonic

from glossogen.authoring.requests import TurnRequest
from glossogen.engine.outlook import Outlook
from glossogen.models.event import LlmResponseReceived
from glossogen.models.tool_names import SEND, WAIT
from glossogen.players.external import SeatTaken
from glossogen.providers.arguments import read_call
from glossogen.runs.seat_folder import SeatFolder, Standing
from glossogen.runs.state import RunState

_POLL_SECONDS = 0.05

Call = tuple[str, Mapping[str, object]]
_WAITING: Call = WAIT, {}


class PersonSeat:
    """Its clock runs from when the page shows a request, so a link that is opened late costs no time."""

    def __init__(self, game: RunState, run_folder: Path, seat_id: str) -> None:
        self.folder = SeatFolder(run_folder, seat_id)
        self._game = game
        self._standing = Standing()

    async def reply(self, request: TurnRequest) -> LlmResponseReceived:
        engine, seat_id, shown_at = self._game.engine, request.seat.id, None
        while engine.turn_requests.get(seat_id) is request:
            seconds = monotonic() - shown_at if shown_at else 0.0
            if calls := self._calls_now(request, engine.outlook(request), seconds):
                conversation = self._game.conversations[seat_id]
                return LlmResponseReceived(
                    round_number=request.round_number,
                    agent_id=seat_id,
                    tool_calls=conversation.with_unique_ids([read_call(None, *call) for call in calls]),
                    model=conversation.registered.model,
                    provider=conversation.registered.provider,
                    latency_seconds=round(seconds, 3),
                )
            if not shown_at and self.folder.has_seen(self._standing):
                shown_at = monotonic()
            await asyncio.sleep(_POLL_SECONDS)
        raise SeatTaken

    def close(self) -> None:
        engine, seat_id = self._game.engine, self.folder.seat_id
        is_seated = self._game.players[seat_id].is_person
        self._publish(
            state="over", unread=engine.undelivered(seat_id) if engine.finished and is_seated else []
        )

    async def until_end_is_seen(self, patience: float) -> None:
        """Wait until the page has shown the end of the run, since its server may then stop."""
        give_up_at = monotonic() + patience
        while monotonic() < give_up_at and not self.folder.has_seen(self._standing):
            await asyncio.sleep(_POLL_SECONDS)

    def _calls_now(self, request: TurnRequest, outlook: Outlook, seconds: float) -> list[Call]:
        """The calls to make now. The list is empty while the person has yet to decide."""
        left = None if outlook.seconds_left is None else outlook.seconds_left - seconds
        may_act = outlook.may_act and (left is None or left > -_POLL_SECONDS)
        action = self.folder.take_action()
        # Where seats take turns, a message is of no use until its sender gives up the floor.
        sending_passes = outlook.takes_turns and not self._game.engine.scenario.one_call_per_reply
        if action and may_act and action.phase == request.phase:
            yields = action.tool == SEND and sending_passes and not action.keeps_turn
            self._publish(state="waiting" if yields or action.tool == WAIT else "busy")
            return [(action.tool, action.arguments), *([_WAITING] if yields else [])]
        if not may_act:
            self._publish(state="waiting")
        if outlook.has_news or not may_act:
            return [_WAITING]
        self._publish(
            state="asked",
            request=request.number,
            phase=request.phase,
            is_postmortem=outlook.is_postmortem,
            open_channels=outlook.open_channels,
            budget=outlook.budget,
            characters_used=outlook.characters_used,
            minutes_left=None if left is None else ceil(left / 60),
            holds_others=outlook.holds_others,
            sending_passes=sending_passes,
        )
        return []

    def _publish(self, **changes: object) -> None:
        if (standing := self._standing.model_copy(update=changes)) != self._standing:
            self._standing = standing
            self.folder.publish(standing)
