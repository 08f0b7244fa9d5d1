"""At a terminal, one Ctrl-C collects the replies in flight and two do not, whatever calls the models."""

import asyncio
import gc
import json
import os
import signal
import threading
from pathlib import Path

import pytest

import glossogen
from glossogen.cli.shared import ctrl_c
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentRunCycleFailed, LlmResponseReceived, RunPaused
from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef
from glossogen.providers.gate import Gate
from glossogen.support import interrupts
from tests.experiments.conftest import GAME
from tests.experiments.test_cluster import cluster  # noqa: F401
from tests.gym import support as gym
from tests.gym.test_regrading import RULING, regrade
from tests.gym.test_spending import TWO_TURNS
from tests.support.brains import cooperator
from tests.support.server import HANG
from tests.support.wire import Reply
from tests.test_caps import JUDGE, answers_anything, probing, rejudging

SEATS_IN_PLAY = 4


@pytest.fixture
def press_ctrl_c(server, monkeypatch):
    """Once `in_flight` requests have arrived, Ctrl-C is pressed. Only then are they answered, if at all."""

    def arrange(presses, in_flight, brain=cooperator):
        was_heard, stop = threading.Event(), ctrl_c.on_first_ctrl_c

        def noticing(action):
            return stop(lambda: (action(), was_heard.set()))

        def press():
            os.kill(os.getpid(), signal.SIGINT)
            assert was_heard.wait(60)
            if presses == 2:
                os.kill(os.getpid(), signal.SIGINT)

        arrived = threading.Barrier(in_flight, press, timeout=60)

        def holding(request):
            arrived.wait()
            return HANG if presses == 2 else brain(request)

        monkeypatch.setattr(ctrl_c, "on_first_ctrl_c", noticing)
        monkeypatch.setattr(interrupts, "stopping_notice", was_heard.set)  # The Python API's way to stop.
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        server.brain = holding
        server.requests.clear()

    return arrange


def runs_in(folder):
    return [read_run(log.parent) for log in Path(folder).glob("prisoners_dilemma/*/prisoners_dilemma.jsonl")]


@pytest.mark.parametrize("presses", [1, 2])
@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_sweep(presses, processes, cli, server, press_ctrl_c):
    settings = {"provider": "self-hosted", "model": "local-model", "seeds": [1, 2, 3], "concurrency": 2}
    Path("sweep.json").write_text(json.dumps(GAME | settings | {"processes": processes}))
    press_ctrl_c(presses, SEATS_IN_PLAY)
    stopped = cli("sweep", "sweep.json")
    assert (stopped.code, "run the sweep again" in stopped.err) == (130, True)
    assert [run.status for run in runs_in("runs")] == ["paused"] * 2
    kept = LlmResponseReceived if presses == 1 else AgentRunCycleFailed
    assert sum(len(run.of_type(kept)) for run in runs_in("runs")) == len(server.requests) == SEATS_IN_PLAY

    server.brain = cooperator
    assert cli("sweep", "sweep.json", "--plot", "figure.svg").code == 0
    replies = sum(len(run.of_type(LlmResponseReceived)) for run in runs_in("runs"))
    assert len(server.requests) - replies == (0 if presses == 1 else SEATS_IN_PLAY)


@pytest.mark.slow
def test_a_sweep_on_a_cluster(cli, server, cluster, press_ctrl_c):  # noqa: F811
    settings = {"provider": "self-hosted", "model": "local-model", "seeds": [1, 2, 3], "concurrency": 2}
    Path("sweep.json").write_text(json.dumps(GAME | settings))
    press_ctrl_c(1, SEATS_IN_PLAY)
    assert cli("sweep", "sweep.json", "--scheduler", cluster[0].scheduler_address).code == 130
    assert [run.status for run in runs_in("runs")] == ["paused"] * 2
    assert sum(len(run.of_type(LlmResponseReceived)) for run in runs_in("runs")) == len(server.requests)


@pytest.mark.parametrize("presses", [1, 2])
def test_an_edited_message(presses, cli, server, run_with_model, press_ctrl_c):
    source = run_with_model(cooperator)
    press_ctrl_c(presses, in_flight=2)
    edit = "--message-id", "link-1", "--text", "No."
    stopped = cli("edit-message", source.folder, *edit, "--runs-dir", "forks")
    assert (stopped.code, "glossogen run --resume" in stopped.err) == (130, True)
    (fork,) = runs_in("forks")
    assert fork.of_type(RunPaused)[0].cause == "interrupted"
    spend = Spend.of_run(fork)
    assert (spend.calls, spend.calls_cut_off) == (len(server.requests), 0 if presses == 1 else 2)


def one_run():
    glossogen.run("prisoners_dilemma", provider="self-hosted", model="local-model")


def one_sweep():
    glossogen.sweep(GAME | {"provider": "self-hosted", "model": "local-model", "seeds": [1]})


