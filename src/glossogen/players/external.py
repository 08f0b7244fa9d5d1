"""A seat played from outside: by a person, or by someone's own agent, one call at a time."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from glossogen.authoring.programs import Answer
from glossogen.authoring.requests import TurnRequest
from glossogen.journal.conversation import Conversation
from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.event import LlmResponseReceived
from glossogen.models.tool_names import WAIT, send_status
from glossogen.providers.arguments import read_call
from glossogen.support.text import to_json

SEAT_PROMPT = "seat"
INSTRUCTIONS_HEADING = "Your standing instructions, in full:\n\n"
STILL_WAITING = to_json(
    {
        "type": "still_waiting",
        "detail": f"Your last call is still open, and none can run until it returns. Call {WAIT} for it.",
    }
)


def _did_not_go_through(turn: ChatTurn) -> bool:
    status = turn.call and send_status(turn.call.tool_name, turn.text)
    return turn.is_error or status in ("conflict", "rejected")


class SeatTaken(Exception):
    """The seat went to a newcomer while its reply was awaited."""


@dataclass(frozen=True)
class _Turn:
    request: TurnRequest
    reply: asyncio.Future[LlmResponseReceived]


class ExternalSeat:
    """The run waits for this seat for ever. Game time runs only from showing it news to its answer."""

    def __init__(
        self, conversation: Callable[[], Conversation], score: Callable[[], Mapping[str, object] | None]
    ) -> None:
        self.over = False
        self._conversation = conversation
        self._score = score
        self._turn: _Turn | None = None
        self._farewell = ""
        self._last_seen: ChatTurn | None = None
        self._shown_at = monotonic()
        self._stirred = asyncio.Event()

    # For the driver

    async def reply(self, request: TurnRequest) -> LlmResponseReceived:
        self._turn = _Turn(request, asyncio.get_running_loop().create_future())
        self._shown_at = monotonic()  # It may have been shown its news early, while the run held it back.
        self._stirred.set()
        return await self._turn.reply

    def hand_over(self) -> None:
        if self._turn and not self._turn.reply.done():
            self._turn.reply.set_exception(SeatTaken())
        self.close("another player has taken this seat")

    def close(self, reason: str, unread: Sequence[object] = ()) -> None:
        farewell = {"type": "done", "reason": reason, "notifications": unread, "score": self._score()}
        self.over, self._farewell, self._turn = True, to_json(farewell), None
        self._stirred.set()

    # For whoever plays

    def prompt(self, *, mark_seen: bool = True) -> Prompt:
        """The seat's system prompt, tools and whole conversation: just what a model would be sent."""
        if mark_seen:
            self._take_unseen()
        return self._conversation().prompt(self._conversation().registered.max_tokens)

    async def call(self, tool: str, arguments: object, patience: float | None = None) -> Answer:
        """Make one call, and return its result with anything else that is new.

        After `patience` seconds it returns `STILL_WAITING`; the next wait picks up where this one left off.
        """
        turn = self._turn
        runs = turn is not None and not turn.reply.done() and not self._unseen()
        if turn and runs:
            self._answer(turn, tool, arguments)
        if runs or tool == WAIT or not self._unseen():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until_asked(), patience)
        news = self._take_unseen()
        texts = [each.text for each in news] + ([self._farewell] if self.over else [])
        if not runs and tool != WAIT and not self.over:
            return Answer(
                "\n\n".join([f"{tool} did not run: read this first.", *(texts or [STILL_WAITING])]), True
            )
        return Answer("\n\n".join(texts or [STILL_WAITING]), any(map(_did_not_go_through, news)))

    def _answer(self, turn: _Turn, tool: str, arguments: object) -> None:
        conversation, self._turn = self._conversation(), None
        turn.reply.set_result(
            LlmResponseReceived(
                round_number=turn.request.round_number,
                agent_id=turn.request.seat.id,
                tool_calls=conversation.with_unique_ids([read_call(None, tool, arguments)]),
                model=conversation.registered.model,
                provider=conversation.registered.provider,
                latency_seconds=round(monotonic() - self._shown_at, 3),
            )
        )

    async def _until_asked(self) -> None:
        while not (self._turn or self.over):
            self._stirred.clear()
            await self._stirred.wait()

    def _unseen(self) -> list[ChatTurn]:
        unseen = []
        for turn in reversed(self._conversation().turns):
            if turn is self._last_seen or turn.role == "model":
                break
            unseen.append(turn)
        return unseen[::-1]

    def _take_unseen(self) -> list[ChatTurn]:
        if unseen := self._unseen():
            self._last_seen, self._shown_at = unseen[-1], monotonic()
        return unseen
