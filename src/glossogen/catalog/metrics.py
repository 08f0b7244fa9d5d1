"""Metrics of other packages, found through entry points."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import isclass
from typing import Any

from glossogen.catalog.scenario_folders import mount_folders
from glossogen.support.errors import InputError

GROUP = "glossogen.metrics"


@cache
def metric_entry_points() -> dict[str, EntryPoint]:
    """By name, importing nothing."""
    mount_folders()
    return dict(sorted({point.name: point for point in entry_points(group=GROUP)}.items()))


def load_metric(name: str) -> Callable[..., Any]:
    point = metric_entry_points()[name]
    which = f"metric {name!r} ({point.value})"
    try:
        loaded: Callable[..., Any] = point.load()
    except Exception as error:
        raise InputError(
            f"{which} cannot be loaded: {type(error).__name__}: {error}. Mend or uninstall its package."
        ) from error
    if isclass(loaded) or not callable(loaded):
        raise InputError(f"{which} is not a function. docs/metrics.md shows how to write one.")
    return loaded
