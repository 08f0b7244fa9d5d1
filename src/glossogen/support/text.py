"""Small facts about text that several layers must agree on."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, Literal
from urllib.parse import urlsplit

import orjson
from pydantic_core import to_jsonable_python

MAX_ARGUMENT_CHARS = 32_000

_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")
_CALL_AS_TEXT = re.compile(r'<tool_call>|<function[= ]|"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)"')
_OBJECT_START = re.compile(r'\{\s*["}]')
# A spreadsheet that expects semicolons or tabs ignores our quotes, so a cell can also begin inside a text.
_FORMULA = re.compile(r"""(?:^|[;\t\r\n])[ "\x00]*+(?=[-=+@])""")
_SURROGATE = re.compile("[\ud800-\udfff]")


def count_tokens(text: str) -> int:
    """A rough count that needs no tokenizer and is the same for every provider."""
    return len(_TOKEN.findall(text))


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def without_surrogates(text: str) -> str:
    """JSON can spell half a surrogate pair, but UTF-8 cannot hold one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def without_formulas(cell: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\g<0>'", cell)


def looks_like_tool_call(text: str | None) -> bool:
    return bool(text and _CALL_AS_TEXT.search(text))


def clip_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns arguments that are within the size limit unchanged, and a short stand-in for any others."""
    encoded = to_json(arguments)
    if len(encoded) <= MAX_ARGUMENT_CHARS:
        return arguments
    return {"too_long": f"{encoded[:200]}... ({len(encoded):,} characters)"}


def decode_file(raw: bytes, errors: Literal["strict", "replace"] = "strict") -> str:
    """The text of a file in any Unicode encoding, with any line ends. Other encodings can only be guessed."""
    text = raw.decode(json.detect_encoding(raw), errors)
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a\x00")


def json_objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Each outermost JSON object in a text, whether bare, in a code fence or amid prose."""
    return (value for value, _ in placed_json_objects(text))


def placed_json_objects(text: str) -> Iterator[tuple[dict[str, Any], range]]:
    """As `json_objects_in`, with the part of the text that each takes up."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while opening := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.start() + 1
        else:
            loggable = json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
            yield loggable, range(opening.start(), position)


def is_http_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def fingerprint(value: object) -> str:
    """A short text that is the same for equal values, whatever the order of their keys."""
    return sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()[:20]