@pytest.mark.parametrize("presses", [1, 2])
@pytest.mark.parametrize("playing", [one_run, one_sweep])
def test_the_python_api(playing, presses, server, press_ctrl_c, caplog):
    press_ctrl_c(presses, in_flight=2)
    with pytest.raises(KeyboardInterrupt):
        playing()
    (run,) = runs_in("runs")
    spend = Spend.of_run(run)
    assert (run.status, len(server.requests)) == ("paused", 2)
    assert (spend.calls, spend.calls_cut_off) == (2, 0 if presses == 1 else 2)
    gc.collect()
    assert [record for record in caplog.records if record.name == "asyncio"] == []


def test_one_interrupt_is_enough_when_no_person_is_there(server):
    def interrupting(request):
        if len(server.requests) == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return HANG

    server.brain = interrupting
    with pytest.raises(KeyboardInterrupt):
        one_run()
    assert [run.status for run in runs_in("runs")] == ["paused"]


@pytest.mark.parametrize(("presses", "outcome"), [(1, "pass"), (2, "error")])
def test_a_gym_batch(presses, outcome, cli, server, press_ctrl_c):
    press_ctrl_c(presses, in_flight=1, brain=lambda request: Reply(text=gym.RIGHT))
    stopped = cli("gym", "run", "--scenario", gym.written(), "--target", gym.MODEL, "--trials", 3)
    assert (stopped.code, "1 of 3 trials are kept" in stopped.err) == (130, True)
    assert ([trial.outcome for trial in gym.stored()], len(server.requests)) == ([outcome], 1)


def test_a_search_for_sizes(cli, server, press_ctrl_c):
    press_ctrl_c(1, in_flight=1, brain=lambda request: Reply(text="No idea."))
    stopped = cli("gym", "calibrate", "--search", "--target", gym.MODEL)
    assert (stopped.code, len(server.requests)) == (130, 1)
    assert [trial.outcome for trial in gym.stored()] == ["fail"]


@pytest.mark.parametrize("presses", [1, 2])
def test_a_regrade(presses, cli, server, press_ctrl_c):
    cli("gym", "run", "--scenario", gym.written(TWO_TURNS), "--target", gym.says("Five."))
    press_ctrl_c(presses, in_flight=1, brain=lambda request: RULING)
    assert (regrade(cli, TWO_TURNS, *gym.JUDGE).code, len(server.requests)) == (130, 1)

    server.brain = lambda request: RULING
    assert (regrade(cli, TWO_TURNS, *gym.JUDGE).code, gym.stored()[0].outcome) == (0, "pass")
    assert len(server.requests) == 2 + (presses == 2)


def scanning(cli):
    cli("run", "veyru", "--config", "knobs_default", "round_count=4")
    return "scan", "--question", "Is it terse?", "--unit", "round", *JUDGE, "--concurrency", 1


@pytest.mark.parametrize("presses", [1, 2])
@pytest.mark.parametrize("command", [probing, rejudging, scanning])
def test_questions_about_a_run(command, presses, cli, server, press_ctrl_c):
    def answering(request):
        labels = [{"id": f"round-{number}", "answer": False} for number in range(1, 5)]
        return Reply(text=json.dumps({"explanation": "", "match": True, "labels": labels}))

    server.brain = answers_anything
    words = command(cli)
    calls = cli(*words, "--dry-run", "--json").json["estimate"]["low"]["calls"]
    press_ctrl_c(presses, in_flight=1, brain=answering)
    assert (cli(*words).code, len(server.requests)) == (130, 1)

    server.brain = answering
    assert cli(*words).code == 0
    assert len(server.requests) == calls + (presses == 2)


def test_runs_that_a_new_judge_did_not_reach_keep_their_cost(cli, server, press_ctrl_c):
    runs = [cli("run", "veyru", "--config", "knobs_default", "round_count=1").folder for _ in range(3)]
    for folder in runs:
        cli("evaluate", folder, "--metrics", "round_success")
        report = json.loads((folder / "veyru_report.json").read_text())
        report["evaluation_cost"] |= {"model": "earlier", "estimated_cost_usd": 1.0}
        (folder / "veyru_report.json").write_text(json.dumps(report))
    press_ctrl_c(1, in_flight=1, brain=lambda request: Reply(text='{"labels": []}'))
    stopped = cli("evaluate", *runs, "--metrics", "neologism", *JUDGE, "--concurrency", 1)
    assert (stopped.code, len(server.requests)) == (130, 1)
    costs = [json.loads((folder / "veyru_report.json").read_text())["evaluation_cost"] for folder in runs]
    assert sorted(each["model"] for each in costs) == ["earlier", "earlier", "local-model"]


def test_a_gate_with_nothing_in_flight_is_drained_at_once_and_lets_nothing_through():
    async def drain():
        gate = Gate()
        assert gate.drain().done()
        entering = asyncio.create_task(gate.enter("late", ModelRef(provider="self-hosted", model="m")))
        await asyncio.sleep(0)
        assert not entering.done()

    asyncio.run(drain())
