"""Working out the tokens and the cost of one request."""

import re
from collections.abc import Mapping

from glossogen.models.conversation import Completion, Prompt, turn_tokens
from glossogen.models.values import Bill, Estimate, ModelRef, Price, Usage
from glossogen.providers.prices import cost_of
from glossogen.support.text import count_tokens

_COUNT = re.compile(r'"(\w+_tokens|\w+TokenCount|\w+Tokens)"\s*:\s*"?(\d{1,12})')
_CACHE_READS = ("cache_read_input_tokens", "cached_tokens", "cachedContentTokenCount", "cacheReadInputTokens")
_CACHE_WRITES = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_OUTPUTS = (
    "output_tokens",
    "completion_tokens",
    "candidatesTokenCount",
    "thoughtsTokenCount",
    "outputTokens",
)
# Anthropic and Bedrock count cached tokens beside their input tokens; the others count them within.
_INPUTS = (
    "input_tokens",
    "prompt_tokens",
    "promptTokenCount",
    "inputTokens",
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    *_CACHE_WRITES,
)


def reported_bill(ref: ModelRef, usage: Usage, prices: Mapping[str, Price]) -> Bill:
    return Bill(model=ref.model, provider=ref.provider, usage=usage, cost_usd=cost_of(ref, usage, prices))


def bill_of(ref: ModelRef, prompt: Prompt, completion: Completion, prices: Mapping[str, Price]) -> Bill:
    """A cost that the provider reports wins over any price."""
    usage, reported = completion.usage, completion.reported
    bill = (
        reported_bill(ref, usage, prices) if usage else estimated_bill(ref, prompt.tokens, completion, prices)
    )
    bill.model_version, bill.system_fingerprint = reported.model_version, reported.system_fingerprint
    if reported.cost_usd is not None:
        (bill.estimate or bill).cost_usd = reported.cost_usd
    return bill


def estimated_bill(
    ref: ModelRef, prompt_tokens: int, completion: Completion | None, prices: Mapping[str, Price]
) -> Bill:
    """A bill from our own token count. A request that was cut off has no completion to count."""
    written = 0
    if completion:
        written = turn_tokens(completion.text or "", completion.calls)
        written += count_tokens(completion.thinking) if completion.thinking else 0
    usage = Usage(input_tokens=prompt_tokens, output_tokens=written)
    estimate = Estimate(usage=usage, cost_usd=cost_of(ref, usage, prices), cut_off=completion is None)
    return Bill(model=ref.model, provider=ref.provider, estimate=estimate)


def usage_in(body: str) -> Usage | None:
    """The token counts in an answer of any wire format, which need not even be whole JSON."""
    counts = {name: int(count) for name, count in _COUNT.findall(body)}

    def total(names: tuple[str, ...]) -> int:
        return sum(counts.get(name, 0) for name in names)

    usage = Usage(
        input_tokens=total(_INPUTS),
        output_tokens=total(_OUTPUTS),
        cache_read_input_tokens=total(_CACHE_READS),
        cache_creation_input_tokens=total(_CACHE_WRITES),
    )
    return usage if usage.total else None
