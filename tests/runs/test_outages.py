"""An outage changes no verdict: nobody plays on while a seat is held up."""

import asyncio
import json
import os
import threading
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from glossogen.journal.reader import read_run
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.gate import Gate, Passage
from glossogen.providers.model import Models
from glossogen.runs.opening import new_run
from glossogen.runs.plan import RunPlan, started_event
from glossogen.runs.play import play
from tests.support.brains import COOPERATE, WAIT, is_judge, say
from tests.support.game import of_type, results
from tests.support.server import CUT_SHORT, RESET, Http, error
from tests.support.vault.scenario import Knobs, Vault
from tests.support.wire import Reply

LOCAL = ModelRef(provider="self-hosted", model="local-model")
OTHER = ModelRef(provider="self-hosted", model="other-model")
FAULTS = [error(503, "down"), error(429, "slow down"), RESET, CUT_SHORT, Http(200, "<html>")]
CALLERS = ["scout", "runner", "guard", "judge"]


class JudgedVault(Vault):
    @classmethod
    def folder(cls):
        return Vault.folder()

    def get_judge_models(self):
        return [LOCAL]


def caller_of(request):
    return (
        "judge" if is_judge(request) else next(each for each in CALLERS if f"the {each}." in request.system)
    )


def this_round(request):
    start = max(index for index, entry in enumerate(request.entries) if "Password: " in entry.text)
    return request.entries[start:]


def team(ways_to_wait):
    """The scout tells the runner to open the vault, but in round 2 tells it wrong."""

    def brain(request):
        if (caller := caller_of(request)) == "judge":
            return Reply(text=json.dumps({"match": "sesame" in request.last.text}))
        entries = this_round(request)
        done = {entry.name for entry in entries if entry.kind == "call"}
        if caller == "scout" and "send_message" not in done:
            return Reply([say("!barley" if "Round 2" in entries[0].text else "!sesame", force=True)])
        if caller == "runner" and "say_password" not in done:
            heard = [word for word in ("sesame", "barley") for entry in entries if f"!{word}" in entry.text]
            news = [
                word for word in heard if word == ("barley" if "Round 2" in entries[0].text else "sesame")
            ]
            if news:
                return Reply([("say_password", {"word": news[0]})])
            return Reply([ways_to_wait(len(entries))])
        return Reply([WAIT])

    return brain


WAYS_TO_WAIT = {
    "waits": lambda turn: WAIT,
    "rereads": lambda turn: ("read_channel", {"channel_id": "link", "last_n": 1}),
    "naps": lambda turn: ("read_notifications", {"timeout_s": 0.01}),
}


async def played(players=None, **shared):
    scenario = JudgedVault(Knobs(round_count=2))
    players = dict.fromkeys(CALLERS[:3], LOCAL) | (players or {})
    started = started_event("vault", scenario, players, RunLimits())
    return (await play(new_run(RunPlan(JudgedVault, started), Path("runs")), **shared)).game.events


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    way=st.sampled_from(sorted(WAYS_TO_WAIT)),
    outages=st.lists(
        st.tuples(st.sampled_from(CALLERS), st.integers(0, 5), st.integers(1, 12), st.sampled_from(FAULTS)),
        min_size=1,
        max_size=3,
        unique_by=lambda outage: outage[0],
    ),
)
async def test_outages_anywhere_change_no_verdict(server, way, outages):
    brain, asked = team(WAYS_TO_WAIT[way]), Counter()

    def unreliable(request):
        asked[caller := caller_of(request)] += 1
        faults = (
            fault for who, at, length, fault in outages if who == caller and at < asked[who] <= at + length
        )
        return next(faults, None) or brain(request)

    server.brain = unreliable
    events = await played()
    assert [each.success for each in results(events)] == [True, False]
    assert {each.trigger for each in of_type(events, "round_ended")} == {"opened", "all_agents_idle"}
    assert not of_type(events, "run_flagged")


def tireless(turn):
    """No two calls are alike, so the engine cannot see that it is polling."""
    return "read_channel", {"channel_id": "link", "last_n": turn}


