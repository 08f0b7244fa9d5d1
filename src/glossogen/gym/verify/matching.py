"""Looking into JSON by a path, and comparing it with what was expected."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from glossogen.gym.verify.text import folded
from glossogen.support.text import without_surrogates

_PATH = re.compile(r"\$?(?:\.?[^.\[\]]++|\[-?\d++\])*+")
_STEP = re.compile(r"[^.\[\]]+")


class Missing(Exception):
    """The reply lacks what a criterion looks at. That fails the criterion, negated or not."""


def steps_of(path: str) -> list[str]:
    if not _PATH.fullmatch(path):
        raise ValueError("expected a path such as orders[0].total")
    return _STEP.findall(path.removeprefix("$"))


def value_at(data: Any, path: str) -> Any:
    if data is None:
        raise Missing("the reply holds no JSON")
    return follow(data, steps_of(path))


def follow(data: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        try:
            data = data[int(step)] if isinstance(data, list) else data[step]
        except (LookupError, TypeError, ValueError):
            raise Missing(f"there is nothing at {'.'.join(steps)}") from None
    return data


@dataclass(frozen=True)
class Matcher:
    """Objects may have more keys than expected. Lists must have the same items."""

    ignore_case: bool = False
    ignore_order: bool = False

    def matches(self, expected: Any, actual: Any) -> bool:
        return not any(self.differences(expected, actual))

    def same(self, first: Any, second: Any) -> bool:
        return self.matches(first, second) and self.matches(second, first)

    def differences(self, expected: Any, actual: Any, path: str = "") -> Iterator[str]:
        if isinstance(expected, dict) and isinstance(actual, dict):
            by_plain_key = {self._plain(key): item for key, item in actual.items()}
            for key, item in expected.items():
                inner = f"{path}.{key}" if path else key
                if self._plain(key) in by_plain_key:
                    yield from self.differences(item, actual.get(key, by_plain_key[self._plain(key)]), inner)
                else:
                    yield f"{inner} is missing"
        elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
            if not self.ignore_order:
                for index, (wanted, item) in enumerate(zip(expected, actual, strict=True)):
                    yield from self.differences(wanted, item, f"{path}[{index}]")
            elif expected and not self._can_be_paired(expected, actual):
                yield f"{path or 'the answer'} is {shown(actual)}, not {shown(expected)} in any order"
        elif isinstance(expected, bool) != isinstance(actual, bool) or (
            self._plain(expected) != self._plain(actual)
        ):
            yield f"{path or 'the answer'} is {shown(actual)}, not {shown(expected)}"

    def _plain(self, value: Any) -> Any:
        return folded(value, ignore_case=self.ignore_case) if isinstance(value, str) else value

    def _can_be_paired(self, expected: list[Any], actual: list[Any]) -> bool:
        """One item may match several expected subsets, so taking the first that fits would not do."""
        from scipy.optimize import linear_sum_assignment

        clashes = [[0 if self.matches(wanted, item) else 1 for item in actual] for wanted in expected]
        return not any(
            clashes[row][column] for row, column in zip(*linear_sum_assignment(clashes), strict=True)
        )


def as_text(value: Any) -> str:
    return without_surrogates(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def shown(value: Any) -> str:
    text = without_surrogates(json.dumps(value, ensure_ascii=False))
    return text if len(text) <= 80 else text[:77] + "..."
