"""`glossogen scenarios`."""

from typing import Annotated, Any

from typer import Argument, Option

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.cli.shared.flags import Json
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.runs.scenario_overview import describe_scenario
from glossogen.support.errors import GlossogenError, InputError
from glossogen.support.text import to_json


def scenarios(
    name: Annotated[str | None, Argument(help="Show this one's seats, presets and knobs.")] = None,
    schema: Annotated[bool, Option("--schema", help="Print only the JSON Schema of its knobs.")] = False,
    as_json: Json = False,
) -> None:

    if name:
        described = describe_scenario(name)
        if schema or as_json:
            print_json(described["knobs_schema"] if schema else described)
        else:
            _print_one(described)
        return
    if schema:
        raise InputError("--schema needs a scenario's name.")
    found = []
    for each in scenario_entry_points():
        try:
            found.append(describe_scenario(each))
        except GlossogenError as error:
            say(f"warning: {error}", "yellow", stderr=True)
    if as_json:
        print_json(found)
    else:
        rows = [[each["name"], str(len(each["seats"])), each["description"].split("\n")[0]] for each in found]
        print_table(["Scenario", "Seats", ""], rows, right=(1,), whole=(0,))


def _print_one(described: dict[str, Any]) -> None:

    def short(value: object) -> str:
        text = value if isinstance(value, str) and value.isidentifier() else to_json(value)
        return text if len(text) <= 30 else text[:27] + "..."

    presets = described["presets"]
    first, defaults = next(iter(presets.items()))
    say(described["name"], "bold")
    say(described["description"] + "\n", wrap=True)
    seats = [
        [each["id"], ", ".join(each["channels"]), ", ".join(each["tools"])] for each in described["seats"]
    ]
    print_table(["Seat", "Channels", "Own tools"], seats, whole=(0,))
    say()
    changes = [
        [
            preset,
            " ".join(f"{knob}={short(value)}" for knob, value in knobs.items() if value != defaults[knob]),
        ]
        for preset, knobs in presets.items()
    ]
    print_table(["Preset", f"Changes from {first}"], changes, whole=(0,))
    say()
    properties = described["knobs_schema"]["properties"]
    own_first = sorted(defaults, key=lambda knob: knob not in described["own_knobs"])
    say(f"  Knobs, as in {first}", "bold")
    for knob in own_first:
        say(f"  {knob}={to_json(defaults[knob])}", "cyan")
        if description := properties.get(knob, {}).get("description"):
            say(f"      {description}", wrap=True)
    say(f"\nPlay it:      {command('run', described['name'], '--config', first)}")
    say(f"JSON Schema:  {command('scenarios', described['name'], '--schema')}")
    if described["readme"]:
        say(f"The rules:    {described['readme']}")
