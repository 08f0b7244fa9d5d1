"""Where chat-completions servers differ: in how they take settings, and in the histories that they accept."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from glossogen.models.conversation import ChatTurn, Prompt, chat_message
from glossogen.models.model_settings import SAMPLING, ModelSettings
from glossogen.models.provider_registry import Dialect
from glossogen.models.values import ModelRef
from glossogen.providers.model_families import blocks_to_return, is_claude

_SENT_AS_THEY_ARE = (*SAMPLING, "stop_sequences", "service_tier")
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}

THINKING_CHUNK = "thinking_chunk"
"""The id of a block of thinking that came inside a message's content, as Mistral's does."""
BRIDGE = {"role": "assistant", "content": "OK"}
"""Mistral takes no user turn straight after a tool's result, so this goes between them."""


def setting_fields(dialect: Dialect, settings: ModelSettings) -> dict[str, Any]:
    names = {"stop_sequences": "stop", **dialect.renames}
    given = settings.given
    fields = {names.get(name, name): given[name] for name in _SENT_AS_THEY_ARE if name in given}
    return fields | _thinking_fields(dialect, settings)


def _thinking_fields(dialect: Dialect, settings: ModelSettings) -> dict[str, Any]:
    thinking = settings.thinking
    effort = {"reasoning_effort": thinking} if isinstance(thinking, str) else {}
    if dialect.thinking_switch == "reasoning":
        reasoning: dict[str, Any] = {"exclude": True} if settings.thinking_summary is False else {}
        if thinking is not None:
            reasoning |= {"enabled": True} if thinking else {"effort": "none"}
        reasoning |= {"effort": thinking} if effort else {}
        return {"reasoning": reasoning} if reasoning else {}
    if thinking is None:
        return {}
    if dialect.thinking_switch == "thinking":
        return {"thinking": {"type": "enabled" if thinking else "disabled"}} | effort
    if dialect.thinking_switch == "chat_template":
        return effort or {"chat_template_kwargs": {"enable_thinking": thinking}}
    return effort or ({} if thinking else {"reasoning_effort": "none"})


def unusable_settings(ref: ModelRef, dialect: Dialect, settings: ModelSettings) -> Iterator[str]:
    thinking = settings.thinking
    thinks = bool(thinking) or (thinking is None and ref.model != "deepseek-chat")
    for name, value in settings.given.items():
        if name in dialect.ignores and value is not True:
            yield f"{ref} does not take {name}."
        elif name in dialect.ignores_while_thinking and thinks:
            yield f"{ref} ignores {name} while it thinks. Set thinking=false, or leave {name} out."
    if thinking is True and dialect.thinking_switch == "effort":
        yield f"{ref} takes thinking as an effort, such as high, or as false."
    if settings.thinking_summary is False and dialect.thinking_switch != "reasoning":
        yield f"{ref} does not take thinking_summary=false: it shows whatever thinking it has."


def marks_cache(ref: ModelRef, dialect: Dialect, prompt: Prompt) -> bool:
    """Claude caches only up to a mark. A judge's prompt is never sent again, and cache writes cost extra."""
    return dialect.is_router and is_claude(ref) and bool(prompt.tools)


def with_cache_mark(message: dict[str, Any]) -> dict[str, Any]:
    return message | {"content": [{"type": "text", "text": message["content"]} | _CACHE_MARK]}


def message_of(turn: ChatTurn, ref: ModelRef, dialect: Dialect) -> dict[str, Any]:
    message: dict[str, Any] = chat_message(turn)
    if dialect.needs_reasoning_content and turn.calls:
        message["reasoning_content"] = ""
    for block in blocks_to_return(turn, ref):
        if block.id == THINKING_CHUNK:
            thought = {"type": "thinking", "thinking": [{"type": "text", "text": block.content}]}
            message["content"] = [thought, *([{"type": "text", "text": turn.text}] if turn.text else [])]
        elif block.id:
            message[block.id] = block.details["items"] if block.details else block.content
    if dialect.has_mistral_turns:
        if turn.call:
            message["tool_call_id"] = _nine_characters(turn.call.call_id)
        for call in message.get("tool_calls", ()):
            call["id"] = _nine_characters(call["id"])
    return message


def _nine_characters(call_id: str) -> str:
    return call_id if len(call_id) == 9 and call_id.isalnum() else sha256(call_id.encode()).hexdigest()[:9]
