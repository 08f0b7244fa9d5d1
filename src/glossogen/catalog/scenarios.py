"""Installed scenarios, and those of `--scenarios`, found through entry points."""

import inspect
from collections.abc import Sequence
from functools import cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from glossogen.catalog.metrics import metric_entry_points
from glossogen.catalog.scenario_folders import add_folders, mount_folders
from glossogen.support.errors import InputError, unknown_name

if TYPE_CHECKING:
    from glossogen.authoring.scenario import AnyScenario

GROUP = "glossogen.scenarios.v1"

_FROM_A_FOLDER = "For one that is not installed, write glossogen --scenarios FOLDER before the command."
_PORT_IT = "Port it to glossogen.authoring.Scenario: see docs/creating-a-scenario.md."


@cache
def scenario_entry_points() -> dict[str, EntryPoint]:
    """By name, importing nothing. A built-in keeps its name if another package claims it."""
    mount_folders()
    found = sorted(entry_points(group=GROUP), key=is_built_in)
    return dict(sorted({point.name: point for point in found}.items()))


def use_folders(folders: Sequence[Path]) -> None:
    """From now on, these packages count as installed: here, and in every process that this one starts."""
    if add_folders(folders):
        forget_packages()


def forget_packages() -> None:
    """Look afresh at what is installed."""
    for found in (scenario_entry_points, find_entry_point, metric_entry_points):
        found.cache_clear()


def provider_of(point: EntryPoint) -> str:
    """The name of the installed package that declares it."""
    return _name_of(point.dist) if point.dist else ""


@cache  # Naming a package reads all its metadata.
def _name_of(package: Distribution) -> str:
    return package.name


def is_built_in(point: EntryPoint) -> bool:
    return point.value.startswith("glossogen.") and provider_of(point) == "glossogen"


def is_scenario_group(group: str) -> bool:
    """True for our entry-point group, and for a misspelled or outdated form of it."""
    return group.startswith("glossogen.scenario")


@cache  # Looking for rivals reads the metadata of every installed package.
def find_entry_point(name: str) -> EntryPoint:
    points = scenario_entry_points()
    if name in points and is_built_in(points[name]):
        return points[name]
    claims = [point for point in entry_points(name=name) if is_scenario_group(point.group)]
    if len(rivals := sorted({provider_of(point) for point in claims if point.group == GROUP})) > 1:
        raise InputError(f"scenario {name!r} is claimed by {' and '.join(rivals)}. Uninstall all but one.")
    if name in points:
        return points[name]
    if claims:
        raise InputError(
            f"{provider_of(claims[0])} declares scenario {name!r} in the entry-point group "
            f"{claims[0].group}. Move it to {GROUP}, and install the package again."
        )
    raise InputError(f"{unknown_name('scenario', name, points)} {_FROM_A_FOLDER}")


def load_scenario(name: str) -> type["AnyScenario"]:
    return load_entry_point(find_entry_point(name))


def load_entry_point(point: EntryPoint) -> type["AnyScenario"]:
    from glossogen.authoring.scenario import Scenario

    which = f"scenario {point.name!r} ({point.value})"
    try:
        loaded = point.load()
    except (Exception, SystemExit) as error:
        if _asks_for_the_old_api(error):
            raise InputError(f"{which} seems written for GlossoGen 0.5: {error}. {_PORT_IT}") from error
        raise InputError(
            f"{which} cannot be loaded: {type(error).__name__}: {error}. Mend or uninstall its package."
        ) from error
    if not (isinstance(loaded, type) and issubclass(loaded, Scenario)):
        raise InputError(f"{which} is not a Scenario subclass. {_PORT_IT}")
    if inspect.isabstract(loaded):
        raise InputError(f"{which} is unfinished. Define {', '.join(sorted(loaded.__abstractmethods__))}.")
    return loaded


def _asks_for_the_old_api(error: BaseException) -> bool:
    module = (error.name or "") if isinstance(error, ImportError) else ""
    return module.startswith("glossogen.") and not module.startswith("glossogen.authoring")


def presets_of(scenario: type["AnyScenario"]) -> dict[str, Path]:
    return {path.stem: path for path in sorted(scenario.folder().glob("knobs_*.json"))}
