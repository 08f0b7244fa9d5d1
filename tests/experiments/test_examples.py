"""The paper's studies and the example packages, played small."""

import json
import shutil
import tomllib
from itertools import groupby
from math import log
from pathlib import Path
from statistics import fmean, linear_regression
from zipfile import ZipFile

import pytest
import yaml

from glossogen.catalog.metrics import metric_entry_points
from glossogen.models.event import RoundResultRecorded
from glossogen.runs.rehearsal import rehearse
from tests.support.brains import WAIT, say
from tests.support.game import build, play, results
from tests.support.wire import Reply

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDIES = sorted((EXAMPLES / "paper").glob("*.yaml"))
OPEN_MODEL = "meta-llama/Llama-3.3-70B-Instruct"


@pytest.fixture
def packages(install):
    for name in ("naming_game", "iterated_learning"):
        groups = tomllib.loads((EXAMPLES / name / "pyproject.toml").read_text())["project"]["entry-points"]
        for number, (group, points) in enumerate(groups.items()):
            lines = "\n".join(f"{key} = {value}" for key, value in points.items())
            install(f"{name}{number}", lines, EXAMPLES / name, group)
    metric_entry_points.cache_clear()
    yield
    metric_entry_points.cache_clear()


@pytest.fixture
def open_model(server, monkeypatch):
    monkeypatch.setenv(
        "SELF_HOSTED_BASE_URLS", json.dumps({OPEN_MODEL: server.environment["OPENAI_BASE_URL"]})
    )


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_each_study_is_priced_before_anything_is_played(study, cli):
    price = ["--price", f"{OPEN_MODEL}=0.5/0.5"] if OPEN_MODEL in study.read_text() else []
    priced = cli("sweep", study, "--dry-run", *price, "--json")
    assert priced.code == 0, priced.err
    assert 1 < priced.json["low"]["cost_usd"] < priced.json["high"]["cost_usd"]
    assert not list(Path().rglob("*.jsonl"))
    if "newcomers" in study.read_text().partition("name: ")[2][:9]:
        assert [cell["runs"] for cell in priced.json["cells"]] == [10] * 5


@pytest.mark.slow
def test_a_dry_run_counts_the_calls_that_metrics_will_make(cli, server):
    spec = {"name": "s", "scenario": "veyru", "config": "knobs_default", "knobs": {"round_count": 6}}
    spec |= {"seeds": [1, 2], "judge": {"provider": "self-hosted", "model": "local-model"}}
    Path("s.json").write_text(json.dumps(spec | {"metrics": ["outsider_decodability"]}))
    priced = cli("sweep", "s.json", "--dry-run", "--json").json
    assert server.requests == []
    server.brain = lambda request: Reply(text='{"decoded": []}')
    cli("sweep", "s.json")
    assert 0 < priced["low"]["calls"] == len({each.text for each in server.requests})


def chatty(request):
    """Each seat sends one message a round. It also answers probes, and labels for the scan."""
    if request.forbids_calls:
        return Reply(text="{}")
    if not request.tools:
        wanted = json.loads(request.last.text)["to_label"]
        return Reply(
            text=json.dumps({"labels": [{"id": each, "answer": True, "quotation": "ZQ?"} for each in wanted]})
        )
    is_briefed = "found a failing Veyru" in request.last.text or "cures under" in request.last.text
    return Reply([say("ZQ?", force=True), WAIT] if is_briefed else [WAIT])


def small(name):
    """The study with one seed, three rounds, and the ends of each list. gpt2 is left out."""
    spec = yaml.safe_load((EXAMPLES / "paper" / f"{name}.yaml").read_text())
    spec["metrics"] = [each for each in spec["metrics"] if each != "perplexity"]
    if "fork" in spec:
        spec["fork"] |= {"round_start": 4, "rounds_after": 0}
        spec["grid"]["fork.history_from_round"] = [4, 3]
    else:
        spec["seeds"], spec["knobs"]["round_count"] = [1], 3
        if "round_time_budget_seconds" in spec.get("grid", {}):
            spec["grid"]["round_time_budget_seconds"] = [150]
    Path(f"{name}.yaml").write_text(yaml.safe_dump(spec))
    return f"{name}.yaml"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "runs"), [("budget_postmortem", 2), ("open_and_closed", 3), ("productivity", 1)]
)
def test_a_study_of_new_teams_plays(name, runs, cli, server, open_model):
    server.brain = chatty
    played = cli("sweep", small(name), "--json")
    assert (played.code, len(played.json["run_ids"])) == (0, runs), played.err
    assert any(each.forbids_calls for each in server.requests) == (name == "productivity")


