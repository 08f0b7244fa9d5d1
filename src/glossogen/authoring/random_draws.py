"""Random draws that are the same on every machine."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Unplayable(Exception):
    """Raise it in `deal` when the knobs allow no fair case. The run is then refused before it starts."""


def stream(seed: int, round_number: int, purpose: str) -> Random:
    """A random generator that depends on nothing but these three values."""
    # A string seed is hashed with SHA-512, so the draws do not depend on PYTHONHASHSEED.
    return Random(f"{seed}/{round_number}/{purpose}")


def weighted(rng: Random, values: Sequence[T], weights: Sequence[float]) -> T:
    """Draw one of `values`, each with a chance in proportion to its weight."""
    return rng.choices(values, weights)[0]


def draw_certified(
    draw: Callable[[], T], problems: Callable[[T], Iterable[str]], attempts: int
) -> tuple[T, int]:
    """Call `draw` until `problems` finds none, and return that case with the number of draws it took.

    Raises `Unplayable` after `attempts` draws.
    """
    problem = None
    for attempt in range(1, attempts + 1):
        case = draw()
        if (problem := next(iter(problems(case)), None)) is None:
            return case, attempt
    raise Unplayable(f"no fair case in {attempts} draws; in the last, {problem}")
