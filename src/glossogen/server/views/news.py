"""The text that a seat is sent, taken apart for a person to read. Nothing is added to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from glossogen.support.text import to_json

_BOOKKEEPING = {"type", "wake_reasons", "round", "current_round", "token_count", "message_id", "sequence"}


@dataclass(frozen=True)
class News:
    kind: Literal["briefing", "notice", "message", "text"]
    text: str
    sender: str = ""
    channel_id: str = ""


def json_fields(text: str) -> dict[str, Any] | None:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def news_in(text: str) -> Iterator[News]:
    if (fields := json_fields(text)) is None:
        yield News("text", text)
        return
    rest = {}
    for name, value in fields.items():
        if name in ("briefings", "lifecycle") and isinstance(value, list):
            yield from (News("briefing", str(each)) for each in value)
        elif isinstance(value, list) and all(isinstance(each, dict) and "text" in each for each in value):
            yield from map(item_as_news, value)
        else:
            rest[name] = value
    if words := in_words(rest):
        yield News("text", words)


def item_as_news(item: Mapping[str, Any]) -> News:
    if "sender" in item:
        return News("message", str(item["text"]), str(item["sender"]), str(item.get("channel_id", "")))
    return News("briefing" if item.get("type") == "briefing" else "notice", str(item["text"]))


def in_words(value: object, separator: str = " · ") -> str:
    if isinstance(value, dict):
        filled = {name: each for name, each in value.items() if each not in (None, "", [], {})}
        parts = (
            in_words(each) if isinstance(each, dict) else f"{name.replace('_', ' ')}: {in_words(each)}"
            for name, each in filled.items()
            if name not in _BOOKKEEPING
        )
        return separator.join(parts)
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "".join(f"\n- {in_words(each, ', ')}" for each in value)
    if isinstance(value, list) and any(isinstance(each, str) for each in value):
        return ", ".join(map(in_words, value))
    return value if isinstance(value, str) else to_json(value)