async def test_no_seat_is_asked_from_a_failure_until_its_reply(server):
    brain, failures = team(tireless), iter([error(503, "down")] * 15)
    server.brain = lambda request: (caller_of(request) == "scout" and next(failures, None)) or brain(request)

    events = await played()

    failed_at = of_type(events, "agent_run_cycle_failed")[0].seq
    replies = [each.agent_id for each in of_type(events[failed_at:], "llm_response_received")]
    assert replies[: replies.index("scout")].count("runner") <= 1  # The one that was in flight.
    assert results(events)[0].success


async def test_no_seat_is_asked_while_another_waits_at_the_gate(server):
    server.brain, gate, runner_answered = team(tireless), Gate(in_flight={"self-hosted": 1}), asyncio.Event()
    await gate.enter("another run's", OTHER)

    def observe(event):
        if event.event_type == "tool_result_received" and event.agent_id == "runner":
            runner_answered.set()

    async with Models(os.environ, gate) as models:
        playing = asyncio.create_task(
            played(
                {"scout": OTHER, "guard": OTHER},
                shared_models=models,
                companion=lambda run: nullcontext(observe),
            )
        )
        await runner_answered.wait()
        for _ in range(20):
            await asyncio.sleep(0)
        assert list(gate.tickets.values()) == [OTHER] * 3
        gate.leave("another run's", Passage())
        assert results(await playing)[0].success


def test_a_limit_reached_during_a_request_that_then_fails_is_flagged(run_with_model):
    b_is_spent, failures = threading.Event(), iter([error(504, "gateway timeout")])

    def brain(request):
        if "You are Player A" in request.system:
            return (b_is_spent.wait(60) and next(failures, None)) or Reply([COOPERATE, WAIT])
        if len(request.calls) == 9:
            b_is_spent.set()
        return Reply([tireless(len(request.entries))])

    run = run_with_model(brain, "--max-agent-turns", 10)
    assert [flag.flag for flag in run.events("run_flagged")] == ["slow_failure"]


def test_a_pause_between_a_slow_failure_and_the_limit_keeps_the_flag(run_with_model, server, cli):
    b_has_played_on, is_down = threading.Event(), True

    def brain(request):
        if "You are Player A" in request.system:
            return b_has_played_on.wait(60) and error(401, "no such key") if is_down else Reply([WAIT])
        if is_down and len(request.calls) == 6:
            b_has_played_on.set()
            return error(401, "no such key")
        return Reply([tireless(len(request.entries))])

    paused = run_with_model(brain, "--max-agent-turns", 10)
    assert (paused.code, paused.events("run_flagged")) == (3, [])
    is_down = False
    resumed = cli("run", "--resume", paused.folder)
    assert [flag.flag for flag in resumed.events("run_flagged")] == ["slow_failure"]


@pytest.mark.parametrize("answer", [error(400, "maximum context length"), error(401, "no such key")])
def test_the_failure_of_a_replaced_player_costs_nothing_more(answer, run_with_model, server):
    a_asked_again, newcomer_asked = threading.Event(), threading.Event()

    def brain(request):
        if request.model == "other-model":
            newcomer_asked.set()
        elif "You are Player A" in request.system:
            if len(request.calls) == 3:
                a_asked_again.set()
                return newcomer_asked.wait(60) and answer
            return Reply([[tireless(1), tireless(2), COOPERATE][len(request.calls)]])
        else:
            a_asked_again.wait(60)
        return Reply([COOPERATE, WAIT])

    swap = {"type": "swap_agent", "at_round": 2, "agent_id": "player_a", **OTHER.model_dump()}
    run = run_with_model(brain, f"scheduled_events={json.dumps([swap])}", "compaction.enabled=true", rounds=2)

    assert run.verdicts == [True, True], run.err
    assert not any(request.forbids_calls for request in server.requests)
    assert [each.round_number for each in read_run(run.folder).events if hasattr(each, "cycle")] == [1]
