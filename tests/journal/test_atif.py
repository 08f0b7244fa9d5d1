import json
from pathlib import Path

import pytest

from glossogen.journal.atif import trajectories
from glossogen.models.event import AgentRegistered, AgentSwappedMidRun, LlmResponseReceived, SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.values import Usage
from tests.support.brains import COOPERATE, WAIT, after, cooperator, say, this_round
from tests.support.later_glossogen import later_run
from tests.support.wire import Reply

NEWCOMER = {"provider": "self-hosted", "model": "other-model"}
SWAP = {"type": "swap_agent", "at_round": 3, "agent_id": "player_a", "system_prompt": "New.", **NEWCOMER}
PRICE = "--price", "local-model=1/2"


def thinker(request):
    """It lists its wait first, although that runs last."""
    if request.forbids_calls:
        return Reply(text="We agreed to cooperate.")
    if any(entry.kind == "call" for entry in this_round(request)):
        return Reply([WAIT])
    return Reply([WAIT, say("Deal?", force=True), COOPERATE], text="Here goes.", thinking="Trust pays.")


def exported(cli, folder, *flags):
    outcome = cli("export-atif", "--run-dir", folder, "--out-dir", "atif", "--json", *flags)
    assert outcome.code == 0, outcome.err
    return {Path(path).stem: json.loads(Path(path).read_text()) for path in outcome.json["files"]}


def contexts(trajectory):
    """For each reply, what the format says that its model had been sent."""
    system, context = None, []
    for step in trajectory["steps"]:
        if "metrics" in step:
            yield system, list(context)
        if "context_management" in step["extra"]:
            context = []
        elif step["source"] == "system":
            system = step["message"]
        else:
            context += filter(None, [step["message"]])
            context += [call["tool_call_id"] for call in step.get("tool_calls", ())]
            context += [each["content"] for each in step.get("observation", {}).get("results", ())]


def as_sent(request):
    entries = (each for each in request.entries if each.kind != "thinking")
    return request.system, [each.id if each.kind == "call" else each.text for each in entries]


def total(files, name):
    return sum(each["final_metrics"].get(name, 0) for each in files.values())


@pytest.mark.parametrize(
    ("knobs", "cut"),
    [
        ((), None),
        ((f"scheduled_events={json.dumps([SWAP])}", "--price", "other-model=3/4"), None),
        (("compaction.enabled=true", "compaction.token_threshold=1200"), "compaction"),
        (("memory_rounds=1",), "pruning"),
    ],
    ids=["plain", "swap", "compaction", "memory"],
)
def test_the_files_hold_every_request_as_it_was_sent_and_all_that_was_spent(
    knobs, cut, run_with_model, server, cli
):
    run = run_with_model(thinker, *knobs, *PRICE, "virtual_clock=true", "--json", rounds=5)
    files = exported(cli, run.folder)
    rebuilt = [context for each in files.values() for context in contexts(each)]
    sent = [as_sent(each) for each in server.requests if not each.forbids_calls]
    assert sorted(rebuilt) == sorted(sent)
    steps = [step for each in files.values() for step in each["steps"]]
    cuts = {
        step["extra"]["context_management"]["type"] for step in steps if "context_management" in step["extra"]
    }
    assert cuts == ({cut} if cut else set())
    assert total(files, "total_prompt_tokens") == run.json["usage"]["input_tokens"]
    assert total(files, "total_cost_usd") == pytest.approx(run.json["cost_usd"])
    assert {each["session_id"] for each in files.values()} == {run.json["run_id"]}
    assert len({each["trajectory_id"] for each in files.values()}) == len(files)
    assert any(step.get("reasoning_content") == "Trust pays." for step in steps)


