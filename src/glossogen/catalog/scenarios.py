"""Installed scenarios, found through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from glossogen.models.errors import InputError, unknown_name

if TYPE_CHECKING:
    from glossogen.authoring.scenario import AnyScenario

GROUP = "glossogen.scenarios.v1"


@cache
def scenario_entry_points() -> dict[str, EntryPoint]:
    """By name, importing nothing. A built-in keeps its name if another package claims it."""
    found = sorted(entry_points(group=GROUP), key=lambda point: point.module.startswith("glossogen."))
    return dict(sorted({point.name: point for point in found}.items()))


def load_scenario(name: str) -> type["AnyScenario"]:
    points = scenario_entry_points()
    if name not in points:
        raise InputError(unknown_name("scenario", name, points))
    return load_entry_point(points[name])


def load_entry_point(point: EntryPoint) -> type["AnyScenario"]:
    from glossogen.authoring.scenario import Scenario

    which = f"scenario {point.name!r} ({point.value})"
    port = "Port it to glossogen.authoring.Scenario: see docs/creating-a-scenario.md."
    try:
        loaded = point.load()
    except Exception as error:
        if isinstance(error, ImportError) and (error.name or "").startswith("glossogen."):
            raise InputError(f"{which} seems written for GlossoGen 0.5: {error}. {port}") from error
        raise InputError(
            f"{which} cannot be loaded: {type(error).__name__}: {error}. Mend or uninstall its package."
        ) from error
    if not (isinstance(loaded, type) and issubclass(loaded, Scenario)):
        raise InputError(f"{which} is not a Scenario subclass. {port}")
    return loaded


def presets_of(scenario: type["AnyScenario"]) -> dict[str, Path]:
    return {path.stem: path for path in sorted(scenario.folder().glob("knobs_*.json"))}
