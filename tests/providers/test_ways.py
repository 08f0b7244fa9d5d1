"""Each provider's own ways, against the client alone."""

# ruff: noqa: E501  A row of a table reads best on one line.

import json
import os

import pytest

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.model_settings import ModelSettings
from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.values import ModelRef, Price, RunLimits, ToolCall, ToolSpec, Usage
from glossogen.providers.endpoints import find_endpoint
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Models, Watcher
from glossogen.providers.prices import missing_prices
from glossogen.providers.setting_checks import setting_problems
from tests.support.house_rules import STALE_THINKING
from tests.support.server import EVERY_PROVIDER, KEY, Http, error
from tests.support.wire import Reply

LOOK = ToolSpec(name="look", description="Look.", parameters={"type": "object", "properties": {}})
GO = ChatTurn("user", "Go.")


def ref_of(name):
    provider, _, model = name.partition(":")
    return ModelRef(provider=provider, model=model or EVERY_PROVIDER[provider])


class Failures(Watcher, list):
    def on_failure(self, attempt):
        self.append(attempt)


async def ask(name, turns=(GO,), watcher=None, limits=None, temperature=None, **settings):
    prompt = Prompt("Play.", turns, 9000, [LOOK], temperature=temperature, settings=ModelSettings(**settings))
    async with Models(os.environ) as models:
        watcher = Watcher() if watcher is None else watcher
        return await models.get(ref_of(name)).call(
            prompt, lambda reply: reply, limits or RunLimits(), watcher
        )


def claude(stop_reason, **more):
    body = {"id": "m", "type": "message", "role": "assistant", "model": "claude-opus-5-5-1201", "content": []}
    usage = {"input_tokens": 50, "output_tokens": 9, "output_tokens_details": {"thinking_tokens": 7}}
    return Http(200, body | {"stop_reason": stop_reason, "usage": usage} | more)


def gemini(finish, **candidate):
    usage = {"promptTokenCount": 50, "candidatesTokenCount": 2, "thoughtsTokenCount": 7}
    body = {"candidates": [{"finishReason": finish, **candidate}], "modelVersion": "gemini-001"}
    return Http(200, body | {"usageMetadata": usage})


def responses(**more):
    return Http(
        200, {"id": "r", "object": "response", "created_at": 1, "model": "gpt-1201", "output": []} | more
    )


def chat(**usage):
    choice = {"message": {"role": "assistant", "content": "Hi."}, "finish_reason": "stop"}
    body = {"model": "served-1201", "system_fingerprint": "fp_1", "choices": [choice]}
    return Http(200, body | {"usage": {"prompt_tokens": 50, "completion_tokens": 9} | usage})


def failed(code):
    return responses(status="failed", error={"code": code, "message": "No."})


def test_every_provider_has_a_loopback_server():
    assert EVERY_PROVIDER.keys() == PROVIDERS.keys()


