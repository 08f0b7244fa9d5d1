"""Seating a scenario's program, or its rules judge."""

from collections.abc import Coroutine
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.authoring.programs import Call, Player
from glossogen.authoring.random_draws import stream
from glossogen.authoring.requests import Briefing, TurnRequest, VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import JudgeVerdictReceived, LlmResponseReceived
from glossogen.models.tool_names import WAIT
from glossogen.models.values import BUILTIN, RULES, ToolCall

_SIT_OUT = Call(WAIT, {"wait_for": "next_round"})


class ProgramPlayer:
    """Plays one seat for the `reference` or `silent` team. It must be shown every request, in order."""

    def __init__(self, scenario: AnyScenario, seat_id: str, team: str) -> None:
        seat = next(seat for seat in scenario.seats() if seat.id == seat_id)
        self._program = scenario.programs[seat.role]
        self._scenario = scenario
        self._team = team
        self._briefing: Briefing | None = None
        self._running: tuple[Player, Coroutine[Any, Any, None]] | None = None
        self._calls_made = 0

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
        player.heard += request.heard
        try:
            call: Call = running.send(None if starting else request.answers[-1])
        except StopIteration:
            self._running = None
            return _SIT_OUT
        return call

    def _start(self, request: TurnRequest, briefing: Briefing) -> None:
        player = Player(
            seat=request.seat,
            view={**self._scenario.standing(request.seat), **briefing.view},
            link=briefing.link,
            rng=stream(self._scenario.knobs.seed, request.round_number, f"program/{request.seat.id}"),
            silent=self._team == "silent",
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
