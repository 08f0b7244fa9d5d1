"""Whatever a provider may charge for is on the bill, and our own work is nobody's latency."""

import asyncio
import json
import os
import threading

import pytest

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers import model as model_module
from glossogen.providers.failures import CallFailed
from glossogen.providers.model import Models, Watcher
from tests.support.brains import cooperator
from tests.support.server import HANG, MODELS, Http
from tests.support.wire import Reply

PROMPT = Prompt("", [ChatTurn("user", "Hello there.")], 9)
CHAT_USAGE = {"prompt_tokens": 1000, "completion_tokens": 10}
UNREADABLE = [
    ("self-hosted", {"choices": [], "usage": CHAT_USAGE}),
    ("self-hosted", {"choices": [{"message": {"tool_calls": 7}}], "usage": CHAT_USAGE}),
    ("self-hosted", {"choices": [{"message": {}, "finish_reason": "error"}], "usage": CHAT_USAGE}),
    ("self-hosted", '{"usage": {"prompt_tokens": 1000, "completion_tokens": 10}, "choices": [{"mess'),
    (
        "anthropic",
        {"content": 7, "usage": {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 10}},
    ),
    ("openai", {"output": 7, "usage": {"input_tokens": 1000, "output_tokens": 10}}),
    (
        "google-gla",
        {"candidates": 7, "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 10}},
    ),
]


class Accountant(Watcher):
    def __init__(self):
        self.spend = Spend()

    def on_failure(self, attempt):
        self.spend.add(attempt.bill)


def call(models, watcher, provider="self-hosted", **limits):
    model = models.get(ModelRef(provider=provider, model=MODELS[provider]))
    return model.call(PROMPT, lambda reply: reply, RunLimits(**limits), watcher)


@pytest.mark.parametrize(("provider", "body"), UNREADABLE)
async def test_an_answer_that_cannot_be_read_is_billed_and_tried_three_times(provider, body, server):
    server.brain, accountant = lambda request: Http(200, body), Accountant()
    async with Models(os.environ) as models:
        with pytest.raises(CallFailed, match="nothing usable in 3 tries"):
            await call(models, accountant, provider)
    assert (len(server.requests), accountant.spend.usage.total, models.gate.tokens) == (3, 3030, 3030)


def test_such_answers_stop_at_the_cap_and_are_in_the_summary(run_with_model, server):
    run = run_with_model(lambda request: Http(200, UNREADABLE[0][1]), "--max-tokens", 1500, "--json")
    assert (run.code, run.json["model_calls"]) == (3, len(server.requests))
    assert run.json["usage"]["input_tokens"] == 1000 * len(server.requests) <= 3000


async def test_requests_that_time_out_count_by_estimate_and_reach_the_cap(server):
    server.brain, accountant = lambda request: HANG, Accountant()
    async with Models(os.environ, limits=RunLimits(max_tokens=2 * PROMPT.tokens)) as models:
        with pytest.raises(CallFailed, match="--max-tokens"):
            await call(models, accountant, request_timeout=0.05)
    assert (accountant.spend.calls_cut_off, accountant.spend.counted_tokens) == (2, 2 * PROMPT.tokens)


async def test_a_cancelled_request_counts_by_estimate(server):
    asked, accountant = threading.Event(), Accountant()
    server.brain = lambda request: asked.set() or HANG
    async with Models(os.environ) as models:
        calling = asyncio.create_task(call(models, accountant))
        await asyncio.to_thread(asked.wait)
        calling.cancel()
        await asyncio.wait([calling])
    assert accountant.spend.counted_tokens == models.gate.tokens == PROMPT.tokens


@pytest.fixture
def clock(monkeypatch):
    """The time as requests see it. A test moves it, and the event loop's ticks read it."""
    now = [0.0]
    monkeypatch.setattr("glossogen.providers.request_clock.monotonic", lambda: now[0])
    return now


async def test_time_for_which_we_block_the_event_loop_is_not_latency(server, clock):
    asked, answer = threading.Event(), threading.Event()
    server.brain = lambda request: asked.set() or (answer.wait(60) and Reply(text="Hi."))
    async with Models(os.environ) as models:
        calling = asyncio.create_task(call(models, Watcher()))
        await asyncio.to_thread(asked.wait)
        for _ in range(20):
            clock[0] += 0.02
            models._clock._now()
        clock[0] += 12  # As when another run imports an SDK.
        answer.set()
        assert (await calling).latency == pytest.approx(0.4, abs=0.03)


def test_a_newcomers_library_is_loaded_before_the_first_request(run_with_model, server, monkeypatch):

    loaded_after, client_for = [], model_module.client_for
    monkeypatch.setattr(
        model_module, "client_for", lambda at: loaded_after.append(len(server.requests)) or client_for(at)
    )
    newcomer = {"agent_id": "player_a", "provider": "ollama", "model": MODELS["ollama"]}
    swap = json.dumps([{"type": "swap_agent", "at_round": 2, **newcomer}])
    assert run_with_model(cooperator, f"scheduled_events={swap}", rounds=2).code == 0
    assert loaded_after == [0, 0]
