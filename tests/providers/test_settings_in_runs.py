"""Model settings, the judge's trial, `check` and the estimate, as a user meets them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from glossogen.journal.conversation import Conversation, conversation_of
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentRegistered, LlmResponseReceived, RoundAdvanced
from tests.gym.support import written
from tests.support.brains import WAIT, after, brisk_cooperator, cooperator, is_judge, say, verdict
from tests.support.server import EVERY_PROVIDER, error
from tests.support.wire import Reply

LOCAL = "--provider", "self-hosted", "--model", "local-model"
GAME = "prisoners_dilemma", "--config", "knobs_default"
JUDGED = "veyru", "--config", "knobs_default", "round_count=1"
LOCAL_JUDGE = "judge_provider=self-hosted", "judge_model=other-model"


def of_seat(server, letter):
    return [each for each in server.requests if f"You are Player {letter}" in each.system]


def thinker(request):
    reply = cooperator(request)
    reply.thinking = "Let me think."
    return reply


def observer_who_acts(request):
    if is_judge(request):
        return verdict(False)
    acts = "stabilize_veyru" in request.tools and not request.calls
    return Reply([("stabilize_veyru", {"action": "Wait."})] if acts else [WAIT])


def fork(cli, run, command, *arguments):
    return cli(command, "--source-run-dir", run.folder, "--round-start", 2, *arguments)


@pytest.mark.parametrize(
    "provider",
    [pytest.param(name, marks=() if name == "openrouter" else pytest.mark.slow) for name in EVERY_PROVIDER],
)
def test_a_run_a_compaction_a_swap_and_a_fork_with_a_changed_prompt(provider, cli, server):
    """The server's refusals fail the test, even those that a retry gets past."""
    server.brain = thinker
    model = "--provider", provider, "--model", EVERY_PROVIDER[provider]
    other = "self-hosted" if provider != "self-hosted" else "ollama"
    swap = {"type": "swap_agent", "at_round": 2, "agent_id": "player_b", "provider": provider}
    knobs = (
        *("round_count=4", "compaction.enabled=true", "compaction.token_threshold=1000"),
        *(f"agents.player_b.provider={other}", f"agents.player_b.model={EVERY_PROVIDER[other]}"),
        f"scheduled_events={json.dumps([swap | {'model': EVERY_PROVIDER[provider]}])}",
    )
    run = cli("run", *GAME, *model, *knobs)
    assert run.verdicts == [True] * 4, run.err
    assert provider in {each.provider for each in run.events("context_compacted")}
    assert run.recording.player("player_b").provider == provider
    server.requests.clear()
    forked = fork(
        cli,
        run,
        "resume-at-round",
        "--rounds-after-resume",
        0,
        "agents.player_a.extra_instructions=Be brief.",
        "compaction.enabled=false",
    )
    assert forked.verdicts == [True] * 2, forked.err
    assert all("Be brief." in each.system for each in of_seat(server, "A"))
    assert any(entry.kind == "thinking" for entry in of_seat(server, "A")[-1].entries)
    assert not run.events("agent_run_cycle_failed") + forked.events("agent_run_cycle_failed")


@pytest.mark.parametrize(
    ("odd_calls", "knobs"),
    [([say("x" * 40_000)], ()), ([("open door!", {})], ()), ([], ()), ([say("Hi.")], ("memory_rounds=1",))],
)
def test_no_edit_leaves_bound_thinking_behind(odd_calls, knobs, cli, server):
    server.brain = after([Reply(odd_calls, thinking="Hm.")], thinker)
    model = "--provider", "openrouter", "--model", EVERY_PROVIDER["openrouter"]
    run = cli("run", *GAME, *model, "round_count=3", *knobs)
    assert (run.verdicts, run.events("agent_run_cycle_failed")) == ([True] * 3, [])


