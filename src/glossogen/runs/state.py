"""The state of a run, which follows from its log. Resume and replay both rebuild it with `restore`."""

import difflib
import json
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.engine import Engine
from glossogen.journal.conversation import SAID_OR_HEARD, Conversation, newcomers_conversation
from glossogen.models.event import (
    AgentRegistered,
    AgentSwappedMidRun,
    Input,
    LlmResponseReceived,
    MemoryTrimmed,
    MessageEdited,
    Note,
    Reconfigured,
    SimulationEnded,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase
from glossogen.models.event_log import EventLog, lines_of
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, ModelRef, RunLimits
from glossogen.players.host import LocalPlayer
from glossogen.players.program import ProgramPlayer, rules_verdict
from glossogen.runs.rehearsal import seat_program
from glossogen.runs.scenario_errors import scenario_code
from glossogen.support.errors import GlossogenError

_STAMPS = {"seq", "event_id", "timestamp"}
_CHANGING_SEATS_OR_LIMITS = {
    AgentRegistered,
    AgentSwappedMidRun,
    MemoryTrimmed,
    *Reconfigured.__subclasses__(),
}


@dataclass
class Diverged(GlossogenError):
    """The engine was fed a log's inputs, and gave outputs that differ from the log's."""

    line: int
    difference: str

    def __str__(self) -> str:
        return f"the run and today's code part ways at line {self.line} of the log:\n{self.difference}"


class RunState:
    """The caller can pass `programs`, such as scripts, to play seats in place of the recorded players."""

    def __init__(
        self,
        scenario_class: type[AnyScenario],
        started: SimulationStarted,
        programs: Mapping[str, LocalPlayer] | None = None,
    ) -> None:
        self.started = started
        self.limits = started.limits
        self.events = EventLog()
        self.players: dict[str, ModelRef] = {}
        self.programs: dict[str, LocalPlayer] = {}
        self.conversations: dict[str, Conversation] = {}
        self.on_event: Callable[[EventBase], None] | None = None
        """Called with each event before play goes on. A run's observer may hear of it many turns later."""
        with scenario_code(started.scenario_name):
            knobs = scenario_class.knobs_class().model_validate(started.scenario_config)
            self.engine = Engine(scenario_class(knobs))
        for seat_id, player in started.players.items():
            self._seat(seat_id, player)
        self.programs |= programs or {}

    def total_spend(self) -> Spend:
        return Spend.of_run(Recording(self.events))

    @property
    def judge(self) -> ModelRef | None:
        return next(iter(self.engine.scenario.get_judge_models()), None)

    @property
    def builtin_team(self) -> str | None:
        """The built-in team that plays every seat, if its results can serve as its own baseline."""
        player, *others = set(self.started.players.values())
        knobs = self.engine.scenario.knobs
        usual = (
            not (others or self.started.fork_rounds or knobs.scheduled_events or knobs.interventions)
            and not Recording(self.events).of_type(MessageEdited)
            and not (self.judge and self.judge.is_model)
            and self.started.limits.max_agent_turns
            == self.limits.max_agent_turns
            == RunLimits().max_agent_turns
            and all(isinstance(program, ProgramPlayer) for program in self.programs.values())
        )
        return player.model if usual and player.provider == BUILTIN else None

    def _seat(self, seat_id: str, player: ModelRef) -> None:
        self.players[seat_id] = player
        self.programs.pop(seat_id, None)
        if player.provider == BUILTIN:
            self.programs[seat_id] = seat_program(self.engine.scenario, seat_id, player.model)

    def observe(self, event: EventBase, line: bytes | None = None) -> None:
        """Call this once for each event, in order. Given the event's `line`, a long log takes less memory."""
        if type(event) in _CHANGING_SEATS_OR_LIMITS:
            self._apply_change(event)
        elif type(event) in SAID_OR_HEARD and (own := self.conversations.get(vars(event)["agent_id"])):
            own.observe(event)
        self.events.append(event, line)
        if self.on_event:
            self.on_event(event)

    def _apply_change(self, event: EventBase) -> None:
        if isinstance(event, Reconfigured):
            self.limits = event.limits
        elif isinstance(event, AgentSwappedMidRun):
            self._seat(event.agent_id, event.player)
            self.conversations[event.agent_id] = newcomers_conversation(self.events, event)
        elif conversation := self.conversations.get(vars(event)["agent_id"]):
            if isinstance(event, MemoryTrimmed):
                conversation.forget_before(event.first_round, self.events)
            else:
                conversation.observe(event)
        elif isinstance(event, AgentRegistered) and event.provider != BUILTIN:
            self.conversations[event.agent_id] = Conversation(event)

    def step(self, event: Input) -> list[EventBase]:
        with scenario_code(self.started.scenario_name):
            return self.engine.step(event)

    def local_input(self) -> Input | None:
        """The next input that needs no model: a rules verdict, or the reply of the program asked first."""
        if request := self.engine.verdict_request:
            if self.judge and self.judge.is_model:
                return None
            with scenario_code(self.started.scenario_name):
                return rules_verdict(request)
        for seat_id in self.engine.turn_requests:
            if seat_id in self.programs:
                return self.program_reply(seat_id)
        return None

    def program_reply(self, seat_id: str) -> LlmResponseReceived:
        with scenario_code(self.started.scenario_name):
            return self.programs[seat_id].reply(self.engine.turn_requests[seat_id])

    def restore(self, events: Sequence[EventBase]) -> list[EventBase]:
        """Feed the recorded inputs and compare the outputs. Returns the outputs that the log still lacks."""
        expected: deque[EventBase] = deque()
        for number, (event, line) in enumerate(zip(events, lines_of(events), strict=True), start=1):
            if isinstance(event, Input):
                if not self.engine.awaits(event):
                    raise Diverged(number, _difference(event, expected[0] if expected else None))
                if isinstance(event, LlmResponseReceived) and event.provider == BUILTIN:
                    self.program_reply(event.agent_id)  # A program's memory is rebuilt by playing it again.
                expected += self.step(event)
            elif not isinstance(event, Note) or (isinstance(event, SimulationEnded) and expected):
                replayed = expected.popleft() if expected else None
                if replayed is None or not _is_alike(event, replayed):
                    raise Diverged(number, _difference(event, replayed))
            self.observe(event, line)
        return list(expected)


def _is_alike(recorded: EventBase, replayed: EventBase) -> bool:
    """Comparing fields is quick. A scenario's events are read untyped, so they are compared as JSON."""
    stamps = {name: vars(recorded)[name] for name in _STAMPS}
    if vars(recorded) == vars(replayed) | stamps and recorded.model_extra == replayed.model_extra:
        return True
    return _content(recorded) == _content(replayed)


def _content(event: EventBase) -> dict[str, Any]:
    return event.model_dump(mode="json", exclude=_STAMPS)


def _difference(recorded: EventBase, replayed: EventBase | None) -> str:
    def lines(event: EventBase | None) -> list[str]:
        text = (
            json.dumps(_content(event), indent=1, sort_keys=True, ensure_ascii=False)
            if event
            else "(nothing)"
        )
        return text.replace("\\n", "\\n\n").splitlines()

    names = f"recorded {recorded.event_type}", f"replayed {replayed.event_type if replayed else ''}".strip()
    return "\n".join(
        list(difflib.unified_diff(lines(recorded), lines(replayed), *names, lineterm="", n=2))[:60]
    )
