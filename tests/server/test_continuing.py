"""Resuming, forking and editing through the server, and its one cap over everything."""

import asyncio
import shlex
from html import unescape
from pathlib import Path

import pytest

from glossogen.gym.trial import total_cost
from glossogen.journal.reader import read_run
from glossogen.models.spend import Spend
from glossogen.server.caps import SpendingRequest
from glossogen.server.measuring import run_gym
from glossogen.server.site import Site
from glossogen.server.total_cap import TotalCap
from tests.server.support import API, final_status
from tests.support.brains import brisk_cooperator, is_judge
from tests.support.wire import Reply

LOCAL = {"scenario": "prisoners_dilemma", "provider": "self-hosted", "model": "local-model"}
PRICED = LOCAL | {"prices": ["3/15"]}


def test_what_cannot_go_on_is_refused_and_starts_nothing(runs, web):
    before = sorted(Path("runs").glob("*/*"))
    for route, request, words in (
        ("resume", {}, "is complete"),
        ("resume", {"round_count": 4, "max_cost": 11}, "ceiling of 10"),
        ("fork", {"round_start": 9}, "must be from 2 to 4"),
        ("fork", {"round_start": 2, "knobs": {"sed": 1}}, "Did you mean 'seed'"),
        (
            "fork",
            {"round_start": 2, "newcomer": {"agent_id": "nobody", "provider": "person"}},
            "unknown seat",
        ),
        ("edit-message", {"message_id": "link-999", "text": ""}, "unknown message"),
    ):
        assert words in web.post(f"{API}/runs/{runs.clean}/{route}", json=request).json()["detail"]
    assert sorted(Path("runs").glob("*/*")) == before


def test_the_command_on_a_capped_runs_page_resumes_it(server, web, cli):
    server.brain = brisk_cooperator
    model = "--provider", "self-hosted", "--model", "local-model", "--price", "3/15", "--max-cost", 0.01
    paused = cli("run", "prisoners_dilemma", "--config", "knobs_default", *model)
    run_id = f"prisoners_dilemma/{paused.folder.name}"
    assert "Raise it" in web.post(f"{API}/runs/{run_id}/resume", json={}).json()["detail"]
    command = unescape(web.get(f"/runs/{run_id}").text.split("<code>glossogen ")[1].split("</code>")[0])
    requests = len(server.requests)
    cli(*shlex.split(command))
    assert len(server.requests) > requests


@pytest.mark.slow
def test_one_cap_holds_over_runs_resumes_evaluations_and_trials(runs, server, serve, tmp_path):
    server.brain = lambda request: Reply(text="{}") if is_judge(request) else brisk_cooperator(request)
    web = serve(total_cap=TotalCap(0.08, tmp_path / "ledger"))
    assert "needs a price" in web.post(f"{API}/runs", json=LOCAL).json()["detail"]
    judge = {"metrics": ["neologism"], "provider": "self-hosted", "model": "local-model", "prices": ["1/1"]}
    web.post(f"{API}/runs/{runs.clean}/evaluate", json=judge)
    by_the_judge = web.get("/api/server-config").json()["total_spent"]
    assert by_the_judge > 0

    asked = PRICED | {"knobs": {"round_count": 50}}
    first = web.post(f"{API}/runs", json=asked | {"max_cost": 0.02}).json()["run_id"]
    assert final_status(web, first) == "paused"
    second = web.post(f"{API}/runs", json=asked).json()["run_id"]
    assert final_status(web, second) == "paused"
    assert "this server's cap of $0.08" in web.get(f"{API}/runs/{second}").json()["paused_because"]
    logs = [read_run(Path("runs", each)) for each in (first, second)]
    spent = by_the_judge + sum(Spend.of(each.events).cost for each in logs)
    dearest = max(getattr(event, "cost_usd", None) or 0 for each in logs for event in each.events)
    assert web.get("/api/server-config").json()["total_spent"] == pytest.approx(spent)
    assert 0.08 <= spent <= 0.08 + 2 * dearest

    requests = len(server.requests)
    for route, request in (
        ("/runs", PRICED),
        (f"/runs/{first}/resume", {"max_cost": 5}),
        (f"/runs/{first}/edit-message", {"message_id": "link-1", "text": "x"}),
        (f"/runs/{runs.noisy}/evaluate", judge),
    ):
        assert "this server's cap" in web.post(API + route, json=request).json()["detail"]
    assert len(server.requests) == requests
    assert (
        web.post(f"{API}/runs/{runs.clean}/evaluate", json={"metrics": ["round_success"]}).status_code == 200
    )


def test_gym_trials_stop_at_the_servers_cap(server, tmp_path):
    total = TotalCap(0.0001, tmp_path / "ledger")
    site = Site(tmp_path / "runs", tmp_path / "results", False, 10.0, 2_000_000, total)
    spending = SpendingRequest(prices=["3/15"])
    done = asyncio.run(
        run_gym(site, "stock-ledger", "model:self-hosted/local-model", 20, None, spending, dry_run=False)
    )
    assert "this server's cap" in done["stopped_because"]
    assert 0 < len(server.requests) < 20
    assert total.spent == pytest.approx(total_cost(done["trials"]))


def test_each_way_of_going_on_can_be_priced_first(web, server, run_with_model):
    source = run_with_model(brisk_cooperator, "--price", "3/15", rounds=2)
    run_id, before = source.recording.started.run_id, (source.log.read_bytes(), len(server.requests))
    for route, request in (
        ("resume", {"round_count": 3}),
        ("fork", {"round_start": 2}),
        ("edit-message", {"message_id": "link-1", "text": "No."}),
    ):
        estimate = web.post(f"{API}/runs/{run_id}/{route}/estimate", json=request).json()
        assert 0 < estimate["low"]["cost_usd"] < estimate["high"]["cost_usd"]
    assert (source.log.read_bytes(), len(server.requests)) == before
    assert [each.name for each in source.folder.parent.iterdir()] == [source.folder.name]
