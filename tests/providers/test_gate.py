import asyncio
import os
import threading

import pytest

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.gate import Admission, Gate, Passage
from glossogen.providers.model import Models, Watcher
from tests.support.brains import after
from tests.support.server import MODELS, error
from tests.support.wire import Reply

REF = ModelRef(provider="ollama", model="qwen3:8b")
PROMPT = Prompt(system="", turns=[ChatTurn("user", "Hello.")], max_tokens=9)


async def test_a_burst_of_429s_halves_the_limit_once_and_answers_raise_it_again():
    gate = Gate(in_flight={"ollama": 8})
    turns = {str(number): asyncio.create_task(gate.enter(str(number), REF)) for number in range(200)}

    async def finish_those_in_flight(passage):
        for _ in range(2):
            await asyncio.sleep(0)
        admitted = [ticket for ticket, turn in turns.items() if turn.done()]
        for ticket in admitted:
            del turns[ticket]
            gate.leave(ticket, passage)
        return len(admitted)

    assert await finish_those_in_flight(Passage(throttled=True)) == 8
    widths = [await finish_those_in_flight(Passage(answered=True)) for _ in range(10)]
    assert (widths[0], widths[-1], max(widths)) == (4, 8, 8)
    for turn in turns.values():
        turn.cancel()


async def test_time_in_the_queue_counts_against_nothing(server, monkeypatch):
    class SlowGate:
        now, passages = 0, []

        async def enter(self, ticket, ref):
            self.now += 1000
            return Admission()

        def leave(self, ticket, passage):
            self.passages.append(passage)

    gate = SlowGate()
    monkeypatch.setattr("glossogen.providers.model.monotonic", lambda: gate.now)
    monkeypatch.setattr("glossogen.providers.request_clock.monotonic", lambda: gate.now)
    server.brain = after([error(429, "slow down")], lambda request: Reply(text="Hi."), lambda request: True)
    async with Models(server.environment, gate) as models:
        answered = await models.get(REF).call(PROMPT, lambda reply: reply, RunLimits(patience=10), Watcher())
    assert answered.latency == 0
    assert [(each.throttled, each.answered) for each in gate.passages] == [(True, False), (False, True)]


@pytest.mark.parametrize("provider", ["ollama", "anthropic"])
async def test_many_requests_are_all_in_flight_at_once(provider, server):
    everyone = threading.Barrier(20, timeout=30)
    server.brain = lambda request: Reply(text=str(everyone.wait()))
    async with Models(os.environ) as models:
        model = models.get(ModelRef(provider=provider, model=MODELS[provider]))
        calls = (model.call(PROMPT, lambda reply: int(reply.text), RunLimits(), Watcher()) for _ in range(20))
        assert sorted(each.value for each in await asyncio.gather(*calls)) == list(range(20))
