"""Random draws that are the same on every machine."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Unplayable(Exception):
    """Raise it while dealing when the knobs allow no fair case. The run is refused before it starts."""


def stream(seed: int, round_number: int, purpose: str) -> Random:
    # A string seed goes through SHA-512, so PYTHONHASHSEED has no say.
    return Random(f"{seed}/{round_number}/{purpose}")


def weighted(rng: Random, values: Sequence[T], weights: Sequence[float]) -> T:
    return rng.choices(values, weights)[0]


def draw_certified(
    draw: Callable[[], T], problems: Callable[[T], Iterable[str]], attempts: int
) -> tuple[T, int]:
    """Draw until a case has no problems. Returns it with the number of draws that it took."""
    problem = None
    for attempt in range(1, attempts + 1):
        case = draw()
        if (problem := next(iter(problems(case)), None)) is None:
            return case, attempt
    raise Unplayable(f"no fair case in {attempts} draws; in the last, {problem}")
