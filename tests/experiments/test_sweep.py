import asyncio
import gc
import os
import threading
from pathlib import Path

import pytest

import glossogen
from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.sweep.planning import SweepRequest, plan_sweep
from glossogen.experiments.sweep.running import run_sweep
from tests.experiments.conftest import GAME
from tests.support.brains import brisk_cooperator
from tests.support.server import error

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = {"provider": "self-hosted", "model": "local-model"}
NOISE = "channel_noise_level"


def logs():
    return {path: path.read_bytes() for path in Path("runs").glob("*/*/*.jsonl")}


def estimates(outcome):
    return [cell["estimates"][0] for cell in outcome.json["analysis"]["cells"]]


def test_a_second_go_repeats_nothing_and_a_wider_grid_adds_only_its_new_cells(sweep, server, cli):
    server.brain = brisk_cooperator
    assert sweep(**MODEL, seeds=[1, 2]).code == 0
    before, requests = logs(), len(server.requests)
    cli("runs", "--remove-label", "sweep=game")
    assert sweep(**MODEL, seeds=[2, 1]).code == 0
    assert (logs(), len(server.requests)) == (before, requests)

    wider = sweep(**MODEL, seeds=[1, 2], grid={"agents.player_b.model": ["local-model", "other-model"]})
    assert wider.json["analysis"]["group_by"] == ["agent_model.player_b"]
    assert len(logs()) == 4
    assert before.items() <= logs().items()
    assert [each["n"] for each in estimates(wider)] == [2, 2]


def test_the_cap_pauses_the_sweep_and_no_call_is_made_twice(sweep, server):
    server.brain = brisk_cooperator
    settings = MODEL | {"replicas": 4, "concurrency": 1, "requests_in_flight": {"self-hosted": 1}}
    capped = sweep("--max-cost", 0.01, "--price", "1/1", **settings)
    assert capped.code == 3
    assert "--max-cost 0.01" in capped.err
    assert 0.01 <= capped.json["cost_usd"] < 0.0125
    (estimate,) = estimates(capped)
    assert estimate["missing"] == 4 - estimate["n"] > 0

    requests = len(server.requests)
    assert sweep("--max-cost", 0.01, "--price", "1/1", **settings).code == 3
    assert len(server.requests) == requests
    assert sweep("--price", "1/1", **settings).code == 0
    runs = load_index(Path("runs")).runs
    assert len(runs) == 4
    assert sum(run.model_calls for run in runs) == len(server.requests)


async def test_an_interrupted_sweep_pauses_its_runs_and_leaves_no_error_behind(server, caplog):
    loop = asyncio.get_running_loop()

    def interrupting(request):
        if len(server.requests) == 1:
            loop.call_soon_threadsafe(playing.cancel)
        return brisk_cooperator(request)

    server.brain = interrupting
    request = SweepRequest(GAME | MODEL | {"knobs": {"round_count": 50}, "seeds": [1, 2]})
    playing = asyncio.create_task(run_sweep(plan_sweep(request, [], os.environ), request))
    await asyncio.wait([playing])
    assert playing.cancelled()
    assert [run.status for run in load_index(Path("runs")).runs] == ["paused"] * 2
    playing = None
    gc.collect()
    assert [record for record in caplog.records if record.name == "asyncio"] == []


def test_a_failing_model_is_given_up_on_and_stops_no_other_cell(sweep, server):
    server.brain = lambda request: (
        error(401, "no") if request.model == "other-model" else brisk_cooperator(request)
    )
    outcome = sweep(**MODEL, grid={"model": ["other-model", "local-model"]}, replicas=5, concurrency=1)
    assert outcome.code == 3
    assert [(each["n"], each["missing"]) for each in estimates(outcome)] == [(5, 0), (0, 5)]
    assert sum(request.model == "other-model" for request in server.requests) <= 2


