import json
import re
import threading
from pathlib import Path

import pytest

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.journal.inheritance import inherited_events
from glossogen.models.event import Note
from glossogen.models.values import Visibility
from tests.support.brains import COOPERATE, WAIT, cooperator, say, this_round
from tests.support.game import Game, build
from tests.support.wire import Anthropic, ChatCompletions, Reply, check

NEWCOMER = "--provider", "self-hosted", "--model", "other-model"


def plot(run):
    skipped = ("simulation_started", "run_forked")
    events = [
        each for each in run.recording.events if each.event_type not in skipped and not isinstance(each, Note)
    ]
    envelope = {"seq": True, "event_id": True, "timestamp": True, "message": {"timestamp"}}
    return [event.model_dump(exclude=envelope) for event in events]


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", scenario_entry_points())
def test_a_fork_with_nothing_changed_reproduces_its_source(name, cli):
    source = cli("run", name, "--config", "knobs_default", "round_count=3")
    before = snapshot(source.folder)
    fork = cli("resume-at-round", name, "--source-run-dir", source.folder, "--round-start", 2)
    assert fork.code == 0, fork.err
    assert plot(fork) == plot(source)
    assert len(fork.events("baseline_recorded")) == len(source.events("baseline_recorded"))
    assert snapshot(source.folder) == before
    assert f"new_run_dir={fork.folder}\n" in fork.out
    assert cli("replay", fork.folder).code == 0


@pytest.mark.parametrize("command", ["fork-at-round", "replace-agent", "cross-run-replace-agent"])
def test_after_round_and_rounds_after_name_the_same_fork(command, cli):
    source = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=3").folder
    seat = "--replaced-agent-id", "player_a", "--provider", "builtin", "--model", "silent"
    flags = {
        "fork-at-round": ("--source-run-dir", source),
        "replace-agent": ("--source-run-dir", source, *seat),
        "cross-run-replace-agent": ("--source-a-run-dir", source, "--source-b-run-dir", source, *seat),
    }[command]
    released, length = (
        ("resume-at-round", "--rounds-after-resume")
        if command == "fork-at-round"
        else (command, "--rounds-after-swap")
    )
    fork = cli(command, "prisoners_dilemma", *flags, "--after-round", 3, "--rounds-after", 2)
    assert plot(fork) == plot(cli(released, *flags, "--round-start", 4, length, 1))
    assert (len(fork.verdicts), fork.recording.fork_rounds) == (5, [4])
    assert len(cli(command, *flags, "--after-round", 1).verdicts) == 3

    names = "--group-by", "lineage.after_round", "--group-by", "lineage.rounds_after"
    cells = cli("analyze", *names, "--measure", "run_column:total_cost_usd:count", "--json").json["cells"]
    assert [(*each["group"].values(), each["estimates"][0]["value"]) for each in cells] == [
        (None, None, 1),
        (1, 2, 1),
        (3, 2, 2),
    ]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ((), "give either --after-round"),
        (("--after-round", 1, "--round-start", 2), "give either --after-round"),
        (("--after-round", 0), "--after-round is 0: for this run it must be from 1 to 2"),
        (("--after-round", 3, "--rounds-after", 1), "it must be from 1 to 2"),
        (("--after-round", 2), "--rounds-after says how many more"),
        (("--after-round", 1, "--rounds-after", 0), "--rounds-after"),
        (("--after-round", 1, "--rounds-after", 1, "--rounds-after-swap", 0), "give either --rounds-after"),
    ],
)
def test_a_mistake_in_counting_rounds_is_told_in_the_flags_that_were_used(words, problem, cli):
    source = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=2").folder
    seat = "--replaced-agent-id", "player_a", "--provider", "builtin", "--model", "silent"
    refused = cli("replace-agent", "--source-run-dir", source, *seat, *words)
    assert (refused.code, problem in refused.err, [*source.parent.iterdir()]) == (2, True, [source])


