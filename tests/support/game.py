"""Playing the real engine by hand or with a built-in team, in memory."""

from itertools import count

from glossogen.authoring.programs import Answer
from glossogen.catalog.config import load_config
from glossogen.catalog.scenarios import load_scenario
from glossogen.engine.engine import Engine
from glossogen.models.event import (
    ENGINE_VERSION,
    JudgeVerdictReceived,
    LlmResponseReceived,
    SimulationStarted,
)
from glossogen.models.values import ModelRef, RunLimits
from glossogen.players.program import rules_verdict
from glossogen.providers.arguments import read_call
from glossogen.runs.rehearsal import rehearse

WAIT = "read_notifications"


def preset_values(name, preset="knobs_default"):
    return load_config(load_scenario(name), preset).values


def build(name, preset="knobs_default", **knobs):
    scenario = load_scenario(name)
    return scenario(scenario.knobs_class().model_validate(preset_values(name, preset) | knobs))


def of_type(events, event_type):
    return [event for event in events if event.event_type == event_type]


def play(name, team="reference", preset="knobs_default", **knobs):
    """Every event of a run by a built-in team."""
    return list(rehearse(build(name, preset, **knobs), team))


def results(events):
    return of_type(events, "round_result_recorded")


class Game:
    """A run in which the test writes each reply. The rules judge answers at once, unless `judge=False`."""

    def __init__(self, scenario, *, judge=True, max_agent_turns=200, provider="test"):
        self.scenario = scenario
        self.engine = Engine(scenario)
        self.events = []
        self.inputs = []
        self.log = []
        self._judge = judge
        self._ids = count(1)
        self.step(
            SimulationStarted(
                scenario_name="test",
                engine_version=ENGINE_VERSION,
                scenario_config=scenario.knobs.model_dump(mode="json"),
                players={seat.id: ModelRef(provider=provider, model="test") for seat in scenario.seats()},
                limits=RunLimits(max_agent_turns=max_agent_turns),
            )
        )

    def step(self, event):
        self.inputs.append(event)
        outputs = self.engine.step(event)
        self.events += outputs
        self.log += [event, *outputs]
        if self._judge and self.engine.verdict_request:
            self.answer_by_rules()

    def answer_by_rules(self):
        self.step(rules_verdict(self.engine.verdict_request))

    def verdict(self, **fields):
        self.step(JudgeVerdictReceived(verdict=fields))

    def reply(self, seat, *calls, **fields):
        """One reply of `(tool, arguments)` calls. Returns each one's Answer, or None if it has none yet."""
        made = [read_call(f"c{next(self._ids)}", name, args) for name, args in calls]
        seen = len(self.events)
        fields.setdefault("round_number", self.engine.turn_requests[seat].round_number)
        self.step(LlmResponseReceived(agent_id=seat, tool_calls=made, **fields))
        answers = {
            event.call_id: Answer(event.result, event.is_error)
            for event in of_type(self.events[seen:], "tool_result_received")
        }
        return [answers.get(call.call_id) for call in made]

    def call(self, seat, tool, /, **arguments):
        return self.reply(seat, (tool, arguments))[0]

    def send(self, seat, text, channel="link"):
        return self.call(seat, "send_message", channel_id=channel, text=text, force=True)

    def catch_up(self):
        """Let every seat that is behind read its briefing, so that it may act."""
        while behind := [each for each in self.engine.turn_requests.values() if self._is_behind(each)]:
            self.call(behind[0].seat.id, WAIT)

    def _is_behind(self, request):
        return not request.may_act or request.phase != self.scenario.table.phase.index

    def sit_out(self):
        """Everyone waits until this phase ends; then they read the next briefing."""
        phase = self.scenario.table.phase.index
        while self.scenario.table.phase.index == phase and not self.engine.finished:
            self.call(next(iter(self.engine.turn_requests)), WAIT, wait_for="next_round")
        self.catch_up()

    def advance_to(self, round_number):
        self.catch_up()
        while self.scenario.round_number < round_number:
            assert not self.engine.finished
            self.sit_out()

    def of_type(self, event_type):
        return of_type(self.events, event_type)

    @property
    def results(self):
        return results(self.events)

    @property
    def triggers(self):
        return [event.trigger for event in self.of_type("round_ended")]

    def told(self, seat):
        """All the text that a seat has been sent or has waiting in its inbox, messages aside."""
        fields = ("system_prompt", "text", "result")
        kinds = {
            "agent_registered",
            "injection_delivered",
            "world_event_delivered",
            "agent_prompted",
            "tool_result_received",
        }
        own = [event for event in self.events if event.event_type in kinds and event.agent_id == seat]
        return "\n".join(getattr(event, field, "") for event in own for field in fields)

    def replayed(self):
        """A fresh game fed this one's inputs, which is all that resuming does."""
        again = Game(
            type(self.scenario)(self.scenario.knobs),
            judge=False,
            max_agent_turns=self.inputs[0].limits.max_agent_turns,
        )
        for event in self.inputs[1:]:
            again.step(event)
        again._judge, again._ids = self._judge, count(next(self._ids))
        return again