def test_a_stalled_provider_holds_up_no_other(sweep, server):
    others_done = threading.Event()

    def brain(request):
        if request.model == "qwen3:8b":
            assert others_done.wait(30)
        elif len(list(Path("runs").glob("*/*/*_report.json"))) == 2:
            others_done.set()
        return brisk_cooperator(request)

    server.brain = brain
    models = [{"provider": "ollama", "model": "qwen3:8b"}, MODEL]
    assert sweep(grid={"model": models}, seeds=[1, 2, 3], concurrency=1).code == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": {"chanel_noise_level": [0]}}, "sweep.json:9: unknown knob 'chanel_noise_level'. Did you"),
        ({"grid": {"agent_max_tokens": [5, -1]}}, "agent_max_tokens is -1"),
        ({"grid": {"agent_max_tokens": 5}}, "expected a list"),
        ({"seed": [1]}, "Did you mean 'seeds'?"),
        ({"seeds": [1, 1]}, "are the same run"),
        ({"metrics": ["round_sucess"]}, "Did you mean 'round_success'?"),
        ({"metrics": ["neologism"]}, "add judge:"),
        ({"name": "../up"}, "use only letters"),
        ({"provider": "external"}, "cannot seat an external player"),
        ({"provider": "anthropic", "model": "claude-sonnet-4-6"}, "ANTHROPIC_API_KEY"),
        ({"config": None, "fork": {"of": "earlier", "round_start": 2}}, "unknown sweep 'earlier'"),
    ],
)
def test_one_bad_cell_starts_nothing(sweep, settings, message):
    outcome = sweep(**settings)
    assert (outcome.code, Path("runs").exists()) == (2, False)
    assert message in outcome.err


@pytest.mark.slow
def test_the_examples_run_with_no_key_and_forks_count_only_their_own_rounds(cli):
    for name in ("budget", "noise", "newcomer"):
        outcome = cli("sweep", EXAMPLES / f"{name}.yaml", "--json")
        assert outcome.code == 0
        assert Path(outcome.json["figure"]).read_bytes().startswith(b"\x89PNG")
    clean = {
        cell["group"]["lineage.replaced_agent_id"]: cell["estimates"][0]["value"]
        for cell in outcome.json["analysis"]["cells"]
        if cell["group"][f"knob.{NOISE}"] == 0
    }
    assert clean == {None: 1.0, "yard_operator": 0.0}  # Every source won the three rounds before the fork.
    rounds = glossogen.load_table("round_level", sweep="newcomer")
    assert (rounds["inherited"] == (rounds["round_number"] < 4)).all()
    assert (rounds["inherited"] == rounds["metric.round_success"].isna()).all()


@pytest.mark.slow
@pytest.mark.parametrize("metrics", [["round_success"], ["all"]])
def test_every_newcomer_is_contrasted_with_its_control(sweep, metrics):
    sweep(seeds=[1, 2])
    forks = {"name": "new", "config": None, "knobs": None, "provider": "builtin", "metrics": metrics}
    forks["fork"] = {"of": "game", "round_start": 2, "rounds_after": 0}
    grid = {"fork.replace": [None, "player_b"], "model": ["silent", "reference"]}

    contrasts = sweep(**forks, grid=grid).json["analysis"]["contrasts"]

    assert [
        (
            each["first"]["lineage.replaced_agent_id"],
            each["second"]["lineage.replacement_model"],
            each["pairs"],
        )
        for each in contrasts[:2]
    ] == [(None, "reference", 2), (None, "silent", 2)]
    alone = sweep(**forks, grid=grid | {"fork.replace": ["player_b"]})
    assert any("no control" in note for note in alone.json["analysis"]["notes"])


def test_the_study_with_real_models_is_priced_with_no_key(cli):
    outcome = cli("sweep", EXAMPLES / "veyru_budget_postmortem.yaml", "--dry-run", "--json")
    assert [cell["runs"] for cell in outcome.json["cells"]] == [10] * 4
    assert 0 < outcome.json["low"]["cost_usd"] < outcome.json["high"]["cost_usd"]
    assert "ANTHROPIC_API_KEY" in outcome.json["warnings"][0]
    assert not Path("runs").exists()


async def test_the_python_api_works_inside_an_event_loop():
    assert asyncio.get_running_loop()
    summary = glossogen.run("prisoners_dilemma", knobs={"round_count": 2}, labels=["alone"])
    settings = {"name": "s", "scenario": "prisoners_dilemma", "config": "knobs_default", "seeds": range(2)}
    result = glossogen.sweep(settings | {"knobs": {"round_count": 1}})
    assert list(glossogen.load_table(labels="alone")["run_id"]) == [summary.run_id]
    assert sorted(glossogen.load_table(sweep="s")["run_id"]) == sorted(result.run_ids)
    with pytest.raises(glossogen.InputError, match="Did you mean 'round_level'"):
        glossogen.load_table("round_levl")