@pytest.mark.parametrize(
    ("provider", "answer", "fault", "tries", "billed", "said"),
    [
        ("anthropic", claude("refusal", stop_details={"type": "refusal", "category": "bio", "explanation": "Risky."}), Fault.CONTENT_FILTER, 1, True, "bio: Risky."),
        ("anthropic", claude("model_context_window_exceeded"), Fault.CONTEXT_LENGTH, 1, True, "too long"),
        ("openai", error(429, "Request too large for gpt in org on tokens per min (TPM): Limit 30000, Requested 41000"), Fault.CONTEXT_LENGTH, 1, False, "Limit 30000"),
        ("openai", failed("invalid_prompt"), Fault.CONTENT_FILTER, 3, False, "content filter"),
        ("openai", error(400, "bio_policy"), Fault.CONTENT_FILTER, 3, False, "content filter"),
        ("google-gla", gemini("MALFORMED_RESPONSE"), Fault.UNUSABLE_REPLY, 3, True, "MALFORMED_RESPONSE"),
        ("google-gla", gemini("OTHER"), Fault.UNUSABLE_REPLY, 3, True, "OTHER"),
        ("google-gla", error(429, "Your prepayment credits are depleted."), Fault.QUOTA, 1, False, "used up"),
        ("openrouter", error(403, "This model requires moderation. Your input was flagged."), Fault.CONTENT_FILTER, 3, False, "content filter"),
        ("openrouter", error(404, "No endpoints found that can handle the requested parameters."), Fault.REJECTED, 1, False, "parameters"),
        ("self-hosted", error(400, "max_tokens=16384 cannot be greater than max_model_len=8192"), Fault.REPLY_LIMIT, 1, False, "Lower agent_max_tokens"),
        ("bedrock", error(403, f"Bad token {KEY}"), Fault.CREDENTIALS, 1, False, "AWS_BEARER_TOKEN_BEDROCK"),
        ("bedrock", error(400, "The provided model identifier is invalid."), Fault.UNKNOWN_MODEL, 1, False, "has no model"),
    ],
)  # fmt: skip
async def test_a_fault_is_known_for_what_it_is(provider, answer, fault, tries, billed, said, server):
    server.brain, failures = lambda request: answer, Failures()
    with pytest.raises(CallFailed, match=said) as raised:
        await ask(provider, watcher=failures)
    assert (raised.value.fault, len(server.requests)) == (fault, tries)
    assert [each.bill.is_charged for each in failures] == [billed] * tries
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "answer"), [("openai", failed("server_error")), ("bedrock", error(503, "busy"))]
)
async def test_a_passing_fault_is_retried_by_us_alone(provider, answer, server):
    answers, failures = [Reply(text="Hi."), answer], Failures()
    server.brain = lambda request: answers.pop()
    assert (await ask(provider, watcher=failures)).value.text == "Hi."
    assert [each.failure.fault for each in failures] == [Fault.TRANSIENT]


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("google-gla", gemini("MALFORMED_FUNCTION_CALL")),
        ("google-gla", gemini("STOP")),
        ("google-vertex", gemini("STOP", content={"role": "model"})),
        ("groq", Http(400, {"error": {"code": "tool_use_failed", "failed_generation": "my credit balance"}})),
        ("ollama", error(500, "error parsing tool call: raw='{', err=unexpected end of JSON input")),
    ],
)
async def test_a_call_that_the_server_could_not_parse_is_a_billed_reply(provider, answer, server):
    server.brain = lambda request: answer
    answered = await ask(provider)
    assert (answered.value.stop_reason, answered.bill.is_charged) == ("malformed_call", True)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "answer", "version"),
    [
        ("anthropic", claude("end_turn"), "claude-opus-5-5-1201"),
        ("google-gla", gemini("MAX_TOKENS"), "gemini-001"),
        ("openai", responses(status="completed", usage={"input_tokens": 50, "output_tokens": 9, "total_tokens": 59, "output_tokens_details": {"reasoning_tokens": 7}}), "gpt-1201"),
        ("deepseek", chat(total_tokens=59, completion_tokens_details={"reasoning_tokens": 7}), "served-1201"),
        ("xai", chat(completion_tokens=2, total_tokens=59, completion_tokens_details={"reasoning_tokens": 7}), "served-1201"),
    ],
)  # fmt: skip
async def test_the_bill_has_the_version_and_the_reasoning_tokens(provider, answer, version, server):
    server.brain = lambda request: answer
    bill = (await ask(provider)).bill
    assert (bill.usage.output_tokens, bill.usage.reasoning_tokens, bill.model_version) == (9, 7, version)
    assert bill.system_fingerprint == ("fp_1" if version == "served-1201" else None)


async def test_a_reported_cost_wins_and_claude_gets_its_cache_marks(server):
    limits = RunLimits(max_cost=1, prices={EVERY_PROVIDER["openrouter"]: Price(input=1, output=1)})
    server.brain = lambda request: chat(cost=0.25)
    assert (await ask("openrouter", limits=limits)).bill.cost_usd == 0.25
    server.brain = lambda request: chat(cost=0.25, is_byok=True, cost_details={"upstream_inference_cost": 5})
    assert (await ask("openrouter:qwen/qwen3")).bill.cost_usd == 5.25
    assert [request.text.count("cache_control") for request in server.requests] == [2, 0]
    assert not list(missing_prices([ref_of("openrouter:new/model")], limits))


