"""Whatever spends money has a dry run and caps. At a cap it keeps its work, and exits 3."""

import asyncio
import json
from pathlib import Path

import pytest

from glossogen.server.site import Site
from glossogen.server.tools import mcp_server
from tests.support.brains import WAIT
from tests.support.wire import Reply

JUDGE = "--provider", "self-hosted", "--model", "local-model"
ONE_AT_A_TIME = "--concurrency", 1
TARGET = "model:self-hosted/local-model"
EVERY_FIELD = {"explanation": "", "match": True, "categories": [{"id": "a", "description": "b"}]}


def answers_anything(request):
    """Each call uses 1,000 tokens."""
    if request.tools and not request.forbids_calls:
        return Reply([WAIT], usage=(990, 10))
    return Reply(text=json.dumps(EVERY_FIELD), usage=(990, 10))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def probing(cli):
    run = cli("run", "veyru", "--config", "knobs_default", "round_count=1", *JUDGE, "judge_provider=rules")
    return "evaluate", run.folder, "--metrics", "protocol_probe", "--probe-replicas", 1, *ONE_AT_A_TIME


def rejudging(cli):
    return (
        "rejudge",
        cli("run", "veyru", "--config", "knobs_default", "round_count=4").folder,
        *JUDGE,
        *ONE_AT_A_TIME,
    )


def gym_run(cli):
    return "gym", "run", "--scenario", "status-report", "--trials", 6, "--target", TARGET


def gym_gate(cli):
    return "gym", "gate", "--scenario", "status-report", "--trials", 9, "--target", TARGET


@pytest.mark.parametrize("command", [probing, rejudging, gym_run, gym_gate])
def test_a_command_is_priced_and_then_stops_at_its_cap(command, cli, server):
    server.brain = answers_anything
    words, price = command(cli), ("--price", "local-model=1/1")
    server.requests.clear()
    before = files()

    estimate = cli(*words, *price, "--dry-run", "--json").json["estimate"]
    refused = cli(*words, "--max-cost", 1)
    assert (refused.code, "needs a price" in refused.err, server.requests, files()) == (2, True, [], before)
    assert 0 < estimate["low"]["cost_usd"] < estimate["high"]["cost_usd"]

    for calls, cap in ((2, ("--max-cost", 0.002)), (3, ("--max-tokens", 1000))):
        capped = cli(*words, *price, *cap)
        assert (capped.code, cap[0] in capped.err, len(server.requests)) == (3, True, calls), capped.err
    if words[0] == "gym":
        assert len(Path("results/trials.jsonl").read_text().splitlines()) == 3
    else:
        assert cli(*words).code == 0
        assert len(server.requests) == estimate["low"]["calls"]  # No answer was paid for twice.


@pytest.mark.parametrize(
    "command", ["resume-at-round", "fork-at-round", "replace-agent", "cross-run-replace-agent"]
)
def test_a_fork_is_priced_for_its_own_rounds_and_capped(command, cli, server):
    def calls(*words):
        return cli(*words, "--dry-run", "--json").json["estimate"]["low"]["calls"]

    server.brain, game = answers_anything, ("run", "prisoners_dilemma", "--config", "knobs_default", *JUDGE)
    source, seat = cli(*game, "round_count=3").folder, ("--replaced-agent-id", "player_a")
    flags = {
        "resume-at-round": ("--source-run-dir", source),
        "fork-at-round": ("--source-run-dir", source),
        "replace-agent": ("--source-run-dir", source, *seat, *JUDGE),
        "cross-run-replace-agent": ("--source-a-run-dir", source, "--source-b-run-dir", source, *seat),
    }
    where = ("--after-round", 1) if command == "fork-at-round" else ("--round-start", 2)
    fork, before, sent = (command, *flags[command], *where), files(), len(server.requests)

    assert calls(*fork) == calls(*game, "round_count=3") - calls(*game, "round_count=1") > 0
    assert cli(*fork, "no_such_knob=1", "--dry-run").code == 2
    assert (files(), len(server.requests)) == (before, sent)
    assert cli(*fork, "--max-tokens", 1000).code == 3


def test_a_run_probed_with_no_usage_and_no_price_can_still_be_analysed(cli, server):
    server.brain = answers_anything
    words = probing(cli)
    server.brain = lambda request: Reply(text="It means the top face.", usage=None)
    probed = cli(*words)
    assert (probed.code, "rough count" in probed.err, " 0 tokens" in probed.err) == (0, True, False)
    assert [each["n"] for each in cli("analyze", "--json").json["cells"][0]["estimates"]] == [1]


def test_an_ontology_is_priced_and_capped(cli, server):
    coding = {"explanation": "", "labels": [{"text": "initials", "evidence": []}]}
    Path("runs/game/1").mkdir(parents=True)
    Path("runs/game/1/communication_open_coding.json").write_text(json.dumps(coding))
    server.brain, before = lambda request: Reply(text="No.", usage=(990, 10)), files()
    assert cli("ontology", "game", *JUDGE, "--dry-run", "--json").json["estimate"]["low"]["calls"] == 1
    assert (server.requests, files()) == ([], before)
    assert (cli("ontology", "game", *JUDGE, "--max-tokens", 1000).code, len(server.requests)) == (3, 1)


def call(tool, **arguments):
    site = Site(Path("runs").resolve(), Path("results").resolve(), False, 10.0, 2000)
    return asyncio.run(mcp_server(site).call_tool(tool, arguments)).structured_content


def test_a_servers_ceiling_caps_its_gym_trials(server):
    server.brain = answers_anything
    asked = {"scenario": "status-report", "target": TARGET, "trials": 9}
    assert call("run_gym_scenario", **asked, dry_run=True)["estimate"]["low"]["calls"] == 9
    assert "--max-tokens 2000" in call("run_gym_scenario", **asked)["stopped_because"]
    assert len(server.requests) == 2


def test_a_servers_ceiling_caps_its_evaluations(cli, server):
    server.brain = lambda request: Reply(text="No.", usage=(1990, 10))
    run_id = cli("run", "veyru", "--config", "knobs_default", "round_count=1", "--json").json["run_id"]
    asked = {"run_id": run_id, "metrics": ["neologism"], "provider": "self-hosted", "model": "local-model"}
    assert call("evaluate_run", **asked, dry_run=True)["estimate"]["low"]["calls"] == 1
    assert "--max-tokens 2000" in call("evaluate_run", **asked)["failures"]["neologism"]
    assert len(server.requests) == 1
