"""The installed scenarios, as a server describes them: with no path of this machine."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from glossogen.authoring.layout import Seat
from glossogen.catalog.config import preset_knobs
from glossogen.catalog.scenarios import is_built_in, load_scenario, provider_of, scenario_entry_points
from glossogen.experiments.analysis.fields import Value, flat_knobs
from glossogen.runs.scenario_overview import describe_scenario
from glossogen.server.site import NotFound
from glossogen.support.errors import GlossogenError, unknown_name
from glossogen.support.text import decode_file

DEFAULT_PRESET = "knobs_default"

_NO_TEXT = TypeAdapter(dict[str, bool | int | float | None], config={"strict": True})


def scenario(name: str) -> dict[str, Any]:
    """`readme` is the text itself."""
    points = scenario_entry_points()
    if name not in points:
        raise NotFound(unknown_name("scenario", name, points))
    origin = {"package": provider_of(points[name]), "built_in": is_built_in(points[name])}
    return deepcopy(_described(name, points[name].value)) | origin


def scenarios() -> dict[str, Any]:
    """One that cannot be loaded is listed under `broken`, and spares the others."""
    found, broken = [], {}
    for name in scenario_entry_points():
        try:
            found.append(scenario(name))
        except GlossogenError as error:
            broken[name] = str(error)
    return {"scenarios": found, "broken": broken}


def preset(name: str, preset_name: str) -> dict[str, Any]:
    presets: dict[str, dict[str, Any]] = scenario(name)["presets"]
    if (knobs := presets.get(preset_name.removesuffix(".json"))) is None:
        raise NotFound(unknown_name("preset", preset_name, presets))
    return knobs


def seats_of(name: str, preset_name: str, changes: str) -> Sequence[Seat]:
    """`changes` is JSON. Half-made ones are passed over, and so is text, which a knob may take for a file."""
    scenario_class = load_scenario(name)
    knobs = preset_knobs(scenario_class, preset_name)
    with suppress(ValidationError):
        knobs = knobs.model_validate(knobs.model_dump(mode="json") | _NO_TEXT.validate_json(changes))
    return scenario_class(knobs).seats()


def filterable_knobs(name: str) -> dict[str, Value]:
    return flat_knobs(next(iter(scenario(name)["presets"].values())))


@cache
def _described(name: str, entry_point: str) -> dict[str, Any]:
    described = describe_scenario(name)
    readme = described["readme"]
    return described | {"readme": decode_file(Path(readme).read_bytes(), "replace") if readme else None}
