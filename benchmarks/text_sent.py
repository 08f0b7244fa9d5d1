"""The text that model seats are sent over a real game, with and without `lean_results`.

Each file in `games/` is a game that a language model played blind: its knobs, then each reply's seat,
latency, tool and arguments. The replies are played again in order.
"""

import json
from pathlib import Path

from glossogen.catalog.scenarios import load_scenario
from glossogen.models.event import LlmResponseReceived, MessageSent, RoundResultRecorded
from glossogen.models.tool_names import WAIT
from glossogen.models.values import ModelRef, RunLimits, ToolCall
from glossogen.players.program import rules_verdict
from glossogen.runs.plan import started_event
from glossogen.runs.state import RunState
from glossogen.support.text import to_json

GAMES = Path(__file__).parent / "games"
MODEL = ModelRef(provider="self-hosted", model="recorded")


class Replay:
    """Counts the system prompt, tools, results and calls of every request, without any wire's framing."""

    def __init__(self, name, knobs):
        kind = load_scenario(name)
        scenario = kind(kind.knobs_class().model_validate(knobs))
        started = started_event(name, scenario, {seat.id: MODEL for seat in scenario.seats()}, RunLimits())
        self.state, self.requests, self.characters = RunState(kind, started), 0, 0
        self._feed(started)

    def _feed(self, event):
        for each in (event, *self.state.step(event)):
            self.state.observe(each)
        if request := self.state.engine.verdict_request:
            self._feed(rules_verdict(request))

    def is_asked(self, seat_id):
        return seat_id in self.state.engine.turn_requests

    def reply(self, seat_id, latency, tool, arguments):
        prompt = self.state.conversations[seat_id].prompt(1)
        calls = [call.tool_name + to_json(call.arguments) for turn in prompt.turns for call in turn.calls]
        tools = to_json([vars(each) for each in prompt.tools])
        self.requests += 1
        self.characters += sum(
            map(len, [prompt.system, tools, *calls, *(turn.text for turn in prompt.turns)])
        )
        self._feed(
            LlmResponseReceived(
                agent_id=seat_id,
                round_number=self.state.engine.turn_requests[seat_id].round_number,
                tool_calls=[ToolCall(call_id=f"call{self.requests}", tool_name=tool, arguments=arguments)],
                latency_seconds=latency,
            )
        )

    def story(self):
        kinds = MessageSent | RoundResultRecorded
        events = (each for each in self.state.events if isinstance(each, kinds))
        return [each.pristine_text if isinstance(each, MessageSent) else each.success for each in events]


def replay_both_ways(path):
    heading, *replies = map(json.loads, path.read_text("utf-8").splitlines())
    full, lean = (
        Replay(heading["scenario"], heading["knobs"] | {"lean_results": each}) for each in (False, True)
    )
    woken_for_nothing = set()
    for seat_id, latency, tool, arguments in replies:
        full.reply(seat_id, latency, tool, arguments)
        if not (seat_id in woken_for_nothing and tool == WAIT):
            lean.reply(seat_id, latency, tool, arguments)
        woken_for_nothing.discard(seat_id)
        if full.is_asked(seat_id) and not lean.is_asked(seat_id):
            woken_for_nothing.add(seat_id)
    return full, lean


if __name__ == "__main__":
    for game in sorted(GAMES.glob("*.jsonl")):
        full, lean = replay_both_ways(game)
        assert full.story() == lean.story(), f"{game.stem} went another way"
        print(
            f"{game.stem}: {full.requests} requests, {full.characters:,} characters; lean, {lean.requests} "
            f"and {lean.characters:,}: {lean.characters / full.characters:.2f} times"
        )