def test_a_price_can_allow_for_the_cache():
    usage = Usage(input_tokens=10**6, cache_read_input_tokens=900_000, cache_creation_input_tokens=50_000)
    assert Price(input=10, output=50).of(usage) == pytest.approx(10)
    assert Price(input=10, output=50, cache_read=1).of(usage) == pytest.approx(1.9)
    assert Price(input=10, output=50, cache_read=0, cache_write=20).of(usage) == pytest.approx(1.5)


@pytest.mark.parametrize("provider", EVERY_PROVIDER)
async def test_an_inherited_history_and_the_models_own_thinking_are_accepted(provider, server):
    past = ToolCall(call_id="past3_0", tool_name="look")
    turns = [GO, ChatTurn("model", "", [past]), ChatTurn("result", "Dark.", call=past), GO]
    server.brain = lambda request: Reply([("look", {})], thinking="Hm.")
    reply = (await ask(provider, turns)).value
    own = ChatTurn("model", "", reply.calls, reply.blocks, ref_of(provider))
    # Other settings do not make it another model.
    await ask(provider, [*turns, own, ChatTurn("result", "Light.", call=reply.calls[0])], max_tokens=5000)
    assert reply.thinking == "Hm."
    assert [entry.text for entry in server.requests[1].entries if entry.kind == "thinking"] == ["Hm."]


async def test_thinking_that_is_refused_all_the_same_is_left_out_on_a_second_try(server):
    server.brain = lambda request: Reply(text="Hi.", thinking="Hm.")
    reply = (await ask("anthropic")).value
    server.brain = lambda request: error(400, STALE_THINKING) if "Hm." in request.text else Reply(text="On.")
    own = ChatTurn("model", "Hi.", (), reply.blocks, ref_of("anthropic"))
    assert (await ask("anthropic", [GO, own, GO])).value.text == "On."


