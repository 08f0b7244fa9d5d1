"""What the first release stored opens, scores, replays, resumes and forks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from glossogen.journal.reader import read_run
from tests.support.brains import cooperator

FROZEN = Path(__file__).parents[1] / "fixtures/release_1"
FINISHED = [
    folder
    for group in ("scenarios", "looping", "fork", "generated")
    for folder in sorted((FROZEN / group).glob("*/[0-9]*"))
]
PACKAGE = next((FROZEN / "package").iterdir())
METRICS = "round_success,mean_chars_per_round,mean_chars_per_message,message_entropy,code_efficiency"


def copy_of(folder):
    return shutil.copytree(folder, Path(folder.relative_to(FROZEN)))


def log_of(folder):
    return (folder / f"{folder.parent.name}.jsonl").read_bytes()


def scores(measurements):
    return {each["metric_name"]: each["score"] for each in measurements}


@pytest.fixture
def generated(install):
    package = copy_of(PACKAGE).resolve()
    install("reactor_purge", "reactor_purge = reactor_purge.scenario:ReactorPurge", package)
    return package


def test_every_scenario_of_the_release_is_frozen():
    assert len(list((FROZEN / "scenarios").iterdir())) == 13


@pytest.mark.parametrize("frozen", FINISHED, ids=lambda folder: f"{folder.parts[-3]}-{folder.parent.name}")
def test_a_finished_run_opens_scores_replays_resumes_and_forks(frozen, cli, server, generated):
    server.brain, run = cooperator, copy_of(frozen)
    report = json.loads((run / f"{run.parent.name}_report.json").read_text())

    assert cli("show", run, "--full").code == 0
    assert cli("replay", run, "--json").json["confirmed"]
    (scored,) = cli("evaluate", run, "--metrics", METRICS, "--json").json["runs"]
    assert scores(scored["measurements"]) == pytest.approx(scores(report["measurements"]))

    fork = cli("resume-at-round", "--source-run-dir", run, "--round-start", 2, "--json")
    assert (fork.code, fork.json["status"]) == (0, "scenario_complete")

    longer = read_run(run).settings.scenario_config["round_count"] + 1
    extended = cli("run", "--resume", run, f"round_count={longer}", "--json")
    assert (extended.code, extended.json["round_count"]) == (0, longer)
    assert log_of(run).startswith(log_of(frozen))
    assert cli("replay", run).code == 0


def test_repeating_a_runs_first_command_resumes_it_though_its_preset_has_changed(cli):
    (frozen,) = (FROZEN / "scenarios/veyru").iterdir()
    run = copy_of(frozen)
    first = ["run", "veyru", "--config", "knobs_default", "--resume", run]

    assert cli(*first, "max_attempts_per_stage=5").code == 2
    assert cli(*first, "round_count=4").code == 0
    assert read_run(run).settings.scenario_config["max_attempts_per_stage"] is None


def test_a_paused_run_goes_on_and_pays_for_nothing_twice(cli, server):
    (frozen,) = (FROZEN / "paused").glob("*/[0-9]*")
    server.brain, run = cooperator, copy_of(frozen)
    paid = cli("show", run, "--json").json["model_calls"]

    resumed = cli("run", "--resume", run, "--max-tokens", 10**6, "--json")

    assert resumed.json["teams"][0]["score"]["successes"] == 3
    assert resumed.json["model_calls"] == paid + len(server.requests) > paid > 0
    assert any(entry.text == "Trust pays." for entry in server.requests[0].entries)
    assert log_of(run).startswith(log_of(frozen))


@pytest.mark.parametrize("name", ["trust", "newcomer"])
def test_a_finished_sweep_plays_nothing_again(name, cli, server):
    copy_of(FROZEN / "sweep")
    logs = {path: path.read_bytes() for path in Path("sweep").rglob("*.jsonl")}

    again = cli("sweep", f"sweep/{name}.yaml", "--runs-dir", "sweep/runs", "--json")

    assert (again.code, len(again.json["run_ids"]), server.requests) == (0, 4, [])
    assert {path: path.read_bytes() for path in Path("sweep").rglob("*.jsonl")} == logs
    assert cli("analyze", "--runs-dir", "sweep/runs", "--sweep", name, "--json").json["runs"] == 4


@pytest.mark.slow
def test_a_generated_package_validates_and_passes_its_own_tests(cli, generated, tmp_path, monkeypatch):
    assert cli("validate", generated).code == 0
    monkeypatch.setenv("PYTHONPATH", f"{generated}:{tmp_path / 'site'}", prepend=":")
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=generated, capture_output=True, text=True
    )
    assert tested.returncode == 0, tested.stdout
