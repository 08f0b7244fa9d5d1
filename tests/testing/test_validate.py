import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from glossogen.catalog.scenarios import is_built_in, load_scenario, presets_of, scenario_entry_points
from glossogen.testing.validation import determinism

HASH_SEEDS = determinism.HASH_SEEDS
BUILT_INS = [name for name, point in scenario_entry_points().items() if is_built_in(point)]
BRIEFING = "prompts/briefing.jinja"
DEAL = "return Round(safe_lever=rng.randint(1, self.knobs.levers))"
HATCH = 'packages = ["reactor_purge"]'
QUESTION = json.dumps([{"id": "q", "agent_role_filter": "analyst", "inputs": {"lever": 3}}])


@pytest.fixture(autouse=True)
def no_other_processes(monkeypatch):
    """They take most of the time, so only the tests that are about them start any."""
    monkeypatch.setattr(determinism, "HASH_SEEDS", ())


def method(source):
    return ("append", "scenario.py", f"\n    def {source}\n")


def meanings(yielded):
    source = f"\n    @classmethod\n    def meanings(cls, played): yield {yielded}\n"
    return [
        ("replace", "scenario.py", "Channel, Refused", "Channel, Meaning, Refused"),
        ("append", "scenario.py", source),
    ]


def event(name, body):
    return ("append", "events.py", f"\n\nclass {name}(EventBase):\n    {body}\n")


