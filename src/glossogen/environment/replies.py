"""Reading what a policy answers: an assistant message, or plain text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from glossogen.models.conversation import Completion
from glossogen.providers.arguments import read_call
from glossogen.providers.chat_answers import read_message
from glossogen.support.errors import InputError
from glossogen.support.text import placed_json_objects, without_surrogates

Reply = Mapping[str, Any] | BaseModel | str

_AROUND_A_CALL = re.compile(r"</?tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]|```(json)?")


def completion_of(seat_id: str, reply: Reply, *, parse_text: bool = False) -> Completion:
    """A malformed call is the agent's mistake, and the game says so. A malformed message is the caller's."""
    try:
        completion = read_message(_as_message(reply))
    except (TypeError, ValueError, AttributeError, LookupError, RecursionError) as error:
        raise InputError(
            f"the reply of {seat_id} is neither text nor an assistant message: {error}."
        ) from error
    return _with_written_calls(completion) if parse_text and not completion.calls else completion


def _with_written_calls(completion: Completion) -> Completion:
    """Split a reply's text into its thinking, its calls and its prose, as a server would."""
    thinking, _, answer = (completion.text or "").rpartition("</think>")
    calls, prose, position = [], [], 0
    for written, span in placed_json_objects(answer):
        if written.keys() & {"name", "tool"}:
            calls.append(read_call(None, written.get("name") or written.get("tool"), _arguments_of(written)))
            prose.append(answer[position : span.start])
            position = span.stop
    if not calls:
        return completion
    parts = (_AROUND_A_CALL.sub("", part).strip() for part in (*prose, answer[position:]))
    return completion._replace(
        text="\n".join(part for part in parts if part.strip("[],; \n")) or None,
        thinking=completion.thinking or thinking.strip().removeprefix("<think>").strip() or None,
        calls=calls,
        stop_reason="tool_use",
    )


def _arguments_of(written: dict[str, Any]) -> object:
    return written.get("arguments", written.get("parameters"))  # Llama writes "parameters".


def _as_message(reply: Reply) -> dict[str, Any]:
    """The reply goes through JSON, as a server's does, so that the log can hold all of it."""
    given = {"content": reply} if isinstance(reply, str) else reply
    message = from_json(without_surrogates(_ENCODER.encode(given)))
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
