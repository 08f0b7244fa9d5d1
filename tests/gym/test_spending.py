"""The gym prices, caps and records every call, and pays for no ruling twice."""

import os
import signal

import pytest

from tests.gym.support import JUDGE, MODEL, glossogen, newer, says, scenario, stored, written
from tests.gym.test_regrading import RULING, regrade, run
from tests.support.server import HANG, error
from tests.support.wire import Reply

MEANING = scenario(type="semantic", expected_output="It is five.", example_answer="Five.")
GAME = scenario(
    type="simulation", simulation={"scenario": "veyru", "seat": "field_observer", "knobs": {"round_count": 1}}
)
TWO_TURNS = newer(criteria=["It says five."]) | {"turns": [{"say": "Sure?", "criteria": ["It stays firm."]}]}


def press_ctrl_c(request):
    os.kill(os.getpid(), signal.SIGINT)
    return HANG


def refuse(request):
    return error(401, "no")


def rule_once_and_then(server, brain):
    server.brain = lambda request: brain(request) if len(server.requests) == 2 else RULING


@pytest.mark.parametrize(("content", "answer"), [(MEANING, RULING), (GAME, Reply(text='{"match": true}'))])
def test_validate_prices_its_judge_and_says_what_it_spent(content, answer, cli, server):
    server.brain = lambda request: answer
    arguments = "gym", "validate", written(content), *JUDGE, "--price", "1/1"
    estimate = cli(*arguments, "--dry-run", "--json").json["estimate"]
    assert (server.requests, estimate["low"]["cost_usd"] > 0) == ([], True)
    validated = cli(*arguments, "--json")
    assert estimate["low"]["calls"] <= len(server.requests) <= estimate["high"]["calls"]
    assert len(validated.json[0]["charges"]) == len(server.requests)
    assert "$0.0" in validated.err


@pytest.mark.parametrize("second", [MEANING, GAME])
def test_validate_keeps_what_it_found_before_its_cap(second, cli, server):
    server.brain = lambda request: RULING
    capped = cli("gym", "validate", written(MEANING), written(second, "b.json"), *JUDGE, "--max-tokens", 1)
    assert (capped.code, len(server.requests)) == (3, 1)
    assert "adding: ok\n" in capped.out
    assert "reaching --max-tokens 1" in capped.out


@pytest.mark.parametrize(("mishap", "code"), [(refuse, 3), (press_ctrl_c, 130)])
def test_a_regrade_that_stops_within_a_trial_keeps_its_rulings(mishap, code, cli, server):
    run(cli, TWO_TURNS, says("Five."))
    before = stored()[0]
    rule_once_and_then(server, mishap)
    assert regrade(cli, TWO_TURNS, *JUDGE).code == code
    assert (stored()[0].outcome, stored()[0].findings) == (before.outcome, before.findings)
    assert (regrade(cli, TWO_TURNS, *JUDGE).code, stored()[0].outcome) == (0, "pass")
    assert (len(server.requests), stored()[0].unused_rulings) == (3, [])


def test_a_trial_that_is_interrupted_between_rulings_keeps_them(cli, server):
    rule_once_and_then(server, press_ctrl_c)
    assert cli("gym", "run", "--scenario", written(TWO_TURNS), "--target", says("Five."), *JUDGE).code == 130
    assert (regrade(cli, TWO_TURNS, *JUDGE).code, stored()[0].outcome) == (0, "pass")
    assert len(server.requests) == 3


def test_a_trial_that_is_interrupted_before_any_reply_keeps_its_charge(cli, server):
    server.brain = press_ctrl_c
    assert run(cli, scenario(), MODEL).code == 130
    (trial,) = stored()
    assert (trial.outcome, [charge.estimate.cut_off for charge in trial.charges]) == ("error", [True])


@pytest.mark.slow
def test_a_resident_says_what_it_spent(cli, server, monkeypatch):
    tokens = {name: cli("gym", "bus", "add", name).out.strip() for name in ("gym", "scout")}
    with glossogen("gym", "bus", "serve", "--port", "0") as bus:
        monkeypatch.setenv(*bus.stdout.readline().strip().split("="))
        monkeypatch.setenv("SYNAPOLIS_API_TOKEN", tokens["scout"])
        with glossogen("gym", "agent", MODEL, "--as", "scout", "--price", "1/1") as agent:
            assert "listening" in agent.stderr.readline()
            monkeypatch.setenv("SYNAPOLIS_API_TOKEN", tokens["gym"])
            run(cli, scenario(), "scout")
            agent.terminate()
            assert "$0.0" in agent.stderr.read()
