"""Small facts about text that several layers must agree on."""

import re
from typing import Any

import orjson

MAX_ARGUMENT_CHARS = 32_000

_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")
_CALL_AS_TEXT = re.compile(r'<tool_call>|<function[= ]|"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def count_tokens(text: str) -> int:
    """A rough count that needs no tokenizer and is the same for every provider."""
    return len(_TOKEN.findall(text))


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def without_surrogates(text: str) -> str:
    """JSON can spell half a surrogate pair, but UTF-8 cannot hold one."""
    return _SURROGATE.sub("\ufffd", text)


def looks_like_tool_call(text: str | None) -> bool:
    return bool(text and _CALL_AS_TEXT.search(text))


def clip_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """The same object if it is within the limit; else a short stand-in, to repeat in its place."""
    encoded = to_json(arguments)
    if len(encoded) <= MAX_ARGUMENT_CHARS:
        return arguments
    return {"too_long": f"{encoded[:200]}... ({len(encoded):,} characters)"}