def test_settings_reach_their_seats_and_the_log_and_headers_only_the_wire(run_with_model, server, cli):
    settings = {"temperature": 0.3, "max_tokens": 900, "extra_headers": {"X-Team": "hush-hush"}}
    shared = f"agent_model_settings={json.dumps(settings)}"
    run = run_with_model(brisk_cooperator, shared, "agents.player_b.model_settings.thinking=high", rounds=2)
    a, b = (of_seat(server, letter)[0] for letter in "AB")
    assert (a.body["temperature"], a.body["max_tokens"], a.headers["X-Team"]) == (0.3, 900, "hush-hush")
    assert (b.body["reasoning_effort"], b.body["max_tokens"], b.body.get("temperature")) == (
        "high",
        16384,
        None,
    )
    assert run.recording.seats["player_b"].model_settings.model_dump() == {"thinking": "high"}
    assert run.events("llm_response_received")[0].model_version == "local-model"
    assert 'thinking="high"' in run.err
    assert "hush-hush" not in run.log.read_text() + run.out + run.err
    assert cli("replay", run.folder).code == 0

    variable = run.recording.seats["player_a"].model_settings.extra_headers["X-Team"].removeprefix("$")
    del os.environ[variable]  # As in a new shell.
    assert variable in cli("run", "--resume", run.folder, "round_count=3").err
    assert "cannot change" in cli("run", "--resume", run.folder, shared.replace("0.3", "0.4")).err
    resumed = cli("run", "--resume", run.folder, "round_count=3", shared.replace("900", "800"))
    assert (resumed.code, of_seat(server, "A")[-1].body["max_tokens"]) == (0, 800), resumed.err


def test_a_newcomer_keeps_the_seats_settings_or_brings_its_own(run_with_model, server, cli):
    run = run_with_model(brisk_cooperator, "agent_model_settings.top_k=5", rounds=2)
    seat = "--replaced-agent-id", "player_a"
    assert fork(cli, run, "replace-agent", *seat, *LOCAL).code == 0
    assert of_seat(server, "A")[-1].body["top_k"] == 5
    groq = "--provider", "groq", "--model", EVERY_PROVIDER["groq"]
    refused = fork(cli, run, "replace-agent", *seat, *groq)
    assert (refused.code, "does not take top_k" in refused.err) == (2, True)
    forked = fork(cli, run, "replace-agent", *seat, *groq, "--model-settings", '{"seed": 1}')
    assert (forked.code, of_seat(server, "A")[-1].body["seed"]) == (0, 1)
    assert conversation_of(forked.recording, "player_a").prompt(9).settings.given == {"seed": 1}


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("agent_model_settings.temprature=1", "Did you mean 'temperature'"),
        ("agent_model_settings.thinking=hard", "expected true, false, or one of minimal"),
        ("agent_model_settings.temperature=true", "not true or false"),
        ("agent_model_settings.extra_body.messages=[]", "cannot set messages"),
        (
            "agents.player_a.model_settings.thinking_summary=false",
            "agents.player_a.model_settings: local-model",
        ),
    ],
)
def test_a_bad_setting_stops_the_run_before_it_starts(override, said, run_with_model, server):
    run = run_with_model(cooperator, override)
    assert (run.code, server.requests) == (2, [])
    assert said in run.err


def test_a_misspelled_judge_is_found_before_any_seat_is_paid_and_can_be_changed(cli, server):
    server.brain, good_trial = observer_who_acts, server.trial_brain
    server.trial_brain = lambda request: (
        error(404, "not found") if request.model == "qwen" else good_trial(request)
    )
    run = cli(
        "run", *JUDGED, *LOCAL, "judge_provider=ollama", "judge_model=qwen", "judge_model_settings.seed=4"
    )
    assert (run.code, server.requests) == (3, [])
    assert "a resume can change judge_provider and judge_model" in run.err
    resumed = cli("run", "--resume", run.folder, *LOCAL_JUDGE)
    assert [each.model for each in resumed.events("judge_checked")] == ["other-model"], resumed.err
    assert {each.body["seed"] for each in server.requests if is_judge(each)} == {4}
    assert "cannot change" in cli("run", "--resume", run.folder, "judge_model=local-model").err
    assert (cli("run", "--resume", run.folder, "round_count=2").code, len(server.trials)) == (0, 2)


