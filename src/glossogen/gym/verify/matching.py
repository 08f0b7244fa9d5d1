"""Finding the JSON in a reply, and comparing it with what was expected."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

from glossogen.support.text import json_objects_in, without_surrogates

_PATH = re.compile(r"\$?(?:\.?[^.\[\]]++|\[-?\d++\])*+")
_STEP = re.compile(r"[^.\[\]]+")
_LIST_START = re.compile(r'\[\s*[-\d"{\[\]tfn]')


class Missing(Exception):
    """The reply lacks what a criterion looks at. That fails the criterion, negated or not."""


def find_object(reply: str, wanted_keys: Collection[str]) -> dict[str, Any] | None:
    """The last of the objects that have the most wanted keys.

    Values play no part in the choice, so that listing several answers is no better than giving one.
    """
    objects = reversed(list(json_objects_in(reply)))
    return max(objects, key=lambda each: len(each.keys() & set(wanted_keys)), default=None)


def find_list(reply: str, wanted_length: int | None) -> list[Any] | None:
    """The last outermost list. One such as [2] is taken for a footnote mark, if more items are wanted."""
    lists = list(_lists_in(reply))
    answers = [each for each in lists if wanted_length in (None, 1) or list(map(type, each)) != [int]]
    return next(reversed(answers or lists), None)


def _lists_in(reply: str) -> Iterator[list[Any]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while opening := _LIST_START.search(reply, position):
        try:
            found, position = decoder.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = opening.start() + 1
        else:
            yield found


def steps_of(path: str) -> list[str]:
    if not _PATH.fullmatch(path):
        raise ValueError("expected a path such as orders[0].total")
    return _STEP.findall(path.removeprefix("$"))


def value_at(data: Any, path: str) -> Any:
    if data is None:
        raise Missing("the reply holds no JSON")
    for step in steps_of(path):
        try:
            data = data[int(step)] if isinstance(data, list) else data[step]
        except (LookupError, TypeError, ValueError):
            raise Missing(f"there is nothing at {path}") from None
    return data


def differences(expected: Any, actual: Any, path: str = "") -> Iterator[str]:
    """Objects may have more keys than expected. Lists must have the same items in the same order."""
    name = path or "the answer"
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, item in expected.items():
            inner = f"{path}.{key}" if path else key
            yield from differences(item, actual[key], inner) if key in actual else [f"{inner} is missing"]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif isinstance(expected, bool) != isinstance(actual, bool) or composed(expected) != composed(actual):
        yield f"{name} is {shown(actual)}, not {shown(expected)}"


def composed(value: Any) -> Any:
    """An accented letter can be spelled in two ways that look the same."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def as_text(value: Any) -> str:
    return without_surrogates(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def shown(value: Any) -> str:
    text = without_surrogates(json.dumps(value, ensure_ascii=False))
    return text if len(text) <= 80 else text[:77] + "..."
