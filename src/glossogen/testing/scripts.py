"""Scripts: the replies that a test gives for a seat, in place of a model."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.requests import TurnRequest
from glossogen.models.event import LlmResponseReceived
from glossogen.models.tool_names import SEND, WAIT
from glossogen.models.values import ModelRef
from glossogen.providers.arguments import read_call
from glossogen.support.text import without_surrogates

SCRIPTED = ModelRef(provider="scripted", model="scripted")

PhaseTimedOut = Callable[[float, float], bool]


@dataclass(frozen=True, kw_only=True)
class _Timing:
    round_number: int | None = None
    """The round in which to play the turn. It is skipped if that round is over. None means any round."""
    postmortem: bool = False
    """Whether to play the turn in a postmortem instead of a round."""
    seconds: float = 0.0
    """How long the reply takes on the round's clock. The test does not sleep."""


@dataclass(frozen=True)
class ToolTurn(_Timing):
    """A reply that makes one tool call."""

    tool_name: str
    args: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SayTurn(_Timing):
    """A reply with text and no tool call. No other seat sees the text, just as with a model."""

    text: str


ScriptedTurn = ToolTurn | SayTurn


def chat_script(
    channel_id: str, text: str, *, round_number: int | None = None, postmortem: bool = False
) -> list[ScriptedTurn]:
    """A script that sends one message, even if the seat has unread ones. Join scripts with `+`."""
    arguments = {"channel_id": channel_id, "text": text, "force": True}
    return [ToolTurn(SEND, arguments, round_number=round_number, postmortem=postmortem)]


def always_timed_out(phase_age: float, limit: float) -> bool:
    """Pass it as `phase_timed_out` to let a phase run until its time limit when the scripts do not end it."""
    return True


def never_times_out(phase_age: float, limit: float) -> bool:
    """Pass it as `phase_timed_out` to end a phase as soon as every seat is waiting. This is the default."""
    return False


class ScriptedPlayer:
    """Plays a seat's turns in order, one in each reply. It waits whenever the next turn is not yet due."""

    def __init__(self, turns: Iterable[ScriptedTurn], knobs: BaseKnobs, timed_out: PhaseTimedOut) -> None:
        self.turns = deque(turns)
        self._skipped: list[ScriptedTurn] = []
        self._knobs = knobs
        self._timed_out = timed_out
        self._phase_starts: dict[int, float] = {}

    @property
    def unplayed(self) -> list[ScriptedTurn]:
        return [*self._skipped, *self.turns]

    def reply(self, request: TurnRequest) -> LlmResponseReceived:
        self._phase_starts.setdefault(request.phase, request.started_at)
        discussing = bool(request.briefing and request.briefing.is_postmortem)
        turn = self._due(request, discussing) or self._wait(request, discussing)
        reply = LlmResponseReceived(
            agent_id=request.seat.id,
            round_number=request.round_number,
            latency_seconds=turn.seconds,
            model=SCRIPTED.model,
            provider=SCRIPTED.provider,
        )
        if isinstance(turn, SayTurn):
            reply.text, reply.stop_reason = without_surrogates(turn.text), "end_turn"
        else:
            arguments = to_jsonable_python(turn.args)
            reply.tool_calls = [read_call(f"call-{request.number}", turn.tool_name, arguments)]
        return reply

    def _due(self, request: TurnRequest, discussing: bool) -> ScriptedTurn | None:
        now = (request.round_number, discussing)
        while self.turns and request.may_act:
            turn = self.turns[0]
            if turn.round_number is None:
                return self.turns.popleft() if turn.postmortem == discussing else None
            if (turn.round_number, turn.postmortem) >= now:
                return self.turns.popleft() if (turn.round_number, turn.postmortem) == now else None
            self._skipped.append(self.turns.popleft())
        return None

    def _wait(self, request: TurnRequest, discussing: bool) -> ToolTurn:
        knobs = self._knobs
        limit = knobs.postmortem_duration_seconds if discussing else knobs.max_round_duration_seconds
        age = request.started_at - self._phase_starts[request.phase]
        # A timer set past the limit keeps the phase open until its time is up.
        timeout = limit + 1 if self._timed_out(age, limit) else None
        return ToolTurn(WAIT, {"wait_for": "next_round", "timeout_s": timeout})