MISTAKES = {
    "a channel names a seat that does not exist": (
        [("replace", "scenario.py", '"analyst", "operator"]', '"analyst", "operator", "operater"]')],
        "scenario.py:30: channel 'link' names an unknown seat 'operater'.\n  Did you mean 'operator'?",
    ),
    "two seats have one id": (
        [("replace", "scenario.py", 'Seat("analyst"),', 'Seat("analyst"), Seat("analyst"),')],
        "two seats have the id 'analyst'",
    ),
    "a seat appears later": (
        [
            (
                "replace",
                "scenario.py",
                'Seat("analyst"),',
                'Seat("analyst"), *[Seat("x")] * (self.round_number == 3),',
            )
        ],
        "the seats' ids or roles change. (round 3)",
    ),
    "a tool is not marked": ([("replace", "scenario.py", "    @tool\n", "")], "pull_lever needs @tool"),
    "the roles disagree with the seats": (
        [method("get_agent_roles(self): return {'analyst': 'Analyst'}")],
        "get_agent_roles() gives {'analyst': 'Analyst'}, but the seats are",
    ),
    "a second preset is out of range": (
        [("write", "knobs_hard.json", '{"extends": "knobs_default",\n"levers": 1}')],
        "reactor_purge/knobs_hard.json:2: levers is 1",
    ),
    "a preset is not JSON": (
        [("write", "knobs_hard.json", '{"levers" 1}')],
        "knobs_hard.json:1: not valid JSON",
    ),
    "only the last briefing fails": (
        [("append", BRIEFING, "{% if round_number == 5 %}{{ finale }}{% endif %}")],
        "briefing.jinja:10: UndefinedError: 'finale' is undefined. (knobs_default, round 5, analyst)",
    ),
    "the last outcome is misread, in a preset of one round": (
        [("replace", BRIEFING, "last.success", "last.won"), ("replace", "knobs_default.json", ": 5", ": 1")],
        "has no attribute 'won'. (knobs_default, round 2, analyst)",
    ),
    "a discussion that no preset holds has no template": (
        [
            (
                "replace",
                "scenario.py",
                "primary=True)",
                'primary=True), Channel("after", ["analyst"], postmortem=True)',
            )
        ],
        "there is neither analyst_postmortem.jinja nor postmortem.jinja",
    ),
    "a template that play never reaches does not parse": (
        [("write", "prompts/rare.jinja", "{% if %}"), method("rare(self): return self.render('rare.jinja')")],
        "rare.jinja:1: it does not parse",
    ),
    "scoring raises": ([method("score(self): return [1 / 0]")], "scenario.py:56: ZeroDivisionError"),
    "score() returns no list": (
        [method("score(self): return Result(success=True)")],
        "scenario.py:56: score() returns Result(",
    ),
    "score() leaves out the team": (
        [method("score(self): return []")],
        "(knobs_default, round 1)\n  That line is glossogen's.",
    ),
    "view() returns nothing": ([method("view(self, seat): pass")], "scenario.py:56: view() returns None."),
    "seats() returns names": (
        [method("seats(self): return ['analyst']")],
        "scenario.py:56: seats() returns ['analyst']. (knobs_default)\n  Return a list of Seat.",
    ),
    "budget() returns a number": ([method("budget(self): return 9")], "scenario.py:56: budget() returns 9."),
    "meanings() reads an event that is not there": (
        meanings("Meaning('analyst', {'lever': played.events[999]})"),
        "scenario.py:57: IndexError: list index out of range. (knobs_default, round 1)",
    ),
    "meanings() yields a bare dict": (meanings("{'lever': 3}"), "yields something other than a Meaning"),
    "meanings() misnames a seat": (
        meanings("Meaning('analist', {'lever': 3})"),
        "yields a meaning for an unknown seat 'analist'. (knobs_default, round 1)\n  Did you mean 'analyst'?",
    ),
    "a meaning holds a set": (
        meanings("Meaning('analyst', {'levers': {1, 2}})"),
        "the attribute 'levers' with a value that cannot be read",
    ),
    "a meaning uses a name twice": (
        meanings("Meaning('analyst', {'lever': 1, 'panels': [{'lever': 2}, {'lever': 3}]})"),
        "yields two attributes called 'lever'",
    ),
    "signalled() raises": ([method("signalled(self, played): 1 / 0")], "scenario.py:56: ZeroDivisionError"),
    "a program misnames a tool": (
        [("replace", "reference.py", '"pull_lever"', '"pul_lever"')],
        "first in round 1, where operator's pul_lever was refused",
    ),
    "the entry point misnames the class": (
        [("replace", "pyproject.toml", ":ReactorPurge", ":Reactor")],
        "names Reactor, which reactor_purge.scenario does not define",
    ),
    "two probes have one id": (
        [("write", "probe_questions.json", json.dumps(json.loads(QUESTION) * 2))],
        "two questions for analyst have the id 'q'",
    ),
    "a probe is no object": (
        [("write", "probe_questions.json", '["why?"]')],
        "expected an object with the keys id, agent_role_filter, inputs",
    ),
    "a tool raises": (
        [("replace", "scenario.py", 'return "Pulled."', "return {}[lever]")],
        "(knobs_default, round 1, reference team)",
    ),
    "two events share a type": (
        [event("Again", 'event_type: Literal["lever_pulled"] = "lever_pulled"')],
        "Again shares the event_type 'lever_pulled' with LeverPulled",
    ),
    "an event takes one of the platform's types": (
        [event("Ended", 'event_type: Literal["round_ended"] = "round_ended"')],
        "with the platform's RoundEnded",
    ),
    "an event's type is no literal": (
        [event("Vague", 'event_type: str = "vague"')],
        "no parser can tell Vague",
    ),
    "an event's field cannot be parsed": (
        [event("Odd", 'event_type: Literal["odd"] = "odd"\n    part: "Nowhere"')],
        "no parser can be built for Odd",
    ),
    "events.py imports the platform, and cannot itself be imported": (
        [("append", "events.py", "from glossogen.authoring import Seat\nraise SystemExit\n")],
        "events.py:10: events.py imports glossogen.authoring",
    ),
    "events.py imports it through a sibling": (
        [("append", "events.py", "from . import reference\n")],
        "reference.py:1: events.py imports, through reference.py, glossogen.authoring",
    ),
    "a probe has no template": (
        [("write", "probe_questions.json", QUESTION)],
        "neither analyst_probe.jinja nor probe.jinja",
    ),
    "a probe template has no bank": (
        [("write", "prompts/probe.jinja", "?")],
        "probe_questions.json: it is missing",
    ),
    "a probe lacks an input": (
        [("write", "probe_questions.json", QUESTION), ("write", "prompts/probe.jinja", "{{ dial }}")],
        "'dial' is undefined. (question q)",
    ),
    "a probe is for nobody": (
        [("write", "probe_questions.json", QUESTION.replace("analyst", "pilot"))],
        "probe_questions.json:1: unknown role 'pilot'",
    ),
    "an explanation is for nobody": ([("write", "prompts/link_explain.jinja", "?")], "unknown role 'link'"),
    "the judges cannot be read": (
        [method("get_judge_models(self): return [self.knobs.judge_model]")],
        "(reading get_judge_models())",
    ),
    "hatch excludes the prompts": (
        [("replace", "pyproject.toml", HATCH, HATCH + '\nexclude = ["*.jinja"]')],
        "a wheel would lack prompts/briefing.jinja, prompts/system.jinja.",
    ),
    "git ignores the presets": (
        [("append", ".gitignore", "*.json\n")],
        "a wheel would lack knobs_default.json.",
    ),
    "setuptools has no package data": (
        [("replace", "pyproject.toml", "hatchling.build", "setuptools.build_meta")],
        "[tool.setuptools.package-data]",
    ),
    "the group is wrong": (
        [("replace", "pyproject.toml", "scenarios.v1", "scenarios")],
        "pyproject.toml:14: reactor_purge is in the entry-point group glossogen.scenarios,",
    ),
    "no scenario is declared": (
        [("replace", "pyproject.toml", "glossogen.scenarios.v1", "x")],
        "declares no scenario",
    ),
    "the module is not there": (
        [("replace", "pyproject.toml", ".scenario:", ".game:")],
        "is not in this folder",
    ),
    "__init__.py is not empty": ([("write", "__init__.py", "VERSION = 1\n")], "__init__.py: it is not empty"),
    "a built-in has the name": (
        [("replace", "pyproject.toml", 'reactor_purge = "', 'veyru = "')],
        "the name 'veyru' is taken by a built-in",
    ),
    "no template shows a key": (
        [("replace", "scenario.py", "**told}", '"hint": 1, **told}')],
        "view() gives analyst the key 'hint', and no template shows it",
    ),
    "the reference team loses": (
        [("replace", "reference.py", "int(heard) if", "int(heard) % 8 + 1 if")],
        "the reference team loses 5 of 5, first in round 1",
    ),
    "a role has no program": (
        [("replace", "reference.py", '"analyst": analyst, ', "")],
        "no program plays analyst",
    ),
    "it is written for 0.5": (
        [("write", "scenario.py", "from glossogen.scenario_protocol import SimulationScenario\n")],
        "seems written for GlossoGen 0.5",
    ),
    "it does not compile": ([("append", "scenario.py", "def (\n")], "scenario.py:55: SyntaxError"),
}

