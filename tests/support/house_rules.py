"""What single providers refuse, beyond the rules of their wire format."""

import re
from hashlib import sha256
from itertools import pairwise, takewhile

from tests.support.wire import require

BINDS_THINKING = "opus-5-5"
STALE_THINKING = "Invalid `signature` in `thinking` block. The block is bound to a different conversation"

_CHAT_FIELDS = {
    *("model", "messages", "max_tokens", "tools", "tool_choice", "parallel_tool_calls", "stop"),
    *("temperature", "top_p", "presence_penalty", "frequency_penalty", "reasoning_effort"),
}
_OWN_FIELDS = {
    "mistral": {"random_seed"},
    "groq": {"seed", "service_tier"},
    "xai": {"seed", "service_tier"},
    "deepseek": {"thinking", "service_tier"},
}


def signature(request, earlier, calls):
    """It binds thinking to the system prompt, the tools, all earlier messages, and its own turn's calls."""
    said = [(each.kind, each.text, each.id, each.arguments) for each in earlier if each.kind != "thinking"]
    return sha256(repr((request.system, request.tools, said, calls)).encode()).hexdigest()


def enforce(provider, request):
    if BINDS_THINKING in request.model:
        _require_unedited_thinking(request)
    if request.api == "chat":
        _chat_rules(provider, request.body)


def _require_unedited_thinking(request):
    for place, entry in enumerate(request.entries):
        if entry.kind == "thinking":
            turn = takewhile(lambda each: each.kind in ("text", "call"), request.entries[place + 1 :])
            calls = [(each.name, each.arguments) for each in turn if each.kind == "call"]
            require(entry.signature == signature(request, request.entries[:place], calls), STALE_THINKING)


def _chat_rules(provider, body):
    messages = body["messages"]
    if provider in _OWN_FIELDS:
        unknown = body.keys() - _CHAT_FIELDS - _OWN_FIELDS[provider]
        require(not unknown, f"Extra inputs are not permitted: {unknown}")
    for message in messages:
        calls = message.get("tool_calls", ())
        if provider == "mistral":
            require(all(re.fullmatch("[A-Za-z0-9]{9}", call["id"]) for call in calls), "Invalid tool call id")
        if provider in ("mistral", "groq"):
            require("reasoning_content" not in message, "property 'reasoning_content' is unsupported")
        if provider == "deepseek" and calls:
            require("reasoning_content" in message, "Missing `reasoning_content` in the assistant message")
        if provider == "openrouter" and message.get("reasoning"):
            require(message.get("reasoning_details"), "reasoning_details must be sent back")
    if provider == "mistral":
        roles = [message["role"] for message in messages]
        require(("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'")
