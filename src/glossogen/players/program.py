"""Playing a seat with a scenario's program, and judging with its rules."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.authoring.programs import Call, Heard, Player
from glossogen.authoring.random_draws import stream
from glossogen.authoring.requests import Briefing, TurnRequest, VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import JudgeVerdictReceived, LlmResponseReceived
from glossogen.models.tool_names import SEND, WAIT
from glossogen.models.values import BUILTIN, RULES, ToolCall
from glossogen.players.redundancy import recover

_SIT_OUT = Call(WAIT, {"wait_for": "next_round"})


class ProgramPlayer:
    """Plays one seat for a built-in team. It must be shown every request, in order.

    `copies` is asked in each round how many times every message is written out.
    """

    def __init__(
        self, scenario: AnyScenario, seat_id: str, team: str, copies: Callable[[], int] = lambda: 1
    ) -> None:
        seat = next(seat for seat in scenario.seats() if seat.id == seat_id)
        self._program = scenario.programs[seat.role]
        self._scenario = scenario
        self._team = team
        self._count_copies = copies
        self._copies = 1
        self._briefing: Briefing | None = None
        self._running: tuple[Player, Coroutine[Any, Any, None]] | None = None
        self._calls_made = 0
        self._memory: dict[str, Any] = {}

    def reply(self, request: TurnRequest) -> LlmResponseReceived:
        call = self._next_call(request)
        self._calls_made += 1
        made = ToolCall(
            call_id=f"{request.seat.id}-{self._calls_made}",
            tool_name=call.tool,
            arguments=to_jsonable_python(call.arguments),
        )
        return LlmResponseReceived(
            agent_id=request.seat.id,
            round_number=request.round_number,
            tool_calls=[made],
            model=self._team,
            provider=BUILTIN,
        )

    def _next_call(self, request: TurnRequest) -> Call:
        starting = request.briefing is not self._briefing
        if starting or not request.may_act:
            self._briefing, self._running = request.briefing, None
            if request.may_act and request.briefing and not request.briefing.is_postmortem:
                self._start(request, request.briefing)
        if self._running is None:
            return _SIT_OUT
        player, running = self._running
        player.view.update(request.facts)
        player.heard += request.heard if self._copies == 1 else map(self._recovered, request.heard)
        try:
            call: Call = running.send(None if starting else request.answers[-1])
        except StopIteration:
            self._running = None
            return _SIT_OUT
        return self._repeated(call)

    def _repeated(self, call: Call) -> Call:
        if self._copies == 1 or call.tool != SEND or "text" not in call.arguments:
            return call
        return Call(SEND, call.arguments | {"text": call.arguments["text"] * self._copies})

    def _recovered(self, heard: Heard) -> Heard:
        return replace(heard, text=recover(heard.text, self._copies, self._scenario.knobs))

    def _start(self, request: TurnRequest, briefing: Briefing) -> None:
        self._copies = self._count_copies()
        player = Player(
            seat=request.seat,
            view={**self._scenario.standing(request.seat), **briefing.view},
            link=briefing.link,
            rng=stream(self._scenario.knobs.seed, request.round_number, f"program/{request.seat.id}"),
            silent=self._team == "silent",
            memory=self._memory,
        )
        self._running = (player, self._program(player))


def rules_verdict(request: VerdictRequest) -> JudgeVerdictReceived:
    question = request.question
    verdict = request.judge.rules(**question.shown, **question.key)
    return JudgeVerdictReceived(
        round_number=question.round_number,
        verdict=verdict.model_dump(mode="json"),
        model=RULES,
        provider=RULES,
    )
