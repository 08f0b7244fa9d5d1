"""The smallest real exchange that shows whether a model can play and judge."""

from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit

from pydantic import BaseModel

from glossogen.models.conversation import ChatTurn, Completion, Prompt
from glossogen.models.model_settings import DEFAULT_MAX_TOKENS, ModelSettings
from glossogen.models.spend import Spend
from glossogen.models.values import Bill, ModelRef, RunLimits, ToolSpec, Usage
from glossogen.providers.endpoints import Endpoint, find_endpoint
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Answered, FailedAttempt, Model, Models, Watcher
from glossogen.providers.prices import cost_of
from glossogen.providers.verdicts import judge_max_tokens, read_verdict, verdict_prompt
from glossogen.support.text import dollars, looks_like_tool_call

TRIAL_INSTRUCTIONS = "Say whether the two numbers are the same."
_TOOL = ToolSpec(
    name="read_dial",
    description="Read the dial.",
    parameters={"type": "object", "properties": {}},
)
_READING = "4172"
_SHORTEST_CACHED = (1_200, 4_300)
"""Most providers cache a prompt from 1,024 tokens on, and some only from 4,096."""


class _TrialVerdict(BaseModel):
    match: bool | None = None


async def trial_verdict(
    model: Model, settings: ModelSettings, max_tokens: int, limits: RunLimits, watcher: Watcher
) -> Answered[_TrialVerdict]:
    prompt = verdict_prompt(
        TRIAL_INSTRUCTIONS, {"first": 7, "second": "seven"}, _TrialVerdict, max_tokens, settings
    )
    return await model.call(prompt, partial(read_verdict, _TrialVerdict), limits, watcher)


@dataclass(frozen=True)
class Finding:
    """`passed` is None for what is only reported."""

    name: str
    passed: bool | None
    detail: str


@dataclass
class Checkup(Watcher):
    model: ModelRef
    findings: list[Finding] = field(default_factory=list)
    bills: list[Bill] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(finding.passed is not False for finding in self.findings)

    def add(self, name: str, passed: bool | None, detail: str) -> None:
        self.findings.append(Finding(name, passed, detail))

    def on_failure(self, attempt: FailedAttempt) -> None:
        self.bills.append(attempt.bill)


async def check_model(models: Models, ref: ModelRef, settings: ModelSettings) -> Checkup:
    checkup, model, limits = Checkup(ref), models.get(ref), models.limits
    endpoint = find_endpoint(ref, models.environment)
    latencies: list[float] = []

    async def ask(prompt: Prompt) -> Completion:
        answered = await model.call(prompt, lambda reply: reply, limits, checkup)
        checkup.bills.append(answered.bill)
        latencies.append(answered.latency)
        return answered.value

    system = "You work a control panel, by calling tools." + _padding(endpoint, limits)
    question = ChatTurn("user", f"Call {_TOOL.name}, then tell me the number.")
    # A server that refuses a run's usual limit on a reply is found out here.
    prompt = Prompt(system, [question], DEFAULT_MAX_TOKENS, [_TOOL], settings=settings)
    step = "request"
    try:
        first = await ask(prompt)
        checkup.add("key", True, f"{endpoint.key_variable} was accepted" if endpoint.key else "none was sent")
        served = first.reported.model_version, first.reported.system_fingerprint
        checkup.add("model version", None, ", ".join(filter(None, served)) or "not reported")
        step = "tool calling"
        if first.calls:
            second = await ask(replace(prompt, turns=[question, *_call_and_result(first, ref)]))
            used = "and repeated it" if _READING in (second.text or "") else "but did not repeat it"
            checkup.add(step, True, f"it made the call, and was sent the result, {used}")
            checkup.add("caching", None, _caching(second.usage))
        else:
            parser = " Check the server's tool parser." if looks_like_tool_call(first.text) else ""
            checkup.add(step, False, f"it made no call, and wrote {(first.text or '')[:120]!r}.{parser}")
        step = "verdict"
        judged = await trial_verdict(model, settings, judge_max_tokens(models.environment), limits, checkup)
        checkup.bills.append(judged.bill)
        latencies.append(judged.latency)
        checkup.add(step, True, "readable, and right" if judged.value.match else "readable, but not right")
    except CallFailed as failure:
        checkup.add("key" if failure.fault is Fault.CREDENTIALS else step, False, str(failure))
    if latencies:
        _add_figures(checkup, limits, latencies)
    return checkup


def _padding(endpoint: Endpoint, limits: RunLimits) -> str:
    """Enough to be cached, within about a cent. A local server caches any prompt, and may read slowly."""
    host = urlsplit(endpoint.base_url or "").hostname
    if endpoint.provider.is_own_server or host in ("localhost", "127.0.0.1", "::1"):
        return ""
    short, long = _SHORTEST_CACHED
    cost = cost_of(endpoint.ref, Usage(input_tokens=long), limits.prices)
    tokens = long if cost is not None and cost < 0.007 else short
    return "\n\nThe rest only fills space." + " The panel is grey." * (tokens // 5)


def _call_and_result(reply: Completion, author: ModelRef) -> list[ChatTurn]:
    calls = [
        call.model_copy(update={"call_id": call.call_id or f"call{place:05}"})
        for place, call in enumerate(reply.calls)
    ]
    said = ChatTurn("model", (reply.text or "").strip(), calls, reply.blocks, author)
    return [said, *(ChatTurn("result", _READING, call=call) for call in calls)]


def _caching(usage: Usage | None) -> str:
    if not usage:
        return "unknown: the server reports no usage"
    read = usage.cache_read_input_tokens
    caveat = "" if read else ". Some providers cache only longer prompts, or after a delay"
    return f"{read:,} of the second turn's {usage.input_tokens:,} tokens were read from the cache{caveat}"


def _add_figures(checkup: Checkup, limits: RunLimits, latencies: list[float]) -> None:
    spend = Spend.of(checkup.bills)
    # A thousand tokens, since a million would reach the dearer rate for long prompts.
    read, written = (
        cost_of(checkup.model, usage, limits.prices)
        for usage in (Usage(input_tokens=1000), Usage(output_tokens=1000))
    )
    if read is not None and written is not None:
        rates = f"${1000 * read:g} in and ${1000 * written:g} out, per million tokens"
    else:
        rates = "not listed; --price gives one" if spend.unpriced else "reported with each reply"
    paid = "" if spend.cost is None else f"; this check cost {dollars(spend.cost)}"
    checkup.add("price", None, rates + paid)
    if spend.usage.reasoning_tokens:
        checkup.add("thinking", None, f"{spend.usage.reasoning_tokens:,} tokens")
    checkup.add("latency", None, ", ".join(f"{seconds:.1f} s" for seconds in latencies))
