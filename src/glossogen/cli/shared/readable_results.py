"""Showing the JSON result of a tool as lines that a person can read."""

import json
from collections.abc import Iterator
from typing import Any


def readable(text: str) -> str:
    """A result as lines for a person, saying all that its JSON says."""
    paragraphs = []
    for paragraph in text.split("\n\n"):
        try:
            value = json.loads(paragraph)
        except ValueError:
            value = None
        paragraphs.append("\n".join(_lines(value)) if isinstance(value, dict) else paragraph)
    return "\n\n".join(paragraphs)


def _lines(fields: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in fields.items():
        if value in (None, [], {}):
            continue
        if isinstance(value, dict):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and any(isinstance(item, dict) or "\n" in str(item) for item in value):
            yield f"{indent}{name}:"
            yield from (f"{indent}  - {_item(item)}".replace("\n", f"\n{indent}    ") for item in value)
        else:
            yield f"{indent}{name}: {_item(value)}"


def _item(item: Any) -> str:
    if isinstance(item, dict) and {"channel_id", "sender", "text"} <= item.keys():
        return f"[{item['channel_id']}, round {item['round']}] {item['sender']}: {item['text']}"
    if isinstance(item, dict) and item.keys() == {"type", "text"}:
        return f"{item['type']}: {item['text']}"
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
