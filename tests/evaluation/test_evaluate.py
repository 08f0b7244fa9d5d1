import threading
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from glossogen.catalog.metrics import GROUP, metric_entry_points
from glossogen.evaluation.metric import Measurement
from glossogen.evaluation.scenario_evaluation_runner import MetricsFailed, run_scenario_evaluation
from tests.evaluation.logs import JUDGE, notes, report, result, rows, said, saved, scores
from tests.support.server import MODELS, error
from tests.support.wire import Reply

ROUND = [said("hello"), result(True)]
FOUR = "language_strangeness,slang_emergence,neologism,shorthand_codes"


def event_count(run):
    yield Measurement(metric_name="event_count", score=len(run.events), score_unit="events", summary="")


def not_a_number(run):
    yield Measurement(metric_name="not_a_number", score=float("nan"), score_unit="", summary="")


def crashes(run):
    raise KeyError("oops")


@pytest.fixture
def outside_metrics(monkeypatch):
    for name in ("event_count", "not_a_number", "crashes", "missing"):
        point = EntryPoint(name, f"{__name__}:{name}", GROUP)
        monkeypatch.setitem(metric_entry_points(), name, point)


@pytest.fixture(autouse=True)
def without_the_extra(monkeypatch):
    monkeypatch.setattr("glossogen.evaluation.metrics.surprisal.find_spec", lambda name: None)


def test_all_needs_no_key_and_says_what_it_left_out(cli):
    played = cli("run", "signal_game", "--config", "knobs_default", "round_count=2")
    before = played.log.read_bytes()
    outcome = cli("evaluate", "signal_game", "--run-dir", played.folder, "--metrics", "all", "--json")
    (run,) = outcome.json["runs"]
    assert outcome.code == 0
    assert {"round_success", "excess_moves", "longest_streak"} <= scores(played.folder).keys()
    assert {"neologism", "perplexity", "protocol_explanation"} <= run["left_out"].keys()
    assert "mean_chars_per_round" in run["not_applicable"]
    assert report(played.folder).simulation_id == played.recording.started.event_id
    assert played.log.read_bytes() == before


def test_naming_a_model_asks_for_no_key_until_it_is_needed(cli):
    folder = saved(ROUND)
    hosted = ("--provider", "anthropic", "--model", MODELS["anthropic"])
    assert cli("evaluate", folder, "--metrics", "round_success", *hosted).code == 0
    outcome = cli("evaluate", folder, "--metrics", "neologism,message_entropy", *hosted)
    assert (outcome.code, list(scores(folder))) == (1, ["round_success", "message_entropy"])
    assert "ANTHROPIC_API_KEY" in outcome.err
    outcome = cli("evaluate", folder, "--metrics", "all", *hosted, "--json")
    assert (outcome.code, "ANTHROPIC_API_KEY" in outcome.json["runs"][0]["failures"]["neologism"]) == (
        1,
        True,
    )


def test_a_second_evaluation_merges_in_request_order(cli):
    folder = saved(ROUND)
    cli("evaluate", folder, "--metrics", "round_success,message_entropy,lexicon")
    cli("evaluate", folder, "--metrics", "round_ended_idle, round_success")
    names = [each.metric_name for each in report(folder).measurements]
    assert names == ["message_entropy", "lexicon", "round_ended_idle", "round_success"]


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ("crashes", "KeyError: 'oops'"),
        ("not_a_number", "not a finite number"),
        ("missing", "cannot be loaded"),
        ("perplexity", "needs the metrics-ml extra"),
    ],
)
def test_a_failing_metric_leaves_the_others_written(cli, outside_metrics, metric, cause):
    folder = saved(ROUND)
    outcome = cli("evaluate", folder, "--metrics", f"round_success,{metric},event_count")
    assert (outcome.code, list(scores(folder))) == (1, ["round_success", "event_count"])
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["runs", "--metrics", "round_sucess"], "Did you mean 'round_success'?"),
        (["runs", "--metrics", ","], "names no metric"),
        (["runs", "--metrics", "round_success,neologism"], "needs a judge"),
        (["runs", "--metrics", "neologism", "--model", "m"], "both --model and --provider"),
        (["runs", "--metrics", "neologism", "--model", "m", "--provider", "opnai"], "Did you mean 'openai'?"),
        (["runs", "--metrics", "protocol_probe"], "needs --probe-replicas"),
        (["runs", "--metrics", "all", "--probe-replicas", "0"], "expected 1 or more"),
        (["runs", "--metrics", "all", "--corpus", "none.txt"], "no such file"),
        (["veyru", "--run-dir", "runs/game/1", "--metrics", "all"], "is a run of game, not of veyru"),
        (["veyru", "runs", "--metrics", "all"], "holds no run of veyru"),
        (["veyru", "--metrics", "all"], "name a run"),
        (["runs/game/1", "runs/game/9", "--metrics", "all"], "runs/game/9: no such run folder"),
    ],
)
def test_bad_usage_starts_nothing(cli, arguments, cause):
    folder = saved(ROUND)
    outcome = cli("evaluate", *arguments)
    assert (outcome.code, [path.name for path in folder.iterdir()]) == (2, ["game.jsonl"])
    assert cause in outcome.err


