"""Reading what a policy answers: an assistant message, or plain text."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from glossogen.models.conversation import Completion
from glossogen.providers.arguments import read_call
from glossogen.providers.chat_completions import read_completion
from glossogen.support.errors import InputError
from glossogen.support.text import json_objects_in, without_surrogates

Reply = Mapping[str, Any] | BaseModel | str


def completion_of(seat_id: str, reply: Reply, *, parse_text: bool = False) -> Completion:
    """The game tells an agent of a malformed call. A malformed message is the caller's mistake."""
    message = {"content": without_surrogates(reply)} if isinstance(reply, str) else reply
    if isinstance(message, BaseModel):
        message = message.model_dump()
    try:
        if not message.keys() & {"content", "tool_calls"}:
            raise TypeError("it has neither content nor tool_calls")
        completion = read_completion({"choices": [{"message": message}]})
        text = completion.text and without_surrogates(completion.text)
    except (TypeError, AttributeError, LookupError) as error:
        raise InputError(
            f"the reply of {seat_id} is neither text nor an assistant message: {error}."
        ) from error
    if text != completion.text:
        completion = replace(completion, text=text)
    if not (parse_text and text) or completion.calls:
        return completion
    calls = [
        read_call(None, written.get("name") or written.get("tool"), written.get("arguments"))
        for written in json_objects_in(text.rpartition("</think>")[2])
        if written.keys() & {"name", "tool"}
    ]
    return replace(completion, text=None, calls=calls, stop_reason="tool_use") if calls else completion