def test_a_fork_pays_for_no_earlier_round_and_takes_new_knobs_from_its_round(run_with_model, server, cli):
    source = run_with_model(cooperator, rounds=3)
    server.requests.clear()
    Path("knobs.yaml").write_text("payoff_reward: 4")
    arguments = "--source-run-dir", source.folder, "--round-start", 4, "--knobs", "knobs.yaml"
    assert "below --round-start" in cli("resume-at-round", *arguments).err
    fork = cli("resume-at-round", *arguments, "--rounds-after-resume", 1, "--json")
    assert [each.player_a_payoff for each in fork.events("pd_round_payoff_computed")] == [3, 3, 3, 4, 4]
    assert all("Round 3 of 3" in each.text and "cooperates: 4" in each.system for each in server.requests)
    assert fork.json["model_calls"] == len(server.requests)
    assert fork.json["teams"][0]["score"]["rounds"] == 2
    manifest = json.loads((fork.folder / "replace_manifest.json").read_text())
    assert (fork.folder / manifest["source_run_dir"]).resolve() == source.folder.resolve()
    assert manifest["source_run_id"] == source.recording.started.run_id


def test_a_fork_can_be_forked_and_resumed(cli):
    source = cli("run", "veyru", "--config", "knobs_default", "round_count=4")
    arguments = "--replaced-agent-id", "field_observer", "--provider", "builtin", "--model", "silent"
    first = cli("replace-agent", "--source-run-dir", source.folder, "--round-start", 3, *arguments)
    assert first.verdicts == [True, True, False, False]
    for round_start, verdicts in ((2, [True] * 4), (3, [True] * 4), (4, first.verdicts)):
        second = cli("resume-at-round", "--source-run-dir", first.folder, "--round-start", round_start)
        assert second.verdicts == verdicts, second.err
    whole = first.log.read_bytes()
    first.log.write_bytes(whole[: whole.index(b'"agent_swapped_mid_run"')])
    assert cli("run", "--resume", first.folder).verdicts == [True, True, False, False]
    first.log.write_bytes(whole[: whole.index(b'"run_forked"')])
    assert "Fork the source again" in cli("run", "--resume", first.folder).err


WAKES = ('{"notifications"', '{"wake_reasons"')


def gossip(request):
    """Puts a marker on both channels, in its thoughts and in any summary, and rereads both channels."""
    if request.forbids_calls:
        return Reply(text="SUMMARY of HIDDEN things" if request.model == "local-model" else "My own notes.")
    last = next(
        each.text for each in reversed(request.entries) if each.kind == "user" or each.text.startswith(WAKES)
    )
    if last.startswith(WAKES) and '"briefing"' not in last:
        return Reply([WAIT])
    number = json.loads(last)["current_round"] if last.startswith("{") else re.search(r"Round (\d+)", last)[1]
    word = "HIDDEN" if int(number) < 3 else "later"
    sends = [
        say(f"{word}-talk", "postmortem"),
        say(f"{word}-talk", "postmortem", True),
        say(f"link{number}", force=True),
    ]
    reads = [("read_channel", {"channel_id": channel}) for channel in ("postmortem", "link")]
    typo = ("send_mesage", {"text": word})
    return Reply([*sends, typo, *reads, WAIT], text="MUSING", thinking="THOUGHT")


def newcomer_saw(server):
    requests = [each for each in server.requests if each.model == "other-model"]
    assert requests
    assert not any(secret in requests[0].text for secret in ("MUSING", "THOUGHT", "SUMMARY"))
    return "".join(each.text for each in requests)


@pytest.fixture
def gossiping(run_with_model):
    def run(*arguments, rounds=3):
        compaction = "compaction.enabled=true", "compaction.token_threshold=3000"
        played = run_with_model(
            gossip, "judge_provider=rules", *compaction, *arguments, scenario="veyru", rounds=rounds
        )
        assert played.code == 0, played.err
        assert played.events("context_compacted")
        return played

    return run


def test_a_newcomer_sees_nothing_of_a_hidden_channel(gossiping, cli, server):
    source = gossiping()
    replace = "replace-agent", "--source-run-dir", source.folder, "--round-start", 3, *NEWCOMER
    replace += "--replaced-agent-id", "field_observer", "compaction.enabled=false"
    fork = cli(*replace)
    assert "HIDDEN" not in newcomer_saw(server)
    assert "link1" in newcomer_saw(server)
    later = [each for each in fork.events("llm_response_received") if each.round_number == 3]
    assert {each.model for each in later if each.agent_id == "field_observer"} == {"other-model"}
    assert cli("audit", fork.folder).code == cli("replay", fork.folder).code == 0

    server.requests.clear()
    cli(*replace, "--visible-history-channel", "postmortem")
    assert "HIDDEN-talk" in newcomer_saw(server)
    assert "link1" not in newcomer_saw(server)

    server.requests.clear()
    cli(*replace, "--history-from-round", 2)
    assert "link2" in newcomer_saw(server)
    assert "link1" not in newcomer_saw(server)


