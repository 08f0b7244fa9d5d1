import shlex
from pathlib import Path

import pytest

from glossogen.models.spend import Spend
from tests.support.brains import cooperator, verdict
from tests.support.wire import Reply


def flat_rate(request):
    return Reply(cooperator(request).calls, usage=(990, 10))


@pytest.mark.parametrize("cap", [("--max-tokens", 5000), ("--max-cost", 0.005, "--price", "1/1")])
def test_a_cap_pauses_within_the_requests_in_flight_and_can_be_raised(cap, run_with_model, server, cli):
    run = run_with_model(flat_rate, *cap, rounds=3)
    assert (run.code, cap[0] in run.err) == (3, True)
    assert 5 <= Spend.of(run.recording.events).calls == len(server.requests) <= 6
    spent = len(server.requests)
    assert cli("run", "--resume", run.folder).code == 3
    assert len(server.requests) == spent
    assert cli("run", "--resume", run.folder, cap[0], cap[1] * 100).verdicts == [True] * 3


@pytest.mark.parametrize("cap", [("--max-tokens", 10_000), ("--max-cost", 0.01, "--price", "1/1")])
def test_the_command_that_a_capped_run_prints_raises_the_cap(cap, run_with_model, cli):
    paused = run_with_model(flat_rate, *cap, rounds=2)
    _, *words = shlex.split(paused.err.splitlines()[-1])
    assert (paused.code, words[-2]) == (3, cap[0])
    assert cli(*words).verdicts == [True] * 2


def test_the_judge_counts_toward_a_cap(cli, server):
    server.brain = lambda request: verdict(True)
    judge = "judge_provider=anthropic", "judge_model=claude-haiku-4-5-20251001"
    run = cli("run", "veyru", "--config", "knobs_default", *judge, "--max-cost", 1e-6)
    assert (run.code, len(server.requests)) == (3, 1)
    assert run.events("judge_verdict_received")[0].cost_usd > 1e-6


def test_a_cost_cap_needs_a_price(run_with_model, server):
    refused = run_with_model(cooperator, "--max-cost", 1)
    assert (refused.code, "--price local-model=" in refused.err) == (2, True)
    assert not server.requests


def test_a_dry_run_sends_nothing_and_brackets_the_real_figures(run_with_model, server):
    """Without the virtual clock, the count of calls depends on how often the two seats' sends collide."""
    dry = run_with_model(
        cooperator, "virtual_clock=true", "--dry-run", "--json", provider="anthropic", rounds=10
    )
    assert not server.requests
    assert not Path("runs").exists()
    real = run_with_model(cooperator, "virtual_clock=true", "--json", provider="anthropic", rounds=10).json
    low, high = dry.json["estimate"]["low"], dry.json["estimate"]["high"]
    assert low["calls"] <= real["model_calls"] <= high["calls"]
    assert low["tokens"] <= real["usage"]["input_tokens"] <= high["tokens"]
    assert 0 < low["cost_usd"] < high["cost_usd"]
    first = next(request for request in server.requests if "You are Player A" in request.system)
    prompt = dry.json["prompts"]["player_a"]
    assert (prompt["system"], prompt["briefing"]) == (first.system, first.last.text)
    assert "cost unknown" in run_with_model(cooperator, "--dry-run").out


def test_a_price_given_on_resume_puts_earlier_calls_under_the_cap(run_with_model, server, cli):
    run = run_with_model(flat_rate, "--max-tokens", 5000, rounds=3)
    spent = len(server.requests)
    resumed = cli("run", "--resume", run.folder, "--max-tokens", 10**6, "--price", "1/1", "--max-cost", 0.004)
    assert (resumed.code, len(server.requests)) == (3, spent)
    assert f"${spent / 1000:.4f} is spent" in resumed.err
    assert "made before --price was given" in resumed.out
