"""Reading a server's answer in the chat-completions format."""

import math
from typing import Any

from glossogen.models.conversation import Completion, Reported
from glossogen.models.values import ProviderBlock, Usage
from glossogen.providers.arguments import read_call
from glossogen.providers.dialects import THINKING_CHUNK
from glossogen.providers.failures import CallFailed, Fault

_THINKING_FIELDS = ("reasoning_content", "reasoning")
_NOTHING_REPORTED = Reported()


def read_completion(answer: dict[str, Any]) -> Completion:
    if not answer.get("choices"):
        raise CallFailed(Fault.TRANSIENT, "the answer held no choice")
    choice = answer["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if finish in ("error", "abort"):
        raise CallFailed(Fault.TRANSIENT, f"the server gave up on the reply: {finish}")
    usage = answer.get("usage") or {}
    reported = Reported(_text(answer.get("model")), _text(answer.get("system_fingerprint")), _cost(usage))
    return read_message(message, finish, _usage(usage) if usage else None, reported)


def read_message(
    message: dict[str, Any],
    finish: str | None = None,
    usage: Usage | None = None,
    reported: Reported = _NOTHING_REPORTED,
) -> Completion:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function") or {}
        calls.append(read_call(call.get("id"), function.get("name"), function.get("arguments")))
    text = message.get("content")
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    blocks, refusal = _thinking_blocks(message), message.get("refusal")
    return Completion.of(
        text=text or refusal,
        thinking=blocks[0].content if blocks else None,
        calls=calls,
        blocks=blocks,
        finish_reason="content_filter" if refusal else finish,
        usage=usage,
        reported=reported,
    )


def _thinking_blocks(message: dict[str, Any]) -> list[ProviderBlock]:
    """A block's id is the field that it came in, and goes back in."""
    blocks = []
    for name in _THINKING_FIELDS:
        if name in message and (text := _text(message[name])):
            blocks.append(ProviderBlock(kind="thinking", id=name, content=text))
    if isinstance(chunks := message.get("content"), list):
        thoughts = (part for chunk in chunks for part in chunk.get("thinking") or ())
        if text := "".join(part.get("text", "") for part in thoughts if isinstance(part, dict)):
            blocks.append(ProviderBlock(kind="thinking", id=THINKING_CHUNK, content=text))
    if items := message.get("reasoning_details"):
        shown = "".join(item.get("text") or item.get("summary") or "" for item in items)
        blocks.append(
            ProviderBlock(kind="thinking", id="reasoning_details", content=shown, details={"items": items})
        )
    return blocks


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _usage(reported: dict[str, Any]) -> Usage:
    cache = reported.get("prompt_tokens_details") or {}
    reasoning = (reported.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    read, written = reported.get("prompt_tokens") or 0, reported.get("completion_tokens") or 0
    if reasoning and reported.get("total_tokens") == read + written + reasoning:
        written += reasoning  # xAI counts reasoning beside the completion; the others count it within.
    return Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_input_tokens=cache.get("cached_tokens") or reported.get("prompt_cache_hit_tokens") or 0,
        cache_creation_input_tokens=cache.get("cache_write_tokens") or 0,
        reasoning_tokens=reasoning,
    )


def _cost(reported: dict[str, Any]) -> float | None:
    """With the user's own key behind a router, `cost` is only the router's fee."""
    if "cost" not in reported:
        return None
    parts = [reported["cost"]]
    if reported.get("is_byok"):
        parts.append((reported.get("cost_details") or {}).get("upstream_inference_cost"))
    amounts = [part for part in parts if isinstance(part, int | float) and 0 <= part < math.inf]
    return sum(amounts) if len(amounts) == len(parts) else None
