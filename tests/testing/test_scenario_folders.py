"""A scenario that is used from its folder, with no install."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from glossogen.catalog.scenario_folders import VARIABLE
from glossogen.catalog.scenarios import load_scenario
from glossogen.server.launching import RunRequest, start_run
from glossogen.server.site import Site
from glossogen.server.stored import StoredRun

FOLDER = "--scenarios", "reactor-purge"
RUN = "run", "reactor_purge", "--config", "knobs_default", "round_count=2"
SWEEP = """
name: purge
scenario: reactor_purge
config: knobs_default
provider: builtin
model: reference
knobs: {round_count: 2}
seeds: [1, 2]
"""


def test_every_command_takes_it(package, cli):
    assert "--scenarios FOLDER" in cli(*RUN).err
    run = cli(*FOLDER, *RUN)
    assert run.verdicts == [True, True]
    assert f"  glossogen --scenarios reactor-purge show {run.folder}" in run.out
    assert len(cli(*FOLDER, "run", "--resume", run.folder, "round_count=3").verdicts) == 3
    fork = cli(*FOLDER, "fork-at-round", "--source-run-dir", run.folder, "--after-round", 1)
    assert fork.verdicts == [True] * 3
    Path("sweep.yaml").write_text(SWEEP)
    assert cli(*FOLDER, "sweep", "sweep.yaml").code == 0
    assert len([*Path("runs/reactor_purge").iterdir()]) == 4
    assert "reactor_purge" in [
        each["name"] for each in cli("--scenarios=reactor-purge", "scenarios", "--json").json
    ]


def test_its_metrics_come_too_and_the_variable_does_the_same(cli, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(Path(__file__).parents[2] / "examples/naming_game"))
    run = cli("run", "naming_game", "--config", "knobs_default", "round_count=2")
    assert cli("evaluate", run.folder, "--metrics", "interactions_to_consensus").code == 0


def test_it_hides_an_installed_copy(package, install, cli):
    shutil.copytree(package.root, "older")
    install("Reactor_Purge", "reactor_purge = reactor_purge.scenario:ReactorPurge", "older")
    assert cli(*FOLDER, *RUN).code == 0
    assert load_scenario("reactor_purge").folder().is_relative_to(package.root)


def test_code_that_would_play_in_its_place_is_refused(installed, cli):
    shutil.copytree(installed.root, "newer")
    load_scenario("reactor_purge")
    assert "which this process has imported from" in cli("--scenarios", "newer", *RUN).err


@pytest.mark.parametrize(
    ("folders", "change", "problem"),
    [
        (["nowhere"], None, "nowhere: no such folder"),
        (["reactor-purge/reactor_purge"], None, "it has no pyproject.toml"),
        (["reactor-purge", "copy"], None, "clashes with the one in"),
        (["reactor-purge"], ("reactor_purge = ", "veyru = "), "in the package glossogen"),
        (
            ["reactor-purge"],
            ("reactor_purge.scenario", "gone.scenario"),
            "no scenario is both declared and there",
        ),
        (["reactor-purge"], ("[project]", "[project"), "pyproject.toml:1"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(folders, change, problem, package, cli):
    shutil.copytree(package.root, "copy")
    if change:
        package.replace("pyproject.toml", *change)
    refused = cli(*(f"--scenarios={each}" for each in folders), *RUN)
    assert (refused.code, problem in refused.err, Path("runs").exists()) == (2, True, False), refused.err


@pytest.mark.slow
def test_other_processes_use_it(package, cli):
    assert cli(*FOLDER, "validate", "reactor_purge").code == 0
    site = Site(Path("runs").resolve(), Path("results"), False, 10.0, 10**6)
    run_id = start_run(site, RunRequest(scenario="reactor_purge")).run_id
    assert StoredRun.find(site.runs_dir, run_id).read().started.scenario_name == "reactor_purge"

    printed = next(line for line in cli(*RUN).out.splitlines() if " show " in line)
    words = shlex.split(printed.replace(" show ", " replay "))
    without = {name: value for name, value in os.environ.items() if name != VARIABLE}
    subprocess.run([sys.executable, "-m", *words], env=without, check=True, capture_output=True)
