import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossogen.gym.families.registry import BUILT_IN as FAMILIES
from glossogen.gym.library import SCHEMA_FILES, SHIPPED, load_scenarios
from glossogen.gym.samples.residents import SampleResident
from glossogen.gym.scenario import format_schema
from glossogen.gym.tiers import TIERS, band_of, strategies_of
from glossogen.gym.verify.json_values import find_answer
from tests.gym.support import EXAMPLES, JUDGE, RIGHT, newer, says, scenario, stored, written
from tests.support.server import error

GENERATED = load_scenarios(FAMILIES)


def test_every_tier_and_kind_is_shipped_and_all_are_valid(cli):
    shipped = load_scenarios(["all"])
    assert Counter(each.tier for each in shipped) == dict(zip(TIERS, (2, 3, 3, 3, 4), strict=True))
    assert {"conversation", "actions", "several agents"} <= {each.kind for each in shipped}
    assert {each.id for each in shipped} == set(SHIPPED)
    assert all(
        (each.band, each.strategies) == (band_of(each.tier), strategies_of(each.tier)) for each in shipped
    )
    found = cli("gym", "validate", "all", EXAMPLES / "scenarios", "--json")
    assert found.code == 0, found.out
    assert [each["scenario_id"] for each in found.json if each["unconfirmed"]] == ["conflicting-handover"]
    assert "nominal" in cli("gym", "scenarios").out
    assert "not the protocol's own text" in cli("gym", "scenarios", "cc-028-protocol-test.json").out


def test_the_schema_file_is_current_and_accepts_what_we_ship():
    older, schema = (json.loads(path.read_text()) for path in SCHEMA_FILES)
    assert schema == format_schema()
    by_older, by_newer = map(jsonschema.Draft202012Validator, (older, schema))
    for content in (scenario(), *(json.loads(path.read_text()) for path in SHIPPED.values())):
        by_newer.validate(content)
        assert by_older.is_valid(content) == (content["version"] == "0.1")
    with pytest.raises(jsonschema.ValidationError):
        by_newer.validate(scenario() | {"tier": "t5"})


async def answer_to(task, constraints_read=None):
    return find_answer(await SampleResident("reader", "", constraints_read, 0.0).ask("", task, 1, []))


@pytest.mark.parametrize("family", GENERATED, ids=lambda each: each.id)
@pytest.mark.parametrize("rung", range(5))
@given(seed=st.integers(0, 10**9))
async def test_a_generated_answer_follows_from_the_text_and_needs_the_rungs_rule(family, rung, seed):
    case = family.at_rung(TIERS[rung]).drawn(seed)
    assert case == family.at_rung(TIERS[rung]).drawn(seed)
    assert await answer_to(case.task) == case.verification.expected_output
    if rung:
        assert await answer_to(case.task, constraints_read=rung) != case.verification.expected_output


@pytest.mark.parametrize("family", GENERATED, ids=lambda each: each.id)
@pytest.mark.parametrize("tier", TIERS)
def test_no_one_answer_is_worth_memorising(family, tier):
    answers = Counter(
        str(family.at_rung(tier).drawn(seed).verification.expected_output) for seed in range(100)
    )
    assert max(answers.values()) <= 4


def test_a_file_is_read_as_leniently_as_a_knob_file(cli):
    text = """// Saved on Windows.
    {"id": "adding", "version": 0.1, "tier": "T0", "goal": "Add.",
     "difficulty": {"target_pass_rate": "1.0-0.8"},
     "verification": {"type": "structured_output", "expected_output": {"sum": 5,},},}"""
    Path("adding.json").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert cli("gym", "run", "--scenario", "adding.json", "--target", says(RIGHT)).code == 0
    assert stored()[0].band == (0.8, 1.0)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (scenario(criteria=[], expected_output={}), "checks nothing"),
        (
            scenario(critera=["x"]),
            "adding.json:18: verification: unknown key 'critera'. Did you mean 'criteria'?",
        ),
        (
            scenario(criteria=[{"type": "regexp"}]),
            "verification.criteria.0: expected a sentence, or an object",
        ),
        (scenario(criteria=[{"type": "regex", "pattern": "("}]), "not a regular expression"),
        (scenario(criteria=[{"type": "json_schema", "schema": {"type": "thing"}}]), "not a JSON Schema"),
        (scenario(criteria=[{"type": "python", "function": "os:getcwd"}]), "unknown check 'os:getcwd'"),
        (scenario(criteria=[{"type": "value", "path": "a[", "equals": 1}]), "expected a path"),
        (scenario(criteria=[{"type": "length", "min": 0}]), "needs a min above 0"),
        (
            scenario(criteria=[{"type": "length", "max": 1, "zzz": 1}]),
            "from: by, max, min, negate, of, path, type, unit",
        ),
        (scenario() | {"id": "two words"}, "use only letters"),
        (scenario(type="simulation"), "go together"),
        (
            scenario(type="simulation", simulation={"scenario": "prisoners_dilemma", "seat": "x"}),
            "adding: simulation: unknown seat",
        ),
        (scenario() | {"version": "0.3"}, "version is '0.3'"),
        (scenario() | {"turns": ["Sure?"]}, 'format 0.1 has no turns. Set version to "0.2"'),
        (newer() | {"turns": [{"sey": "Sure?"}]}, "Did you mean 'say'?"),
        (newer() | {"size": 5}, "a size needs a generator"),
        (newer(criteria=[{"type": "agreed"}]), "it needs live participants"),
        (newer(expected_state={"a": 1}), "expected_state needs setup.tools"),
        (newer() | {"setup": {"participants": [{"name": "a", "context": "x"}]}}, "2 to 12 participants"),
        (
            newer() | {"setup": {"tools": [{"name": "a", "description": "A.", "returns": "x.{y}"}]}},
            "unknown parameter 'y'",
        ),
        (scenario() | {"generator": "stock-leger"}, "Did you mean 'stock-ledger'?"),
        (scenario() | {"difficulty": {"target_pass_rate": "80-100"}}, "two rates from 0 to 1"),
        ([1], "expected an object"),
    ],
)
def test_a_bad_file_is_refused_before_anything_starts(cli, content, said):
    run = cli("gym", "run", "--scenario", written(content), "--target", says(RIGHT))
    assert (run.code, Path("results").exists()) == (2, False)
    assert said in run.err
    assert cli("gym", "validate", "adding.json").code == 1


