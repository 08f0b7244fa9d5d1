"""When a server fails, the run retries or pauses. It is never the agents' loss."""

import pytest

from tests.support.brains import after, cooperator
from tests.support.server import CUT_SHORT, HANG, KEY, RESET, Http, error
from tests.support.wire import Reply

pytestmark = pytest.mark.parametrize("provider", ["anthropic", "openai", "google-gla", "self-hosted"])

TOO_LONG = {
    "anthropic": "prompt is too long: 210000 tokens > 200000 maximum",
    "openai": "Your input exceeds the context window of this model.",
    "google-gla": "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    "self-hosted": "This model's maximum context length is 4096 tokens.",
}


def mid_conversation(request):
    return "You are Player A" in request.system and len(request.entries) > 1


def assert_paused(run, *words):
    assert run.code == 3, run.err
    assert run.verdicts == []
    assert run.recording.status == "paused"
    for word in (*words, f"glossogen run --resume {run.folder}"):
        assert word in run.err


def test_passing_faults_are_retried_with_history_intact(provider, run_with_model, server, backoffs):
    faults = [
        error(429, "slow down", Retry_After=12),
        *(error(status, "oops") for status in (500, 502, 503, 529)),
        RESET,
        CUT_SHORT,
        Http(200, "<html>Gateway</html>"),
        Http(200, '{"id": "cut'),
        Http(200, {"unexpected": True}),
    ]
    run = run_with_model(after(faults, when=mid_conversation), provider=provider)
    assert (run.code, run.verdicts) == (0, [True]), run.err
    assert len(run.events("agent_run_cycle_failed")) == run.err.count("retrying in") == len(faults)
    attempts = [request.body for request in server.requests if mid_conversation(request)][: len(faults) + 1]
    assert all(attempt == attempts[0] for attempt in attempts)
    assert backoffs[0] == 12
    assert backoffs[1] < backoffs[4] <= 30
    assert len(set(backoffs[5:])) > 1
    assert sum(backoffs) > 120 > run.events("round_ended")[0].elapsed_seconds


def test_a_request_that_hangs_is_retried(provider, run_with_model):
    run = run_with_model(after([HANG]), "--request-timeout", 0.3, provider=provider)
    assert run.verdicts == [True]
    assert "--request-timeout" in run.events("agent_run_cycle_failed")[0].message


def test_patience_runs_out_and_resuming_goes_on(provider, run_with_model, server, cli, backoffs):
    def down_for_a(request):
        return error(503, "overloaded") if mid_conversation(request) else cooperator(request)

    run = run_with_model(down_for_a, "--patience", 60, provider=provider)
    assert_paused(run, "--patience", "overloaded")
    assert sum(backoffs) <= 60
    server.brain = cooperator
    assert cli("run", "--resume", run.folder).verdicts == [True]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "_API_KEY"),
        (error(403, "forbidden"), "_API_KEY"),
        (error(404, "not found"), "has no model"),
        (error(429, "insufficient_quota"), "used up"),
        (error(400, "unsupported parameter"), "unsupported parameter"),
    ],
)
def test_lasting_faults_stop_at_once(provider, answer, named, run_with_model, server):
    run = run_with_model(lambda request: answer, provider=provider, rounds=10)
    assert_paused(run, named)
    assert len(server.requests) <= 2
    assert KEY not in run.log.read_text() + run.err


def test_a_context_overflow_pauses_until_compaction_is_turned_on(provider, run_with_model, server, cli):
    def small_window(request):
        return error(400, TOO_LONG[provider]) if len(request.entries) > 12 else cooperator(request)

    run = run_with_model(small_window, provider=provider, rounds=5)
    assert run.code == 3
    assert "compaction.enabled=true" in run.err
    assert "agent_max_tokens" in run.err
    assert not run.events("context_compacted")
    resumed = cli("run", "--resume", run.folder, "compaction.enabled=true")
    assert resumed.verdicts == [True] * 5, resumed.err
    assert resumed.events("context_compacted")


@pytest.mark.slow
def test_a_server_that_cuts_prompts_is_flagged_once(provider, run_with_model):
    def cutting(request):
        return Reply(cooperator(request).calls, usage=(min(len(request.text) // 4, 600), 20))

    run = run_with_model(cutting, provider=provider, rounds=6)
    assert [flag.flag for flag in run.events("run_flagged")] == ["prompt_truncated"]
    assert run.err.count("seems to cut prompts") == run.out.count("seems to cut prompts") == 1
    assert not run_with_model(cooperator, provider=provider, rounds=6).events("run_flagged")


def test_a_content_filter_is_retried_billed_and_flagged(provider, run_with_model, server):
    run = run_with_model(after([Reply(finish="filter")] * 2), "--json", provider=provider)
    assert run.verdicts == [True]
    assert [each.error_type for each in run.events("agent_run_cycle_failed")] == ["ContentFilterError"] * 2
    assert [(flag.flag, flag.round_number) for flag in run.events("run_flagged")] == [("content_filter", 1)]
    assert run.json["usage"]["output_tokens"] == 20 * len(server.requests)
    assert_paused(run_with_model(after([Reply(finish="filter")] * 3), provider=provider), "content filter")


def test_missing_usage_is_unknown_and_still_counts_toward_a_cap(provider, run_with_model):
    def unmetered(request):
        return Reply(cooperator(request).calls, usage=None)

    run = run_with_model(unmetered, "--json", provider=provider)
    assert (run.verdicts, run.json["cost_usd"]) == ([True], None), run.err
    assert all(reply.usage is None for reply in run.events("llm_response_received"))
    assert_paused(run_with_model(unmetered, "--max-tokens", 100, provider=provider), "--max-tokens")