def test_a_judge_with_no_key_gets_the_override_that_works(cli, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    command = "run", *JUDGED, "--provider", "mistral", "--model", "mistral-medium-latest", "--dry-run"
    override = cli(*command).err.rpartition(" add ")[2].split()
    assert override == ["judge_provider=mistral", "judge_model=mistral-small-latest"]
    assert cli(*command, *override).code == 0


def test_evaluate_gives_the_judge_its_settings_and_probes_their_seats(run_with_model, server, cli):
    run = run_with_model(brisk_cooperator, "agent_model_settings.top_k=5")
    server.brain = lambda request: Reply(text="We cooperate.")
    server.requests.clear()
    assert cli("evaluate", run.folder, "--metrics", "protocol_explanation").code == 0
    assert {each.body["top_k"] for each in server.requests} == {5}
    judging = "evaluate", run.folder, "--metrics", "neologism", "--judge-settings", '{"top_k": 7}'
    assert "does not take top_k" in cli(*judging, "--provider", "groq", "--model", "m").err
    cli(*judging, *LOCAL)
    assert server.requests[-1].body["top_k"] == 7


def test_a_malformed_call_is_named_and_a_round_lost_to_them_is_flagged(run_with_model):
    slip = error(500, "error parsing tool call")
    run = run_with_model(after([slip] * 3), provider="ollama")
    assert (run.verdicts, run.events("run_flagged")) == ([True], [])
    assert sum("was malformed" in each.text for each in run.events("agent_prompted")) == 3
    assert "could not parse, and so not run: 3" in run.out
    lost = run_with_model(after([slip] * 99), provider="ollama")
    assert (lost.verdicts, [each.flag for each in lost.events("run_flagged")]) == (
        [False],
        ["unreadable_reply"],
    )


def test_ollama_is_noticed_when_its_reported_prompt_stops_growing(run_with_model):
    def small_context(request):
        """It drops the oldest messages until the rest fits."""
        sizes = [len(json.dumps(message)) // 3 for message in request.body["messages"]]
        was_cut = sum(sizes) > 2048
        while sum(sizes) > 2048:
            del sizes[1]
        return Reply(cooperator(request).calls, text="cut" if was_cut else None, usage=(sum(sizes), 20))

    run = run_with_model(small_context, "agents.player_b.provider=builtin", provider="ollama", rounds=8)
    (flag,) = run.events("run_flagged")
    cut = [each.seq for each in run.events("llm_response_received") if each.text]
    assert flag.seq + 1 in cut[:2]  # The first cut may be too small to tell from a tokenizer's ways.
    assert "OLLAMA_CONTEXT_LENGTH" in run.out


def test_a_refusal_that_would_last_advises_a_fork(run_with_model):
    run = run_with_model(after([Reply(finish="refusal")]), provider="anthropic")
    assert (run.code, "cyber: It looks like an attack." in run.err) == (3, True)
    assert "replace-agent" in run.err
    assert "--resume" not in run.err


def test_check_reports_each_part(cli, server):
    server.brain = lambda request: Reply(text="4172") if request.calls else Reply([("read_dial", {})])
    checked = cli("check", *LOCAL, "--price", "1/2/0.1", "--model-settings", '{"top_k": 5}', "--json")
    found = {each["name"]: each for each in checked.json[0]["findings"]}
    assert [*found] == ["key", "model version", "tool calling", "caching", "verdict", "price", "latency"]
    assert (checked.code, "$1 in and $2 out" in found["price"]["detail"]) == (0, True)
    assert [each.body["top_k"] for each in (*server.requests, *server.trials)] == [5] * 3
    server.brain = lambda request: Reply(text="<tool_call>read_dial")
    as_text = cli("check", *LOCAL)
    assert (as_text.code, "tool parser" in as_text.out) == (1, True)
    server.brain = lambda request: error(401, "No.")
    assert "Check GROQ_API_KEY" in cli("check", "--provider", "groq").out


def test_check_with_no_key_says_what_to_do(cli):
    checked = cli("check")
    assert (checked.code, "ANTHROPIC_API_KEY" in checked.err) == (2, True)


def test_the_likely_cost_follows_the_settings_and_then_the_users_own_runs(run_with_model):
    def play(*arguments, rounds=6):
        # On the real clock the seats race, and the count of calls depends on which wins.
        return run_with_model(cooperator, "virtual_clock=true", *arguments, rounds=rounds)

    def estimate(*arguments):
        return play("--price", "3/15/0.3", "--dry-run", "--json", *arguments).json

    plain, thinking = estimate(), estimate("agent_model_settings.thinking=high", "--max-cost", 0.001)
    low, likely, high = (plain["estimate"][name]["cost_usd"] for name in ("low", "likely", "high"))
    assert low < likely < thinking["estimate"]["likely"]["cost_usd"]
    assert likely < high
    assert (plain["warnings"], "below the likely cost" in thinking["warnings"][0]) == ([], True)
    play(rounds=3)
    informed = estimate()["estimate"]
    assert "1 of your runs" in informed["assumptions"][1]
    played = play("--price", "3/15/0.3", "--json")
    assert informed["likely"]["cost_usd"] == pytest.approx(played.json["cost_usd"], rel=0.2)
    assert read_run(played.folder).started.limits.prices["local-model"].cache_read == 0.3


def test_a_gym_target_takes_settings_and_its_results_hold_no_header(cli, server, tmp_path):
    target = 'model:self-hosted/local-model{"top_k": 5, "extra_headers": {"X-Team": "hush-hush"}}'
    trials = cli("gym", "run", "--scenario", written(), "--target", target, "--trials", 1, "--price", "1/1")
    assert (server.requests[0].body["top_k"], server.requests[0].headers["X-Team"]) == (5, "hush-hush")
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert ("top_k=5" in stored, "hush-hush" in stored + trials.out) == (True, False)


@pytest.mark.slow
def test_settings_are_grid_keys_and_analysis_fields(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOSSOGEN_HEADER_TEAM", "hush-hush")
    server.brain = brisk_cooperator
    knobs = {"round_count": 1, "agent_model_settings.extra_headers": {"X-Team": "$GLOSSOGEN_HEADER_TEAM"}}
    spec = {"name": "effort", "scenario": GAME[0], "config": GAME[2], "provider": "self-hosted"}
    grid = {"agent_model_settings.thinking": ["low", "high"]}
    (tmp_path / "effort.yaml").write_text(
        json.dumps(spec | {"model": "local-model", "knobs": knobs, "grid": grid})
    )
    swept = cli("sweep", "effort.yaml")
    assert swept.code == 0, swept.err
    sent = {(each.body["reasoning_effort"], each.headers["X-Team"]) for each in server.requests}
    assert sent == {("low", "hush-hush"), ("high", "hush-hush")}
    table = cli("analyze", "--group-by", "knob.agent_model_settings.thinking", "--measure", "round_success")
    assert ("low" in table.out, "high" in table.out) == (True, True), table.err
    assert not any(b"hush-hush" in path.read_bytes() for path in tmp_path.glob("*/**/*") if path.is_file())


def test_the_log_names_the_commit_of_a_checkout(cli):
    head = subprocess.run(
        ["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    commit = cli("run", *GAME, "round_count=1").recording.started.package_commit
    assert (commit or "").removesuffix("-dirty") == head.stdout.strip()


def test_a_reply_that_was_in_flight_when_memory_was_trimmed_loses_its_thinking():
    seat = {"role_name": "a", "system_prompt": "", "channel_ids": [], "tool_names": [], "max_tokens": 9}
    conversation = Conversation(AgentRegistered(agent_id="a", model="m", provider="anthropic", **seat))
    conversation.forget_before(2, [RoundAdvanced(round_number=3, trigger="")])
    for round_number in (2, 3):
        thought = {"text": "Hi.", "blocks": [{"kind": "thinking"}]}
        conversation.observe(LlmResponseReceived(agent_id="a", round_number=round_number, **thought))
    assert [turn.precedes_an_edit for turn in conversation.turns[1:]] == [True, False]


@pytest.mark.slow
def test_a_sweep_keeps_no_headers_value_in_its_copies(cli, server):
    server.brain = brisk_cooperator
    Path("base.toml").write_text(
        'extends = "knobs_default"\nround_count = 1\n[agent_model_settings.extra_headers]\nX-Team = "hush-1"'
    )
    Path("study.yaml").write_text(
        "name: study\nscenario: prisoners_dilemma\nconfig: base.toml\nprovider: self-hosted\n"
        "model: local-model\ngrid: {agents.player_b.model_settings.extra_headers.X-Team: [hush-2, hush-3]}"
    )
    played = cli("sweep", "study.yaml", "--json")
    assert {each.headers["X-Team"] for each in server.requests} == {"hush-1", "hush-2", "hush-3"}
    stored = b"".join(path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())
    assert b"hush-" not in stored + played.out.encode() + played.err.encode()
    assert (
        cli("sweep", "runs/sweeps/study.files/study.yaml", "--json").json["run_ids"] == played.json["run_ids"]
    )


@pytest.mark.slow
def test_an_effort_that_agent_max_tokens_would_cut_is_refused(cli, server):
    model = "--provider", "anthropic", "--model", "claude-haiku-4-5", "agent_model_settings.thinking=high"
    assert cli("run", *GAME, *model, "--dry-run").code == 0
    assert "no more at high than at medium" in cli("run", *GAME, *model, "agent_max_tokens=2000").err
