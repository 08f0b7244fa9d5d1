"""Checks that a seed gives the same game in another process. Resuming a run depends on it."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from hashlib import sha256
from importlib.metadata import EntryPoint
from itertools import zip_longest
from random import Random

from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import load_config, validate_knobs
from glossogen.catalog.scenarios import GROUP, load_entry_point
from glossogen.models.event import RoundAdvanced
from glossogen.testing.chatter import rehearse_chatter
from glossogen.testing.validation.findings import Finding, place_of_definition

# With this process, that makes three hash orders. Two alone often agree on a small set by chance.
HASH_SEEDS = ("1", "2")

_DEEPEST = 12
_CHILD = f"""
import json, sys
sys.path[:] = json.loads(sys.argv[1])
from {__name__} import main
main(*sys.argv[2:])
"""

Fingerprint = list[str]
"""A preset, a round, what was compared there, and its digest."""


def check_determinism(
    point: EntryPoint, scenario: type[AnyScenario], presets: Sequence[str]
) -> Iterator[Finding]:
    command = [sys.executable, "-P", "-c", _CHILD, json.dumps(sys.path), point.value, *presets]
    children = [
        subprocess.Popen(
            command, env=os.environ | {"PYTHONHASHSEED": seed}, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        for seed in (HASH_SEEDS if presets else ())
    ]
    own = fingerprints(scenario, presets) if children else []
    outputs = [child.communicate() for child in children]
    place = place_of_definition(scenario.deal)
    for child, (out, errors) in zip(children, outputs, strict=True):
        if child.returncode:
            last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
            yield Finding(place, f"it cannot be played in a new process: {last_words}", "Mend that error.")
        elif pair := next((pair for pair in zip_longest(own, json.loads(out)) if pair[0] != pair[1]), None):
            preset, round_number, what, _ = pair[0] or pair[1]
            yield Finding(
                place,
                f"with the same seed, {what} differs under another PYTHONHASHSEED.",
                "Draw only from the given rng, sort a set before using its order, and avoid hash().",
                when=f"{preset}, round {round_number}",
            )
            return


def fingerprints(scenario_class: type[AnyScenario], presets: Sequence[str]) -> list[Fingerprint]:
    found: list[Fingerprint] = []
    for preset in presets:
        knobs = validate_knobs(scenario_class, load_config(scenario_class, preset))
        assert knobs
        parts: list[tuple[int, str, object]] = []
        scenario = scenario_class(knobs)
        with suppress(Exception):  # Another check reports a crash. Here it only ends the list early.
            for event in rehearse_chatter(scenario):
                if isinstance(event, RoundAdvanced):
                    parts.append((event.round_number, "the case", _canonical(scenario.round)))
                logged = event.model_dump(mode="json")
                parts.append((event.round_number, f"the event {event.event_type}", logged))
        for number, what, value in parts:
            digest = sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
            found.append([preset, str(number), what, digest])
    return found


def _canonical(value: object, above: tuple[int, ...] = ()) -> object:
    """Convert any state to JSON. Memory addresses and the order of sets and dicts are left out."""
    if isinstance(value, str | int | float | bytes | None):
        return repr(value)
    if id(value) in above or len(above) > _DEEPEST or callable(value):
        return type(value).__name__
    above = (*above, id(value))
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted((_canonical(item, above) for item in items), key=str)
    if isinstance(value, Sequence | Random):
        return [
            _canonical(item, above) for item in (value.getstate() if isinstance(value, Random) else value)
        ]
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    fields = getattr(value, "__dict__", slots)
    return _canonical(fields, above) if fields else type(value).__name__


def main(entry_point_value: str, *presets: str) -> None:
    with redirect_stdout(sys.stderr):
        found = fingerprints(load_entry_point(EntryPoint("validated", entry_point_value, GROUP)), presets)
    print(json.dumps(found))