@pytest.mark.parametrize(
    ("verification", "said"),
    [
        ({"criteria": [{"type": "contains", "text": "rude", "negate": True}]}, "an empty reply would pass"),
        ({"criteria": [{"type": "contains", "text": "three"}]}, "an echo of the task would pass"),
        ({"expected_output": {"sum": 5}, "example_answer": {"sum": 4}}, "the example answer fails"),
        (
            {"criteria": [{"type": "json_schema", "schema": {"$ref": "other.json"}}], "example_answer": {}},
            "a check breaks on the example answer: the schema refers to other.json",
        ),
    ],
)
def test_validate_refuses_what_would_measure_nothing(cli, verification, said):
    found = cli("gym", "validate", written(scenario(**verification)))
    assert (found.code, said in found.out) == (1, True)


def test_validate_gives_no_verdict_while_its_judge_is_out(cli, server):
    server.brain = lambda request: error(401, "no")
    found = cli("gym", "validate", "conflicting-handover", *JUDGE)
    assert (found.code, "the judge gave no verdict" in found.out) == (3, True)


def test_a_folder_is_run_whole_but_two_files_cannot_share_an_id(cli):
    written(name="suite/a.json"), written(scenario() | {"id": "other"}, "suite/b.json")
    assert cli("gym", "run", "--scenario", "suite", "--target", says(RIGHT)).code == 0
    assert [trial.scenario_id for trial in stored()] == ["adding", "other"]
    written(name="suite/c.json")
    assert "is also that of" in cli("gym", "run", "--scenario", "suite", "--target", says(RIGHT)).err


def test_the_check_template_works_once_installed(cli, monkeypatch):
    assert cli("gym", "new-check", "adds_up").code == 0
    ((group, points),) = tomllib.loads(Path("adds_up/pyproject.toml").read_text())["project"][
        "entry-points"
    ].items()
    installed = Path("adds_up/adds_up-0.1.0.dist-info")
    installed.mkdir()
    (installed / "METADATA").write_text("Name: adds_up\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nadds_up = {points['adds_up']}\n")
    monkeypatch.syspath_prepend(Path("adds_up").resolve())
    assert cli("gym", "validate", "adds_up/scenario.json").out == "adds_up: ok\n"
    run = cli("gym", "run", "--scenario", "adds_up/scenario.json", "--target", says('{"shares": [1, 2, 3]}'))
    assert (run.code, "the shares add up to 6" in run.out) == (1, True)
    Path("faulty.json").write_text(Path("adds_up/scenario.json").read_text().replace('"total"', '"totl"'))
    run = cli("gym", "run", "--scenario", "faulty.json", "--target", says('{"shares": [1, 2, 3]}'))
    assert (run.code, "raised TypeError" in run.out) == (3, True)
    assert cli("gym", "new-check", "adds_up").code == 2


def test_init_makes_a_folder_in_which_the_first_command_works(cli, settle_in, monkeypatch):
    settle_in(SampleResident("scout", "", None, 0.0))
    assert cli("gym", "init", "mine").code == 0
    monkeypatch.chdir("mine")
    first = "gym run --scenario scenarios/cc-028-protocol-test.json --target scout --wait 30"
    assert cli(*first.split()).code == 0
    assert {each.id for each in load_scenarios(["scenarios"])} == set(SHIPPED)
    assert all(Path("scenarios", each.name).exists() for each in SCHEMA_FILES)
    Path("verification/my_check/my_check.py").write_text("mine")
    assert "Wrote 0 files" in cli("gym", "init").out
    assert Path("verification/my_check/my_check.py").read_text() == "mine"


def test_the_manuals_scenarios_are_valid(cli):
    manual = (EXAMPLES.parents[1] / "docs/gym-behaviour.md").read_text()
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)):
        Path(f"{number}.yaml").write_text(text)
    assert cli("gym", "validate", ".").out.count(": ok\n") == 3
