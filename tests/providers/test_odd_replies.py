"""When a reply is odd, the agent is told and the run goes on. The server checks every later request."""

import pytest

from tests.support.brains import after, say
from tests.support.wire import Reply

every_format = pytest.mark.parametrize("provider", ["anthropic", "openai", "google-gla", "self-hosted"])
formats_with_text_arguments = pytest.mark.parametrize("provider", ["openai", "self-hosted"])


@pytest.fixture
def play(run_with_model, provider):
    def with_replies(*replies, arguments=()):
        run = run_with_model(after(replies), *arguments, provider=provider)
        assert (run.code, run.verdicts) == (0, [True]), run.err
        assert not run.events("agent_run_cycle_failed")
        return run

    return with_replies


def refusals(run):
    return [result.result for result in run.events("tool_result_received") if result.is_error]


def texts_of_a(run):
    return [
        each.message.text for each in run.events("message_sent") if each.message.sender_agent_id == "player_a"
    ]


@formats_with_text_arguments
@pytest.mark.parametrize("raw", ["{", "[1]", '{"text": NaN}', '{"n": 1' + "0" * 30 + "}", '{"a":' * 2000])
def test_unreadable_arguments(play, raw):
    run = play(Reply([("send_message", raw)]))
    assert refusals(run) == ["The arguments could not be read as one JSON object, so the call did not run."]
    assert raw in [
        call.raw_arguments for reply in run.events("llm_response_received") for call in reply.tool_calls
    ]


@every_format
def test_absent_arguments_are_an_empty_object(play):
    run = play(Reply([("list_channels", ""), ("list_channels", None)]))
    assert not refusals(run)
    assert sum('"channels"' in result.result for result in run.events("tool_result_received")) == 2


@every_format
def test_wrong_calls_are_told_what_is_allowed(play):
    wrong = Reply([("open door!", {}), ("submit_decision", {"decision": 7})])
    unknown, mistyped, *again = refusals(play(wrong, wrong))
    assert "send_message" in unknown
    assert "'cooperate' or 'defect'" in mistyped
    assert again == [unknown, mistyped]


@every_format
def test_repeated_and_missing_ids(play):
    calls = [
        (*say(text, force=True), call_id)
        for text, call_id in (("1", "x"), ("2", "x"), ("3", None), ("4", "a b"))
    ]
    assert texts_of_a(play(Reply(calls), Reply([(*say("5", force=True), "x")]))) == list("12345")


@every_format
@pytest.mark.parametrize("text", ["", " \n", None])
def test_an_empty_reply(play, text):
    assert [each.reason for each in play(Reply(text=text)).events("agent_prompted")].count("reminder") == 1


@every_format
def test_blank_text_beside_a_call(play):
    assert not refusals(play(Reply([("list_channels", {})], text="\n")))


@pytest.mark.parametrize("provider", ["google-gla"])
def test_a_call_that_gemini_could_not_parse(play):
    assert "reminder" in [each.reason for each in play(Reply(finish="malformed")).events("agent_prompted")]


@every_format
@pytest.mark.parametrize("text", ['{"name":"send_message","arguments":{"text":"psst"}}', "<tool_call>psst"])
def test_a_call_written_as_text(play, text):
    run = play(Reply(text=text))
    assert "psst" not in texts_of_a(run)
    assert any("written as text" in each.text for each in run.events("agent_prompted"))
    assert "not run: 1. Check the server's tool parser" in run.out


@every_format
def test_half_a_surrogate_pair(play):
    run = play(Reply([say("a\udc00b \U0001f600 \\udc00", force=True)], text="\ud800", thinking="\udc00"))
    assert texts_of_a(run) == ["a\ufffdb \U0001f600 \\udc00"]


@every_format
def test_a_huge_message(play, server):
    run = play(Reply([say("x" * 1_000_000)]))
    assert "at most 32,000 characters" in refusals(run)[0]
    assert max(len(request.text) for request in server.requests) < 20_000


@every_format
def test_a_call_cut_off_by_the_length_limit(play):
    run = play(Reply([say("whole", force=True), say("hal", force=True)], finish="length"))
    assert texts_of_a(run) == ["whole"]
    assert "agent_max_tokens" in run.out


@every_format
def test_a_wait_listed_first_runs_last_and_results_keep_the_order_of_calls(play, server):
    def early_wait(request):
        return len(request.calls) == 2 and request.calls[0].name == "read_notifications"

    play(Reply([("read_notifications", {"timeout_s": 0}), ("list_channels", {})]))
    request = next(filter(early_wait, server.requests))
    assert [entry.id for entry in request.entries if entry.kind == "result"] == [
        call.id for call in request.calls
    ]


@every_format
def test_an_agent_that_never_waits(provider, run_with_model, server):
    run = run_with_model(
        lambda request: Reply([say("more", force=True)]), "--max-agent-turns", 4, provider=provider
    )
    assert [each.trigger for each in run.events("round_ended")] == ["max_agent_turns"]
    assert len(server.requests) == 8
    assert "--max-agent-turns" in run.out