def test_a_scheduled_swap(gossiping, server, cli):
    swap = {
        "type": "swap_agent",
        "at_round": 3,
        "agent_id": "field_observer",
        "system_prompt": "You are new.",
    }
    swap |= {
        "provider": "self-hosted",
        "model": "other-model",
        "channel_visibility": {"postmortem": {"kind": "none"}},
    }
    run = gossiping(f"scheduled_events={json.dumps([swap])}")
    assert "HIDDEN" not in newcomer_saw(server)
    assert {each.system for each in server.requests if each.model == "other-model"} == {"You are new."}
    assert [run.recording.player("field_observer", number).model for number in (2, 3)] == [
        "local-model",
        "other-model",
    ]
    thread = cli("export-thread", "--run-dir", run.folder, "--agent-id", "field_observer").json
    assert thread["meta"]["model"] == "other-model"


def test_a_predecessors_reply_that_comes_after_the_swap_does_nothing():
    swap = {
        "type": "swap_agent",
        "at_round": 2,
        "agent_id": "player_a",
        "provider": "builtin",
        "model": "silent",
    }
    game = Game(build("prisoners_dilemma", scheduled_events=[swap]))
    for seat in ("player_a", "player_b"):
        game.call(seat, "submit_decision", decision="defect")
    assert game.reply("player_a", ("submit_decision", {"decision": "defect"}), round_number=1) == [None]
    assert not game.call("player_a", "submit_decision", decision="cooperate").refused


def test_messages_inside_a_scenarios_own_results_are_hidden_too():
    game = Game(build("textcraft_shared_workspace", virtual_clock=False))
    game.call("crafter_1", "send_message", text="HIDDEN", to=["crafter_2"])
    game.call("crafter_1", "send_message", text="public")
    game.call("crafter_2", "send_message", text="HIDDEN too", to=["crafter_1"])
    game.call("crafter_1", "observe")
    hidden = {"dm:crafter_1+crafter_2": Visibility(kind="none")}
    inherited = "".join(each.model_dump_json() for each in inherited_events(game.log, "crafter_1", hidden))
    assert ("HIDDEN" in inherited, "public" in inherited, "observe" in inherited) == (False, True, True)


def test_an_agent_from_another_run_brings_its_own_memories(gossiping, cli, server):
    donor, source = gossiping("seed=7"), cli("run", "veyru", "--config", "knobs_default", "round_count=3")
    fork = cli(
        *("cross-run-replace-agent", "--source-a-run-dir", source.folder, "--source-b-run-dir", donor.folder),
        *("--round-start", 3, "--replaced-agent-id", "field_observer", "--model", "other-model"),
    )
    assert fork.code == 0, fork.err
    first = next(each for each in server.requests if each.model == "other-model")
    assert first.entries[0].text == donor.events("agent_prompted")[1].text
    assert "link2" in first.text
    assert "HIDDEN" not in newcomer_saw(server)
    assert (fork.folder / "cross_run_replace_manifest.json").exists()
    assert cli("replay", fork.folder).code == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--round-start", 1], "from 2 to 4"),
        (["--round-start", 9], "from 2 to 4"),
        (["--replaced-agent-id", "observer"], "Did you mean 'field_observer'"),
        (["--visible-history-channel", "lnk"], "Did you mean 'link'"),
        (["--provider", "openai"], "OPENAI_API_KEY"),
        (["two_teams=true"], "change the seats"),
        (["judge_model=gpt-6.1-sol"], "would do nothing"),
        (["judge_provider=ollama"], "set judge_model too"),
        (["--rounds-after-swap", 0, "round_count=9"], "contradicts"),
        (["--knobs", "gone.json"], "--knobs: no such file"),
        (["signal_game"], "is a run of veyru"),
    ],
)
def test_a_bad_fork_leaves_no_folder(arguments, said, cli):
    source = cli("run", "veyru", "--config", "knobs_default", "round_count=3")
    usual = (
        "--round-start",
        2,
        "--replaced-agent-id",
        "field_observer",
        "--provider",
        "builtin",
        "--model",
        "silent",
    )
    refused = cli("replace-agent", "--source-run-dir", source.folder, *usual, *arguments)
    assert (refused.code, said in refused.err) == (2, True), refused.err
    assert list(source.folder.parent.iterdir()) == [source.folder]


