"""Finding the JSON in a reply."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from glossogen.gym.verify.matching import as_text
from glossogen.support.documents import MAX_DEPTH, parse_json_value
from glossogen.support.errors import InputError

KeyPath = Sequence[str]

_OPENING = re.compile(r"[{\[]")
_TOKEN = re.compile(
    r'\s*+(?:([{\[])|([}\]])|"(?:[^"\\]++|\\.)*+"|//[^\n]*+|/\*.*?\*/|[,:]|-?\d[\d.eE+-]*+'
    r"|true|false|null|True|False|None|NaN|-?Infinity)",
    re.DOTALL,
)
_MOST_REREADINGS = 8


@dataclass(frozen=True)
class Found:
    value: Any
    start: int
    end: int


def values_in(text: str) -> Iterator[Found]:
    """Each outermost object or list, whether bare, fenced or amid prose. It may hold comments."""
    position, allowance = 0, _MOST_REREADINGS * len(text)
    while opening := _OPENING.search(text, position):
        start = opening.start()
        end, is_closed = _extent(text, start)
        if is_closed and (value := _parsed(text[start:end])) is not None:
            yield Found(value, start, end)
            position = end
        else:  # A whole value may lie inside a broken one, but a flood of brackets must not take for ever.
            allowance -= end - start
            position = start + 1 if allowance > 0 else end


def _extent(text: str, start: int) -> tuple[int, bool]:
    """Where the bracket is closed, or else where the text stops being JSON."""
    position, depth = start, 0
    while depth <= MAX_DEPTH and (token := _TOKEN.match(text, position)):
        position, depth = token.end(), depth + bool(token[1]) - bool(token[2])
        if not depth:
            return position, True
    return position, False


def _parsed(text: str) -> Any:
    """Strict JSON first: the lenient reader would take a line break to end a string."""
    try:
        return json.loads(as_text(json.loads(text, strict=False)))
    except ValueError:
        try:
            return parse_json_value("reply", text)
        except InputError:
            return None


def find_answer(reply: str, wanted: Collection[KeyPath] = (), kind: type | None = None) -> Any:
    """The last of the values that are of the wanted kind and have the most wanted keys, at any depth.

    What is under the keys plays no part, so that listing several answers is no better than giving one.
    """

    def fit(value: Any) -> tuple[bool, int, bool]:
        is_footnote_mark = isinstance(value, list) and list(map(type, value)) in ([int], [])
        has = sum(_has(value, path) for path in wanted)
        return isinstance(value, kind or object), has, bool(has) or not is_footnote_mark

    return max(reversed([found.value for found in values_in(reply)]), key=fit, default=None)


def key_paths(expected: Any, above: KeyPath = ()) -> Iterator[KeyPath]:
    """The path of every key and list item in an expected value."""
    items = expected.items() if isinstance(expected, dict) else enumerate(expected)
    for key, item in items:
        yield (path := (*above, str(key)))
        if isinstance(item, dict):
            yield from key_paths(item, path)


def _has(value: Any, path: KeyPath) -> bool:
    for step in path:
        if isinstance(value, list):
            if not (re.fullmatch(r"-?\d{1,9}", step) and -len(value) <= int(step) < len(value)):
                return False
            value = value[int(step)]
        elif isinstance(value, dict):
            key = step if step in value else next((k for k in value if k.casefold() == step.casefold()), None)
            if key is None:
                return False
            value = value[key]
        else:
            return False
    return True