WARNINGS = {
    "the silent team wins too": (
        [method("score(self): return [Result(success=True)]")],
        "the silent team wins every round too",
    ),
    "a key reaches a seat whose branch does not show it": (
        [("replace", "scenario.py", "**told}", '"safe_lever": self.round.safe_lever, **told}')],
        "view() gives operator the key 'safe_lever'",
    ),
    "boards() raises": ([method("boards(self, played): yield 1 / 0")], "scenario.py:56: ZeroDivisionError"),
    "seat_boards() yields text": (
        [method("seat_boards(self, played, seat_id): yield seat_id")],
        "scenario.py:56: it yields something other than a Board.",
    ),
    "glossogen would come from an index": (
        [("replace", "pyproject.toml", "dependencies = []", 'dependencies = ["glossogen[testing]>=1"]')],
        "a stranger's package",
    ),
    "the build backend is unknown": (
        [("replace", "pyproject.toml", "hatchling.build", "mesonpy")],
        "what mesonpy would put in a wheel cannot be read",
    ),
}


def plant(package, edits):
    for action, *arguments in edits:
        getattr(package, action)(*arguments)


@pytest.mark.parametrize(("edits", "expected"), MISTAKES.values(), ids=MISTAKES)
def test_a_planted_mistake_fails(cli, package, edits, expected):
    plant(package, edits)
    outcome = cli("validate", "./reactor-purge")
    assert (outcome.code, outcome.err) == (1, "")
    assert expected in outcome.out.partition("\nwarning: ")[0]


@pytest.mark.parametrize(("edits", "expected"), WARNINGS.values(), ids=WARNINGS)
def test_a_doubtful_choice_passes_with_a_warning(cli, package, edits, expected):
    plant(package, edits)
    outcome = cli("validate", "./reactor-purge")
    assert outcome.code == 0
    assert expected in outcome.out
    assert outcome.out.endswith("passed, 1 warning.\n")


def test_every_failure_is_reported_once_with_its_place_and_mend(cli, package):
    chosen = ["only the last briefing fails", "two events share a type", "__init__.py is not empty"]
    chosen += ["the group is wrong", "a second preset is out of range", "the roles disagree with the seats"]
    plant(package, [edit for name in chosen for edit in MISTAKES[name][0]])
    package.append("prompts/system.jinja", "{{ motto }}")
    package.append("scenario.py", "\nprint('noise')\n")
    report = cli("validate", "reactor-purge/", "--json").json
    assert not report["passed"]
    assert len(report["findings"]) == len(chosen) + 1
    assert all(each["place"] and each["mend"] for each in report["findings"])