@pytest.mark.parametrize(("name", "wire"), [("anthropic", Anthropic), ("openai", ChatCompletions)])
def test_an_exported_thread_is_a_request_that_its_provider_would_take(name, wire, run_with_model, cli):
    def thinker(request):
        return Reply(cooperator(request).calls, thinking="THOUGHT")

    run = run_with_model(thinker, provider="anthropic", rounds=2)
    export = "export-thread", "--run-dir", run.folder, "--agent-id", "player_a", "--format", name
    first_round = check(wire.read("", cli(*export, "--round", 2).json["request"]))
    assert "submit_decision" in first_round.tools
    assert ("Round 2 of" in first_round.text, "THOUGHT" in first_round.text) == (False, False)
    cli(*export, "--include-thinking", "--flatten-tools", "--out", "thread.json")
    flat = check(wire.read("", json.loads(Path("thread.json").read_text())["request"]))
    assert (flat.tools, flat.calls) == ([], [])
    assert ("Round 2 of" in flat.text, "THOUGHT" in flat.text) == (True, True)


def test_a_reply_that_outlasted_its_round_is_not_paid_for_again(run_with_model, server, cli):
    waiting, next_round = threading.Event(), threading.Event()

    def b_is_slow_to_wait(request):
        is_a, has_moved = "You are Player A" in request.system, len(this_round(request)) > 1
        if "Round 2 of" in request.text and is_a:
            next_round.set()
        elif is_a:
            waiting.wait()
        elif has_moved:
            waiting.set()
            next_round.wait()
        return Reply([WAIT] if has_moved else [COOPERATE])

    def late_replies(events):
        start = next(
            each.seq for each in events if (each.event_type, each.round_number) == ("round_advanced", 2)
        )
        return [
            each
            for each in events[start:]
            if (each.event_type, each.round_number) == ("llm_response_received", 1)
        ]

    source = run_with_model(b_is_slow_to_wait, rounds=2)
    assert late_replies(source.recording.events)
    fork = cli("resume-at-round", "--source-run-dir", source.folder, "--round-start", 2)
    assert (fork.verdicts, late_replies(fork.recording.events)) == ([True, True], [])
    assert cli("replay", fork.folder).code == 0


def test_a_fork_takes_a_file_that_extends_another_and_new_limits(cli):
    source = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=2")
    Path("base.yaml").write_text("seed: 7")
    Path("mine.yaml").write_text("extends: base.yaml\npayoff_reward: 4")
    fork = cli(
        *("resume-at-round", "--source-run-dir", source.folder, "--round-start", 2, "--knobs", "mine.yaml"),
        *("--patience", 5, "--request-timeout", 6, "--max-agent-turns", 7, "--label", "mine"),
    )
    (forked,) = fork.events("run_forked")
    assert set(forked.changes) == {"seed", "payoff_reward"}
    assert (forked.limits.patience, forked.limits.request_timeout, forked.limits.max_agent_turns) == (5, 6, 7)


def test_a_donor_that_does_not_fit_is_refused(cli):
    source, two_teams = (
        cli("run", "veyru", "--config", "knobs_default", "round_count=2", f"two_teams={each}")
        for each in (False, True)
    )
    fork = "cross-run-replace-agent", "--source-a-run-dir", source.folder, "--round-start", 2
    fork += "--replaced-agent-id", "field_observer", "--source-b-run-dir"
    for arguments, said in (
        ([two_teams.folder], "has no seat field_observer"),
        ([source.folder, "--source-b-round-end", 0], "rounds 1 to 2"),
        ([source.folder, "--provider", "ollama"], "needs the newcomer's model"),
    ):
        refused = cli(*fork, *arguments)
        assert (refused.code, said in refused.err) == (2, True), refused.err


def test_compaction_spares_a_newcomer_that_has_made_only_one_reply(run_with_model, server, cli):
    def only_the_newcomer_makes_calls(request):
        return cooperator(request) if request.model == "other-model" else Reply(text="Hm.")

    source = run_with_model(only_the_newcomer_makes_calls, rounds=3)
    fork = cli(
        *("replace-agent", "--source-run-dir", source.folder, "--round-start", 3, *NEWCOMER),
        *("--replaced-agent-id", "player_a", "compaction.enabled=true", "compaction.token_threshold=100"),
    )
    assert fork.code == 0, fork.err
