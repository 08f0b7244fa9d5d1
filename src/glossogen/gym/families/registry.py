"""The built-in families, and those that outside packages add."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from importlib.metadata import entry_points
from random import Random

from pydantic import TypeAdapter

from glossogen.gym.families.family import Case, Family
from glossogen.gym.families.ledger import Ledger
from glossogen.gym.families.routing import Routing
from glossogen.gym.families.votes import Votes
from glossogen.support.errors import InputError, unknown_name

_FAMILIES_GROUP = "glossogen.gym_families"
BUILT_IN: dict[str, type[Family]] = {"stock-ledger": Ledger, "message-routing": Routing, "vote-tally": Votes}


@cache
def load_family(name: str) -> Callable[[Random, int], object]:
    """Raises `ValueError`. A built-in family keeps its name if a package claims it."""
    if name in BUILT_IN:
        return lambda rng, size: asdict(BUILT_IN[name].at_size(rng, size))
    installed = entry_points(group=_FAMILIES_GROUP)
    if name not in installed.names:
        raise ValueError(unknown_name("generator", name, {*BUILT_IN, *installed.names}))
    try:
        family: Callable[[Random, int], object] = installed[name].load()
    except Exception as error:
        raise ValueError(f"the generator {name} cannot be loaded: {type(error).__name__}: {error}") from error
    return family


def draw_sized(name: str, seed: int, size: int) -> Case:
    try:
        case = TypeAdapter(Case).validate_python(load_family(name)(Random(f"{name} {seed} {size}"), size))
    except Exception as error:
        raise InputError(
            f"the generator {name} failed at size {size}: {type(error).__name__}: {str(error)[:300]}"
        ) from error
    if not case.answer:
        raise InputError(f"the generator {name} gave an empty answer at size {size}, so it checks nothing.")
    return case