def test_a_damaged_report_is_left_alone_and_nothing_is_paid(cli, server):
    folder = saved(ROUND)
    (folder / "game_report.json").write_text("{")
    outcome = cli("evaluate", folder, "--metrics", "neologism", *JUDGE)
    assert (outcome.code, server.requests, (folder / "game_report.json").read_text()) == (2, [], "{")


def test_a_report_and_a_cache_saved_on_windows_lose_nothing(cli, server):
    folder, server.brain = saved(ROUND), lambda request: notes(1)
    cli("evaluate", folder, "--metrics", "round_success,neologism", *JUDGE)
    for path in (folder / "game_report.json", folder / "evaluation_calls.jsonl"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert cli("evaluate", folder, "--metrics", "neologism", *JUDGE).code == 0
    assert (len(server.requests), list(scores(folder))) == (1, ["round_success", "neologism"])


def test_one_damaged_run_does_not_stop_the_rest(cli):
    first, damaged, last = (saved(ROUND, folder=f"runs/game/{number}") for number in (1, 2, 3))
    with (damaged / "game.jsonl").open("a") as log:
        log.write("nonsense\n")
    outcome = cli("evaluate", "runs", first, "--metrics", "round_success", "--json")
    assert outcome.code == 1
    assert ["error" in run for run in outcome.json["runs"]] == [False, True, False]
    assert scores(first).keys() == scores(last).keys() == {"round_success"}


def test_judge_calls_overlap_across_metrics_and_runs(cli, server):
    all_eight = threading.Barrier(8, timeout=20)

    def brain(request):
        all_eight.wait()
        return notes(1)

    server.brain = brain
    folders = [saved(ROUND, folder=f"runs/game/{number}") for number in (1, 2)]
    assert cli("evaluate", *folders, "--metrics", FOUR, *JUDGE).code == 0
    assert len(server.requests) == 8


def test_judge_calls_are_costed_kept_and_never_repeated(cli, server):
    folder, replies = saved(ROUND), [Reply(text="Hmm.", usage=(1000, 100))]
    server.brain = lambda request: replies.pop() if replies else Reply(text=notes(1).text, usage=(1000, 100))

    def evaluate(metric, *flags):
        assert cli("evaluate", folder, "--metrics", metric, *flags).code == 0
        return len(server.requests), report(folder).evaluation_cost.estimated_cost_usd

    priced = (*JUDGE, "--price", "1/10")
    assert evaluate("neologism", *priced) == (2, pytest.approx(0.004))
    failed, answered = rows(folder / "evaluation_calls.jsonl")
    assert "Hmm." in failed["error"]
    assert answered["evidence"]["rounds"][0]["messages"][0]["text"] == "hello"
    assert server.requests[1].system.startswith(answered["instructions"])
    with (folder / "evaluation_calls.jsonl").open("a") as calls:
        calls.write('{"key": "cut sh')
    assert evaluate("neologism,slang_emergence", *priced) == (3, pytest.approx(0.006))
    assert evaluate("slang_emergence", *priced) == evaluate("round_success") == (3, pytest.approx(0.006))
    assert evaluate("neologism", *priced, "--reasoning-effort", "high") == (4, pytest.approx(0.008))
    assert server.requests[-1].body["reasoning_effort"] == "high"
    assert evaluate("neologism", "--provider", "self-hosted", "--model", "other-model") == (5, None)
    assert report(folder).evaluation_cost.usage.input_tokens == 1000


@pytest.mark.parametrize("provider", MODELS)
def test_every_provider_can_judge(cli, server, provider):
    folder, server.brain = saved(ROUND), lambda request: notes(1)
    cli("evaluate", folder, "--metrics", "neologism", "--provider", provider, "--model", MODELS[provider])
    assert scores(folder)["neologism"].score == 1


def test_a_refused_key_stops_the_calls_and_keeps_earlier_scores(cli, server):
    folder, server.brain = saved(*[[said(f"m{number}")] for number in range(20)]), lambda request: notes(1)
    cli("evaluate", folder, "--metrics", "neologism", *JUDGE)
    server.brain = lambda request: error(401, "bad key")
    other = ("--provider", "self-hosted", "--model", "other-model")
    outcome = cli("evaluate", folder, "--metrics", "neologism,language_repetition", *other)
    assert (outcome.code, list(scores(folder))) == (3, ["neologism"])
    assert "SELF_HOSTED_API_KEY" in outcome.err
    assert len(server.requests) <= 1 + 8


async def test_a_caller_can_pass_in_the_judge(outside_metrics):
    asked = []

    class Judge:
        async def generate_structured(self, system_prompt, messages, output_schema, sampling=None):
            asked.append(messages[0].content)
            return output_schema.model_validate_json(notes(1).text)

    arguments = {"log_path": saved(ROUND), "report_path": Path("elsewhere.json"), "judge": Judge()}
    written = await run_scenario_evaluation(metric_names=["neologism"], **arguments)
    assert ([each.score for each in written.measurements], "hello" in asked[0]) == ([1], True)
    with pytest.raises(MetricsFailed, match="crashes: KeyError"):
        await run_scenario_evaluation(metric_names=["crashes"], **arguments)
