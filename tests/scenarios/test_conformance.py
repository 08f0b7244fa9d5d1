"""What holds for every built-in scenario."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from glossogen.catalog.config import preset_knobs
from glossogen.catalog.scenarios import load_scenario, presets_of, scenario_entry_points
from glossogen.evaluation.audit import privacy_breaches
from glossogen.models.recording import Recording
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.rehearsal import rehearse
from glossogen.support.errors import InputError
from glossogen.support.text import to_json
from tests.support.game import of_type, play, results

NAMES = list(scenario_entry_points())
PRESETS = [(name, preset) for name in NAMES for preset in presets_of(load_scenario(name))]

every_scenario = pytest.mark.parametrize("name", NAMES)


@pytest.fixture
def seeds(request):
    return range(1, request.config.getoption("seeds") + 1)


def verdicts(name, preset, team, seeds):
    scenario = load_scenario(name)
    knobs = preset_knobs(scenario, preset)
    for seed in seeds:
        yield from results(rehearse(scenario(knobs.model_copy(update={"seed": seed})), team))


def test_there_are_thirteen():
    assert len(NAMES) == 13


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_the_reference_team_wins_every_round_within_the_budget(name, preset, seeds):
    rounds = Counter()
    for result in verdicts(name, preset, "reference", seeds):
        assert result.success, result
        assert result.budget is None or result.characters <= result.budget
        rounds[result.team_id] += 1
    assert set(rounds.values()) == {len(seeds) * preset_knobs(load_scenario(name), preset).round_count}


@every_scenario
@pytest.mark.parametrize("team", ["robust", "silent"])
def test_a_team_played_only_for_its_verdicts_gets_the_same_ones(name, team):
    scenario = load_scenario(name)
    knobs = preset_knobs(scenario, "knobs_default").model_copy(update={"round_count": 4})
    in_full = results(rehearse(scenario(knobs), team))
    assert in_full
    assert results(rehearse(scenario(knobs), team, verdicts_only=True)) == in_full


@pytest.mark.parametrize(("name", "chance"), [("veyru", 5 / 1404), ("container_yard_stacking", 0)])
def test_the_silent_team_wins_no_more_than_chance(name, chance, seeds):
    """In veyru it has five guesses at the star's reading."""
    wins = [result.success for result in verdicts(name, "knobs_default", "silent", seeds)]
    assert sum(wins) / len(wins) <= chance


@every_scenario
def test_the_silent_team_says_nothing(name):
    assert not of_type(play(name, "silent", round_count=3), "message_sent")


@every_scenario
def test_a_run_passes_its_audit(name, cli):
    run = cli("run", name, "--config", "knobs_default", "round_count=3")
    assert (run.code, run.events("run_flagged")) == (0, [])
    assert cli("audit", run.folder, "--json").json == {
        "passed": True,
        "faults": [],
        "scenario_checks_ran": True,
    }


@every_scenario
def test_the_readme_covers_every_seat_tool_knob_and_preset(name, cli):
    described = cli("scenarios", name, "--json").json
    readme = Path(described["readme"]).read_text(encoding="utf-8")
    tools = [tool for seat in described["seats"] for tool in seat["tools"]]
    assert [
        word for word in (*tools, *described["own_knobs"], "knobs_default", "silent") if word not in readme
    ] == []
    assert all(knob.get("description") for knob in described["knobs_schema"]["properties"].values())


@pytest.mark.slow
def test_events_do_not_depend_on_the_hash_seed():
    code = (
        "import hashlib; from tests.scenarios.test_conformance import *\n"
        "for name, preset in PRESETS:\n"
        "  for team in ('reference', 'silent'):\n"
        "    events = ''.join(each.model_dump_json() for each in play(name, team, preset))\n"
        "    print(name, preset, team, hashlib.sha256(events.encode()).hexdigest())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in ("1", "2")
    )
    assert first.splitlines() == second.splitlines()
    assert len(first.splitlines()) == 2 * len(PRESETS)


def drawn_value(schema, usual, rng):
    schema = rng.choice(schema["anyOf"]) if "anyOf" in schema else schema
    if "enum" in schema:
        return rng.choice(schema["enum"])
    low = schema.get("minimum", schema.get("exclusiveMinimum", -2))
    high = min(schema.get("maximum", 30), 30)
    return {
        "boolean": lambda: rng.random() < 0.5,
        "integer": lambda: rng.choice([low, low + 1, rng.randint(int(low), int(high))]),
        "number": lambda: rng.choice([low, high, rng.uniform(low, high)]),
        "array": lambda: [drawn_value(schema.get("items", {}), None, rng) for _ in usual or range(2)],
        "null": lambda: None,
    }.get(schema.get("type"), lambda: usual)()


@every_scenario
@pytest.mark.slow
def test_any_knobs_play_or_are_refused_before_the_run(name):
    scenario, rng = load_scenario(name), Random(name)
    properties = scenario.knobs_class().model_json_schema()["properties"]
    usual = preset_knobs(scenario, "knobs_default").model_dump(mode="json")
    drawable = sorted(set(usual) - {"round_count", "scheduled_events"})
    played = 0
    for _ in range(40):
        drawn = [
            f"{knob}={to_json(drawn_value(properties[knob], usual[knob], rng))}"
            for knob in rng.sample(drawable, 4)
        ]
        try:
            plan = plan_run(
                RunOptions(
                    name,
                    "knobs_default",
                    [*(each for each in drawn if not each.startswith("judge")), "round_count=3"],
                ),
                {},
            )
        except InputError as refusal:
            reasons = refusal.problems
        else:
            played, reasons = played + 1, []
            run = Recording(list(rehearse(plan.new_scenario(), rng.choice(["reference", "silent"]))))
            assert {result.round_number for result in results(run.events)} == {1, 2, 3}, drawn
            assert list(privacy_breaches(run)) == [], drawn
        assert all("cannot be dealt" in each or any(knob in each for knob in usual) for each in reasons), (
            drawn
        )
    assert played >= 4
