"""The code in the two guides is run as it stands."""

import inspect
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from glossogen.authoring import Scenario, Table, templates
from glossogen.testing.validation import determinism

DOCS = Path(__file__).parents[2] / "docs"
CREATING, TESTING = ((DOCS / f"{verb}-a-scenario.md").read_text() for verb in ("creating", "testing"))


def blocks(guide):
    """Each one's language, file name and text."""
    return re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', guide, re.MULTILINE | re.DOTALL)


def test_creating_a_scenario(cli, install, monkeypatch):
    monkeypatch.setattr(determinism, "HASH_SEEDS", ())
    outputs = []
    for language, file, text in blocks(CREATING):
        if language != "sh":
            Path(file).write_text(text)
            continue
        for program, *words in map(shlex.split, text.splitlines()):
            if program == "glossogen":
                templates.environment.cache_clear()  # A user's commands are each a new process.
                templates._first_of.cache_clear()
                outputs.append(outcome := cli(*words))
                assert outcome.code == 0, outcome
            elif program == "cd":
                monkeypatch.chdir(*words)
            elif program == "pip":
                install("reactor_purge", "reactor_purge = reactor_purge.scenario:ReactorPurge", Path.cwd())
            else:
                assert program == "pytest"  # The test of the wheel does a real install, and runs these.
    assert [each.out for each in outputs[-2:]] == ["3 templates: passed.\n", ".: passed.\n"]


@pytest.mark.parametrize("name", re.findall(r"def (test_\w+)", TESTING))
async def test_testing_a_scenario(name, installed, request):
    code = next(text for _, _, text in blocks(TESTING) if name in text)
    exec(code, defined := {})
    outcome = defined[name](*map(request.getfixturevalue, inspect.signature(defined[name]).parameters))
    if inspect.isawaitable(outcome):
        await outcome


def test_the_setting_in_the_guide_is_the_one_generated(package):
    [setting] = [tomllib.loads(text) for language, _, text in blocks(TESTING) if language == "toml"]
    generated = tomllib.loads(package.path("pyproject.toml").read_text())
    assert setting["tool"]["pytest"] == generated["tool"]["pytest"]


def test_the_reference_names_the_whole_api():
    plumbing = {"ask_judge", "folder", "knobs_class", "prompts_folder"}
    public = {name for owner in (Scenario, Table) for name in vars(owner) if not name.startswith("_")}
    assert [name for name in public - plumbing if not re.search(rf"[`. ]{name}[`(]", CREATING)] == []
