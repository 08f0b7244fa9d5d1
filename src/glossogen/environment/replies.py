"""Reading what a policy answers: an assistant message, or plain text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from glossogen.models.conversation import Completion
from glossogen.models.values import ToolCall
from glossogen.providers.arguments import read_call
from glossogen.providers.chat_answers import read_message
from glossogen.support.errors import InputError
from glossogen.support.text import placed_json_objects, without_surrogates

Reply = Mapping[str, Any] | BaseModel | str

_CALL = "\ud800"
"""It marks where a call was cut out. A reply has been cleared of surrogates, so it cannot hold one."""
_WRAPPED_CALLS = [
    re.compile(pattern)
    for pattern in (
        rf"{_CALL}(?:[\s,;]*{_CALL})+",
        rf"\[\s*{_CALL}\s*\]",
        rf"```(?:json)?\s*{_CALL}\s*```",
        rf"(?:<tool_call>|<\|python_tag\|>|\[TOOL_CALLS\])\s*{_CALL}(?:\s*</tool_call>)?",
    )
]
"""How models wrap the calls that they write, from the inside out."""


def completion_of(seat_id: str, reply: Reply, *, parse_text: bool = False) -> Completion:
    """A malformed call is the agent's mistake, and the game says so. A malformed message is the caller's."""
    try:
        completion = read_message(_as_message(reply))
    except (TypeError, ValueError, AttributeError, LookupError, RecursionError) as error:
        raise InputError(
            f"the reply of {seat_id} is neither text nor an assistant message: {error}."
        ) from error
    if not (parse_text and completion.text):
        return completion
    thinking, answer = _split_off_thinking(completion.text)
    calls, prose = (completion.calls, answer) if completion.calls else _split_off_calls(answer)
    return completion._replace(
        text=prose.strip() or None,
        thinking=completion.thinking or thinking.strip() or None,
        calls=calls,
        stop_reason="tool_use" if calls else completion.stop_reason,
    )


def _split_off_thinking(text: str) -> tuple[str, str]:
    """A chat template may have written the opening tag, and a length limit may cut off the closing one."""
    if text.lstrip().startswith("<think>"):
        thinking, _, answer = text.lstrip().removeprefix("<think>").partition("</think>")
        return thinking, answer
    thinking, closing, answer = text.partition("</think>")
    if not closing or any(len(thinking) in span for _, span in placed_json_objects(text)):
        return "", text  # A tag inside a call is part of its arguments.
    return thinking, answer


def _split_off_calls(text: str) -> tuple[list[ToolCall], str]:
    calls, marked, position = [], "", 0
    for written, span in placed_json_objects(text):
        if written.keys() & {"name", "tool"}:
            calls.append(read_call(None, written.get("name") or written.get("tool"), _arguments_of(written)))
            marked += text[position : span.start] + _CALL
            position = span.stop
    marked += text[position:]
    for wrapped in _WRAPPED_CALLS:
        marked = wrapped.sub(_CALL, marked)
    return calls, "\n".join(filter(None, map(str.strip, marked.split(_CALL))))


def _arguments_of(written: dict[str, Any]) -> object:
    return written.get("arguments", written.get("parameters"))  # Llama writes "parameters".


def _as_message(reply: Reply) -> dict[str, Any]:
    """The reply goes through JSON, as a server's does, so that the log can hold all of it."""
    given = {"content": reply} if isinstance(reply, str) else reply
    message = json.loads(without_surrogates(_ENCODER.encode(given)))
    if not (isinstance(message, dict) and message.keys() & {"content", "tool_calls"}):
        raise TypeError("it has neither content nor tool_calls")
    if message.get("role", "assistant") != "assistant":
        raise TypeError(f"its role is {message['role']!r}")
    if not (
        isinstance(message.get("content"), str | list | None)
        and isinstance(message.get("refusal"), str | None)
    ):
        raise TypeError("its content or refusal is not text")
    if not all(isinstance(call, dict) and "function" in call for call in message.get("tool_calls") or ()):
        raise TypeError('each of tool_calls must be like {"function": {"name": ..., "arguments": ...}}')
    return message


def _as_plain_data(value: object) -> object:
    """Policies often return an SDK's objects, or numbers from NumPy or PyTorch."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_as_plain_data)