@pytest.mark.parametrize(
    ("settings", "manifest", "lacks"),
    [
        ('[tool.setuptools.package-data]\n"*" = ["*.json", "prompts/*.jinja"]', "", None),
        (
            '[tool.setuptools.package-data]\nreactor_purge = ["*.json", "*.jinja"]',
            "",
            "prompts/briefing.jinja",
        ),
        ('[tool.setuptools.package-data]\n"*" = ["*.json", "*.jinja"]', "", None),
        ("", "graft reactor_purge", None),
        ("", "recursive-include reactor_purge *.jinja", "knobs_default.json"),
        ("", "graft reactor_purge\nglobal-exclude *.json", "knobs_default.json"),
        ('[tool.setuptools.packages.find]\ninclude = ["other*"]', "graft reactor_purge", "__init__.py"),
    ],
)
def test_setuptools_settings_are_read(cli, package, settings, manifest, lacks):
    package.replace("pyproject.toml", "hatchling.build", "setuptools.build_meta")
    package.append("pyproject.toml", settings)
    (package.root / "MANIFEST.in").write_text(manifest)
    assert (f"would lack {lacks}" if lacks else "passed.") in cli("validate", "./reactor-purge").out


def test_a_src_layout_passes(cli, package):
    (package.root / "src").mkdir()
    (package.root / "reactor_purge").rename(package.root / "src/reactor_purge")
    assert 'packages = ["src/reactor_purge"]' in cli("validate", package.root).out
    package.replace("pyproject.toml", HATCH, 'packages = ["src/reactor_purge"]')
    assert cli("validate", package.root).code == 0


@pytest.mark.parametrize(
    ("deal", "code"),
    [
        ("return Round(int(rng.choice(list(set('12345678')))))", 1),
        ("case = Round(rng.randint(1, 8)); case.labels = set('abcdefgh'); return case", 0),
    ],
)
def test_a_case_may_hold_a_set_but_not_depend_on_its_order(cli, package, monkeypatch, deal, code):
    monkeypatch.setattr(determinism, "HASH_SEEDS", HASH_SEEDS)
    package.replace("scenario.py", DEAL, deal)
    outcome = cli("validate", "./reactor-purge")
    assert outcome.code == code
    assert ("the case differs under another PYTHONHASHSEED" in outcome.out) == bool(code)


def test_credentials_are_hidden_and_everything_is_put_back(cli, package, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    package.replace("scenario.py", DEAL, f"import os; os.environ['ANTHROPIC_API_KEY']; {DEAL}")
    path = list(sys.path)
    assert "KeyError: 'ANTHROPIC_API_KEY'" in cli("validate", "./reactor-purge").out
    assert (os.environ["ANTHROPIC_API_KEY"], sys.path) == ("a-key", path)
    assert "reactor_purge" not in sys.modules


def test_an_installed_package_validates_by_name_and_by_folder(cli, installed):
    assert cli("validate", "reactor_purge").out == "reactor_purge: passed.\n"
    assert cli("validate", "./reactor-purge").code == 0


@pytest.mark.parametrize(
    ("target", "expected"),
    [("reactor-purge", "write ./reactor-purge"), ("./nowhere", "no such folder"), (".", "no pyproject.toml")],
)
def test_a_target_that_is_not_there_is_bad_input(cli, package, target, expected):
    outcome = cli("validate", target)
    assert outcome.code == 2
    assert expected in outcome.err


@pytest.mark.parametrize("name", BUILT_INS)
def test_every_built_in_validates(cli, name):
    outcome = cli("validate", name)
    assert outcome.code == 0, outcome.out


def fingerprints_of_the_built_ins():
    scenarios = map(load_scenario, BUILT_INS)
    return [determinism.fingerprints(each, sorted(presets_of(each))) for each in scenarios]


def test_every_built_in_is_the_same_under_another_hash_seed():
    """What `validate` compares, from one process for all of them."""
    code = f"from {__name__} import *; print(json.dumps(fingerprints_of_the_built_ins()))"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": HASH_SEEDS[0]},
        stdout=subprocess.PIPE,
    ) as child:
        own = fingerprints_of_the_built_ins()
        assert json.load(child.stdout) == own
    assert all(own)