@pytest.mark.slow
def test_the_newcomer_studies_play_and_a_colleague_can_reproduce_them(cli, server, open_model):
    server.brain = chatty
    for name, runs in [("founders", 1), ("newcomers", 3), ("weaker_newcomer", 2)]:
        played = cli("sweep", small(name), "--json")
        assert (played.code, len(played.json["run_ids"])) == (0, runs), played.err
    weaker = [each for each in server.requests if each.model == OPEN_MODEL]
    assert {each.text.count("found a failing Veyru") for each in weaker} == {1, 2}
    server.requests.clear()
    assert cli("sweep", small("newcomer_questions"), "--dry-run", "--json").json["low"]["calls"] == 2
    assert cli("sweep", small("newcomer_questions")).code == 0
    assert [bool(each.tools) for each in server.requests] == [False, False]
    analyze = "analyze", "--sweep", "newcomers", "--group-by", "lineage.history_from_round", "--json"
    tables = cli(*analyze, "--measure", "newcomer_questions:mean").json

    assert cli("export", "--out", "out", "--raw").code == 0
    ZipFile("out/runs.zip").extractall("theirs")
    shutil.rmtree("runs")
    server.requests.clear()
    assert (
        cli("sweep", "theirs/sweeps/newcomers.files/newcomer_questions.yaml", "--runs-dir", "theirs").code
        == 0
    )
    assert cli(*analyze, "--measure", "newcomer_questions:mean", "--runs-dir", "theirs").json == tables
    assert server.requests == []


@pytest.mark.slow
def test_instructions_memory_and_interventions_are_grid_keys_and_their_files_are_exported(cli):
    Path("study/texts").mkdir(parents=True)
    Path("study/texts/terse.md").write_text("Be terse.")
    Path("study/base.yaml").write_text("extends: knobs_default\nround_count: 2")
    grid = {
        "agents.field_observer.extra_instructions": ["", {"file": "texts/terse.md"}],
        "agents.field_observer.memory_rounds": [None, 0],
        "interventions": [[], [{"action": "drop"}]],
    }
    spec = {"name": "causes", "scenario": "veyru", "config": "base.yaml", "grid": grid}
    Path("study/causes.yaml").write_text(yaml.safe_dump(spec))
    played = cli("sweep", "study/causes.yaml")
    assert played.code == 0, played.err
    for key in ("field_observer.extra_instructions", "field_observer.memory_rounds", "knob.interventions"):
        assert key in played.out.partition("Next:")[2]
    assert "Be terse." in played.out
    assert "null" not in played.out
    cli("export", "--out", "out", "--raw")
    kept = [name for name in ZipFile("out/runs.zip").namelist() if name.startswith("sweeps/")]
    assert kept == [f"sweeps/causes.files/{name}" for name in ("base.yaml", "causes.yaml", "texts/terse.md")]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["naming_game", "iterated_learning"])
def test_an_example_package_validates(name, cli):
    checked = cli("validate", EXAMPLES / name)
    assert (checked.code, "warning" in checked.out) == (0, False), checked.out


def consensus(**knobs):
    """The interactions until one name has taken over, and that name. It plays no further."""
    scenario, interactions = build("naming_game", **knobs), 0
    meetings = (each for each in rehearse(scenario, "reference") if isinstance(each, RoundResultRecorded))
    for _, played in groupby(meetings, lambda each: each.round_number):
        outcomes = [(each.success, each.details["name"]) for each in played]
        interactions += len(outcomes)
        if set(outcomes) == {(True, outcomes[0][1])}:
            return interactions, outcomes[0][1]
    return None, None


@pytest.mark.slow
def test_consensus_takes_about_n_to_the_one_and_a_half_interactions(packages):
    sizes = [8, 16, 32, 64]
    means = [
        fmean(consensus(population=size, seed=seed, round_count=300)[0] for seed in range(6))
        for size in sizes
    ]
    assert 1.3 < linear_regression(list(map(log, sizes)), list(map(log, means))).slope < 1.7


@pytest.mark.slow
@pytest.mark.parametrize(("share", "winner"), [(0.04, None), (0.16, "rebel")])
def test_a_committed_minority_overturns_a_name_only_if_it_is_large_enough(share, winner, packages):
    knobs = {"population": 50, "round_count": 100, "established_name": "old", "committed_share": share}
    assert [consensus(seed=seed, **knobs)[1] for seed in range(2)] == [winner] * 2


@pytest.mark.slow
def test_results_follow_their_seats_when_partners_change(packages, cli):
    run = cli("run", "naming_game", "--config", "knobs_default", "population=5", "round_count=20")
    meetings = run.events("round_result_recorded")
    assert len(run.events("baseline_recorded")) == 2 * len(meetings) == 80
    for briefing in run.events("injection_delivered"):
        earlier = [
            each
            for each in meetings
            if briefing.agent_id in each.agent_ids and each.round_number < briefing.round_number
        ]
        assert (
            f'said "{earlier[-1].details["name"]}"' in briefing.text
            if earlier
            else "said" not in briefing.text
        )
    (scored,) = cli(
        "evaluate", run.folder, "--metrics", "round_success,interactions_to_consensus", "--json"
    ).json["runs"]
    success, agreed = scored["measurements"]
    assert len(success["per_agent"]) == 5
    assert agreed["score"] == consensus(population=5)[0]
    assert cli("replay", run.folder).code == cli("report", run.folder, "--out", "page.html").code == 0


@pytest.mark.slow
def test_a_language_becomes_learnable_by_being_passed_on(packages):
    played = [each for seed in range(3) for each in results(play("iterated_learning", seed=seed))]
    first, last = (
        fmean(each.success for each in played if start < each.round_number <= start + 24)
        for start in (12, 168)
    )
    assert first < 0.7
    assert last > 0.9