@pytest.mark.parametrize(
    ("name", "settings", "sent", "unsent"),
    [
        ("anthropic", {}, ['"display": "summarized"'], []),
        ("anthropic", {"thinking": "high"}, ['"effort": "high"', '"summarized"'], []),
        ("anthropic:claude-sonnet-4-6", {"top_k": 5, "max_tokens": 77}, ['"top_k": 5', '"max_tokens": 77'], ["thinking"]),
        ("google-gla", {"thinking": "high", "seed": 3}, ['"include_thoughts": true', '"HIGH"', '"seed": 3'], []),
        ("google-gla:gemini-3.5-flash", {}, ['"include_thoughts": true'], []),
        ("openai:gpt-5.4", {"thinking": "high"}, ['"effort": "high"'], ["summary"]),
        ("azure", {"thinking": "high", "thinking_summary": True}, ['"summary": "auto"'], []),
        ("bedrock", {"thinking": "high"}, ['"effort": "high"'], []),
        ("openrouter", {"thinking": "low", "extra_body": {"provider": {"only": ["a"]}}}, ['"effort": "low"', '{"require_parameters": true, "only": ["a"]}'], []),
        ("deepseek", {"thinking": False, "top_p": 0.5}, ['"thinking": {"type": "disabled"}', '"top_p": 0.5'], []),
        ("mistral", {"seed": 3, "stop_sequences": ["x"]}, ['"random_seed": 3', '"stop": ["x"]'], []),
        ("ollama", {"thinking": False}, ['"reasoning_effort": "none"'], ["temperature"]),
        ("self-hosted", {"thinking": False, "parallel_tool_calls": False, "logit_bias": {"7": -9}}, ['"enable_thinking": false', '"parallel_tool_calls": false', '"7": -9'], []),
    ],
)  # fmt: skip
async def test_settings_reach_the_wire(name, settings, sent, unsent, server):
    settings = settings | {"extra_headers": {"X-Team": "private-value"}}
    assert setting_problems(ref_of(name), ModelSettings(**settings), {}) == []
    await ask(name, **settings)
    (request,) = server.requests
    assert [text for text in (*sent, *unsent) if text in request.text] == sent, request.text
    assert request.headers["X-Team"] == "private-value"


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("anthropic", {"temperature": 0.5}, "does not take temperature"),
        ("anthropic", {"thinking": False}, "cannot stop thinking"),
        ("anthropic", {"max_tokens": 500_000}, "cannot write 500,000"),
        ("anthropic:claude-sonnet-4-6", {"seed": 1}, "does not take seed"),
        (
            "anthropic:claude-sonnet-4-6",
            {"thinking": "high", "temperature": 0.5},
            "does not take temperature",
        ),
        ("anthropic:claude-sonnet-4-6", {"thinking": "minimal"}, "nearest that it has is low"),
        ("openai:gpt-5.4", {"thinking": "high", "temperature": 0.5}, "does not take temperature"),
        ("openai:gpt-4.1", {"thinking": "high"}, "not known to think"),
        ("google-gla", {"thinking": "xhigh"}, "nearest that it has is high"),
        ("google-vertex", {"parallel_tool_calls": False}, "does not take parallel_tool_calls"),
        ("bedrock", {"extra_body": {"a": 1}}, "does not take extra_body"),
        ("deepseek", {"temperature": 0.5}, "ignores temperature while it thinks"),
        ("ollama", {"top_k": 5}, "does not take top_k"),
        ("anthropic:claude-sonnet-4-6", {"temperature": 1.5}, "no temperature above 1"),
        ("anthropic:claude-haiku-4-5", {"thinking": "high", "max_tokens": 2000}, "than at medium"),
        ("bedrock:us.anthropic.claude-haiku-4-5", {"thinking": "high"}, "Set max_tokens above"),
        ("xai", {"temperature": 2.5}, "no temperature above 2"),
        ("xai", {"extra_headers": {"X": "$GLOSSOGEN_HEADER_UNSET"}}, "set GLOSSOGEN_HEADER_UNSET"),
    ],
)
def test_a_setting_that_would_be_dropped_is_refused(name, settings, said):
    (problem,) = setting_problems(ref_of(name), ModelSettings(**settings), {})
    assert said in problem


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("openai:gpt-5.4", {"thinking": False, "temperature": 0.5, "service_tier": "flex"}),
        ("anthropic:claude-sonnet-4-6", {"thinking": False, "temperature": 0, "parallel_tool_calls": True}),
        ("anthropic", {"thinking": True, "thinking_summary": True, "timeout": 5}),
        ("google-vertex", {"service_tier": "flex"}),
    ],
)
def test_a_setting_that_holds_is_not_refused(name, settings):
    assert setting_problems(ref_of(name), ModelSettings(**settings), {}) == []


@pytest.mark.parametrize(
    ("name", "is_sent"),
    [
        ("google-gla", False),
        ("openrouter:google/gemini-3-pro", False),
        ("openrouter:google/gemini-2.5-pro", True),
    ],
)
async def test_a_judge_leaves_the_temperature_of_gemini_3_alone(name, is_sent, server):
    await ask(name, temperature=0.0)
    assert ("temperature" in server.requests[0].text) == is_sent


def test_each_self_hosted_address_can_have_its_own_key(server):
    environment = server.environment | {"SELF_HOSTED_API_KEYS": json.dumps({"other-model": "its-own"})}
    keys = [
        find_endpoint(ref_of(name), environment).key for name in ("self-hosted", "self-hosted:other-model")
    ]
    assert keys == [KEY, "its-own"]


async def test_the_clouds_own_credentials_stand_in_for_a_key(server, monkeypatch):
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_CLOUD_API_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    await ask("bedrock")
    assert server.requests[0].headers["Authorization"].startswith("AWS4-HMAC-SHA256")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "made-up")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "missing.json")
    with pytest.raises(CallFailed, match=r"cloud's credentials.*missing\.json"):
        await ask("google-vertex")
