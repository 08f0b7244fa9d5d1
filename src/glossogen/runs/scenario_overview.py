"""A scenario as someone choosing one wants to see it."""

from typing import Any

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.tools import Tool
from glossogen.catalog.config import preset_knobs
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.engine.prompting import open_channels
from glossogen.runs.scenario_errors import scenario_code
from glossogen.support.errors import InputError


def describe_scenario(name: str) -> dict[str, Any]:
    """The seats are those of the first preset, which is `knobs_default` if there is one."""
    scenario_class = load_scenario(name)
    names = sorted(presets_of(scenario_class), key=lambda preset: preset != "knobs_default")
    if not names:
        raise InputError(f"scenario {name!r} has no knobs_*.json preset in {scenario_class.folder()}.")
    with scenario_code(name):
        presets = {preset: preset_knobs(scenario_class, preset) for preset in names}
        scenario = scenario_class(presets[names[0]])
        knobs_class, readme = scenario_class.knobs_class(), scenario_class.folder() / "README.md"
        return {
            "name": name,
            "description": scenario.description(),
            "seats": [
                {
                    "id": seat.id,
                    "name": seat.name,
                    "team": seat.team,
                    "channels": [each.id for each in open_channels(scenario) if seat.id in each.audience],
                    "tools": [Tool.of(method).spec.name for method in seat.tools],
                }
                for seat in scenario.seats()
            ],
            "presets": {preset: knobs.model_dump(mode="json") for preset, knobs in presets.items()},
            "own_knobs": [knob for knob in knobs_class.model_fields if knob not in BaseKnobs.model_fields],
            "knobs_schema": knobs_class.model_json_schema(),
            "readme": str(readme) if readme.is_file() else None,
        }