def test_a_forks_inherited_steps_are_marked_and_not_counted(run_with_model, cli):
    source = run_with_model(thinker, *PRICE, rounds=3)
    seat = "--replaced-agent-id", "player_a", "--provider", "self-hosted", "--model", "other-model"
    fork = cli("replace-agent", "--source-run-dir", source.folder, "--after-round", 2, *seat, "--json")
    files = exported(cli, fork.folder)
    assert list(files) == ["player_a", "player_a.gen2", "player_b"]
    own = {name: [s for s in each["steps"] if not s.get("is_copied_context")] for name, each in files.items()}
    assert own["player_a"] == []
    assert {step["model_name"] for step in own["player_a.gen2"] if "metrics" in step} == {"other-model"}
    assert "Trust pays." not in str(
        [s for s in files["player_a.gen2"]["steps"] if s.get("is_copied_context")]
    )
    counted = sum(
        step["metrics"]["prompt_tokens"] for each in own.values() for step in each if "metrics" in step
    )
    assert counted == total(files, "total_prompt_tokens") == fork.json["usage"]["input_tokens"]

    (early,) = exported(cli, fork.folder, "--agent-id", "player_a", "--round", 2).values()
    assert {(step["extra"]["round_number"] < 2, step["is_copied_context"]) for step in early["steps"]} == {
        (True, True)
    }


def test_a_late_reply_stays_with_the_occupant_that_wrote_it(tmp_path):
    player = {"model": "old", "provider": "openai", "max_tokens": 9}
    seat = {"role_name": "A", "system_prompt": "Play.", "channel_ids": [], "tool_names": [], **player}
    run = Recording(
        [
            SimulationStarted(scenario_name="game", scenario_config={}),
            AgentRegistered(agent_id="a", **seat),
            AgentSwappedMidRun(round_number=2, agent_id="a", new_model="new", new_provider="openai"),
            LlmResponseReceived(round_number=1, agent_id="a", text="Wait!", usage=Usage(input_tokens=7)),
        ]
    )
    old, new = trajectories(run, tmp_path, "a")
    assert (old["steps"][-1]["extra"]["late"], old["final_metrics"]["total_prompt_tokens"]) == (True, 7)
    assert "total_cost_usd" not in old["final_metrics"]  # It is unknown, and not 0.
    assert [step["source"] for step in new["steps"]] == ["system"]


def test_a_bad_call_is_kept_as_it_was_written(run_with_model, cli):
    run = run_with_model(after([Reply([("send message", "{oops")])], cooperator))
    step = exported(cli, run.folder)["player_a"]["steps"][2]
    (call,), (result,) = step["tool_calls"], step["observation"]["results"]
    assert (call["function_name"], call["extra"]) == ("send message", {"raw_arguments": "{oops"})
    assert (result["source_call_id"], result["extra"]) == (call["tool_call_id"], {"is_error": True})


def test_a_program_made_no_model_call(cli):
    run = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1")
    replies = [step for step in exported(cli, run.folder)["player_a"]["steps"] if step["source"] == "agent"]
    assert {(step["llm_call_count"], "metrics" in step) for step in replies} == {(0, False)}


def test_a_fork_that_glossogen_recorded(cli):
    folder = later_run()
    (folder / "replace_manifest.json").write_text('{"after_round": 1}')
    pusher = exported(cli, folder, "move_a_box")["pusher"]
    assert [(step["message"], "is_copied_context" in step) for step in pusher["steps"][1:]] == [
        ("Start now.", True),
        ("Done.", True),
        *[("Go on.", False), ("Done.", False)] * 2,
    ]
    assert pusher["steps"][-1]["metrics"] == {
        "prompt_tokens": 90,
        "completion_tokens": 10,
        "cached_tokens": 60,
    }
    assert pusher["final_metrics"]["total_prompt_tokens"] == 180


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (("--agent-id", "pushr"), "Did you mean 'pusher'"),
        (("--round", 9), "from 1 to 4"),
        (("veyru",), "is a run of move_a_box"),
        (("--out-dir", "runs/move_a_box/1/move_a_box.jsonl"), "cannot be written to"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(flags, problem, cli):
    refused = cli("export-atif", "--run-dir", later_run(), "--out-dir", "atif", *flags)
    assert (refused.code, problem in refused.err, Path("atif").exists()) == (2, True, False)
