import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import pytest

from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.models.event import AgentRunCycleFailed, LlmResponseReceived
from glossogen.server.stored import STOP_REQUEST
from tests.server.support import API, final_status, stream_of
from tests.support.brains import brisk_cooperator
from tests.support.server import HANG

LOCAL = {"scenario": "prisoners_dilemma", "provider": "self-hosted", "model": "local-model"}
HOSTED = LOCAL | {"provider": "anthropic", "model": "claude-sonnet-4-6"}


def test_a_bad_request_says_why_and_starts_nothing(server, web):
    Path("mine.json").write_text('{"extends": "knobs_default"}')
    for request, words in (
        ({"scenario": "veyro"}, "Did you mean 'veyru'"),
        ({"scenario": "veyru", "preset": "mine.json"}, "unknown preset"),
        ({"scenario": "veyru", "knobs": {"extends": "mine.json"}}, "unknown knob 'extends'"),
        ({"scenario": "veyru", "knobs": {"round_count": 0}}, "round_count is 0"),
        (
            {"scenario": "textcraft_shared_workspace", "knobs": {"task_manifest": "mine.json"}},
            "reads no file",
        ),
        ({"scenario": "veyru", "provider": "external"}, "needs a terminal"),
        (HOSTED | {"max_cost": 11}, "ceiling of 10"),
        (HOSTED | {"prices": ["0/0"]}, "has a known price"),
        (LOCAL | {"max_tokens": 10**9}, "ceiling of 2,000,000"),
        (LOCAL | {"scenario": "veyru"}, "needs a price"),
    ):
        refused = web.post(f"{API}/runs", json=request)
        assert refused.status_code == 400, request
        assert words in refused.json()["detail"]
        assert "command line" not in refused.text
    for body in (b"{", b"[]"):
        refused = web.post(f"{API}/runs", content=body, headers={"Content-Type": "application/json"})
        assert "must be one JSON object" in refused.json()["detail"]
    assert not Path("runs").exists()
    assert server.requests == []


def test_an_estimate_calls_no_model(server, web):
    estimate = web.post(f"{API}/runs/estimate", json=HOSTED).json()
    assert 0 < estimate["low"]["cost_usd"] < estimate["high"]["cost_usd"]
    assert (server.requests, Path("runs").exists()) == ([], False)


def test_a_run_that_asks_for_no_cap_pauses_at_the_servers(server, serve):
    server.brain, web = brisk_cooperator, serve(max_cost=0.01)
    started = web.post(f"{API}/runs", json=LOCAL | {"prices": ["3/15"], "labels": ["--debug"]}).json()
    assert (started["max_cost"], started["max_tokens"]) == (0.01, 2_000_000)
    *events, end = stream_of(web, started["run_id"])
    run = web.get(f"{API}/runs/{started['run_id']}").json()
    assert (events, end) == (run["events"], {"status": "paused"})
    assert "reaching --max-cost 0.01" in run["paused_because"]
    assert run["labels"] == ["--debug"]


def test_a_live_run_cannot_be_deleted_but_can_be_stopped_and_then_resumed(server, web, cli, monkeypatch):
    both_asked, stop_taken = threading.Barrier(3, timeout=120), threading.Event()

    def a_answers_late_and_b_never(request):
        both_asked.wait()
        return (
            stop_taken.wait(120) and brisk_cooperator(request)
            if "You are Player A" in request.system
            else HANG
        )

    server.brain = a_answers_late_and_b_never
    run_id = web.post(f"{API}/runs", json=LOCAL | {"knobs": {"round_count": 1}}).json()["run_id"]
    run, folder = f"{API}/runs/{run_id}", Path("runs", run_id)
    both_asked.wait()
    assert web.get(f"{API}/runs").json()["runs"][0]["status"] == "in_progress"
    assert web.delete(run).status_code == 409
    with monkeypatch.context() as patched:
        patched.setattr("glossogen.server.stored._SECONDS_TO_STOP", 0)
        assert "Stop it again" in web.post(f"{run}/stop").json()["detail"]
    while (folder / STOP_REQUEST).exists():
        web.get(run)
    stop_taken.set()
    while not any(event.event_type == "message_sent" for event in read_run(folder).events):
        assert web.get(run).json()["status"] == "in_progress"
    assert web.post(f"{run}/stop").status_code == 204
    (reply,), (abandoned,) = (
        read_run(folder).of_type(kind) for kind in (LlmResponseReceived, AgentRunCycleFailed)
    )
    assert (reply.agent_id, abandoned.agent_id, abandoned.estimate.cut_off) == ("player_a", "player_b", True)
    assert len(server.requests) == 2
    assert web.get(run).json()["status"] == "paused"
    assert "not running" in web.post(f"{run}/stop").json()["detail"]
    server.brain = brisk_cooperator
    assert cli("run", "--resume", Path("runs", run_id)).code == 0
    assert read_run(Path("runs", run_id)).settings.limits.max_tokens == 2_000_000


def test_a_run_of_the_command_line_is_not_ours_to_stop(runs, web):
    with LogWriter(Path("runs", runs.clean, "veyru.jsonl")):
        assert "Ctrl-C" in web.post(f"{API}/runs/{runs.clean}/stop").json()["detail"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to signal.")
@pytest.mark.slow
def test_a_run_outlives_the_server_that_started_it(server, web):
    server_is_gone = threading.Event()
    server.brain = lambda request: server_is_gone.wait(120) and brisk_cooperator(request)
    command = [sys.executable, "-m", "glossogen", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as first:
        try:
            url = f"{first.stdout.readline().strip()}{API}/runs"
            started = httpx2.post(
                url, json=LOCAL | {"knobs": {"round_count": 2}}, timeout=120, trust_env=False
            )
        finally:
            os.killpg(first.pid, signal.SIGINT)  # As Ctrl-C does.
    server_is_gone.set()
    assert final_status(web, started.json()["run_id"]) == "scenario_complete"
