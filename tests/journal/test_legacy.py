import json
from pathlib import Path

import pytest

from glossogen.evaluation.legacy_faults import legacy_warnings
from glossogen.journal.reader import read_run
from glossogen.models.event import LlmResponseReceived, MessageSent
from tests.evaluation.logs import scores
from tests.support.server import MODELS

WHEN = "2026-01-02T03:04:05.000006Z"
USAGE = {
    "input_tokens": 0,
    "output_tokens": 0,
    "cache_read_input_tokens": 0,
    "cache_creation_input_tokens": 0,
}


def event(event_type, round_number, **fields):
    return {"timestamp": WHEN, "round_number": round_number, "event_type": event_type, **fields}


def send(number, text, arrived, channel="link"):
    """The events of one call, in 0.5's order: the reply that asked for it comes last."""
    call = {
        "call_id": f"c{number}",
        "tool_name": "send_message",
        "arguments": {"channel_id": channel, "text": text},
    }
    message = {"message_id": f"m{number}", "channel_id": channel, "sender_agent_id": "scout", "text": arrived}
    sent = json.dumps({"status": "sent", "message_id": f"m{number}"})
    return [
        event("tool_call_invoked", number, agent_id="scout", **call),
        event(
            "message_sent",
            number,
            message=message | {"timestamp": WHEN, "round_number": number},
            token_count=1,
        ),
        event("tool_result_received", number, agent_id="scout", result=sent, **call),
        event("llm_response_received", number, agent_id="scout", tool_calls=[call], usage=USAGE),
    ]


def verdict(number, success):
    return event("round_result_recorded", number, success=success, team_id=None, reason="")


def old_run(*more, channels=("link", "postmortem")):
    seat = {
        "role_name": "Scout",
        "system_prompt": "Scout.",
        "channel_ids": channels,
        "tool_names": ["send_message"],
    }
    player = {"model": MODELS["anthropic"], "provider": "anthropic", "max_tokens": 99}
    knobs = {"round_count": 2, "seed": 1}
    events = [
        event(
            "simulation_started",
            0,
            run_id="cave/1",
            scenario_name="cave",
            channel_ids=channels,
            scenario_config=knobs,
        ),
        event("agent_registered", 0, agent_id="scout", **seat, **player),
        event("round_advanced", 1, trigger="simulation_start"),
        event("cave_case_started", 1, depth=3),
        *send(1, "abcd", "a__d", channels[0]),
        verdict(1, True),
        event("round_advanced", 2, trigger="all_agents_idle"),
        *more,
        verdict(2, False),
        event("simulation_ended", 2, reason="scenario_complete", total_messages=1, total_cost_usd=0.0),
    ]
    folder = Path("runs/cave/1")
    folder.mkdir(parents=True)
    lines = (json.dumps({"event_id": f"e{index}", **each}) + "\n" for index, each in enumerate(events))
    (folder / "cave.jsonl").write_text("".join(lines))
    return folder


def test_an_old_log_is_upgraded_in_memory():
    swap = event("agent_swapped_mid_run", 2, agent_id="scout", new_model="newer", new_provider="openai")
    without_result = send(2, "lost", "l_st")
    del without_result[2]
    run = read_run(old_run(swap, *without_result))
    assert run.started.format_version == 0
    assert [each.seq for each in run.events] == list(range(len(run.events)))
    assert [each.pristine_text for each in run.of_type(MessageSent)] == ["abcd", "l_st"]
    replies = run.of_type(LlmResponseReceived)
    assert [each.model for each in replies] == [MODELS["anthropic"], "newer"]
    assert [run.events[each.seq + 1].event_type for each in replies] == ["tool_call_invoked"] * 2
    assert run.events[-1].total_cost_usd is None
    assert not list(legacy_warnings(run))


def test_it_opens_in_show_and_evaluate_untouched(cli):
    folder = old_run(*send(2, "chat", "chat", "postmortem"))
    before = (folder / "cave.jsonl").read_bytes()
    shown = cli("show", folder, "--full")
    assert (shown.code, "scout: abcd" in shown.out, "arrived as: a__d" in shown.out) == (0, True, True)
    cli(
        "evaluate",
        "cave",
        "--run-dir",
        folder,
        "--metrics",
        "round_success,mean_chars_per_round,message_entropy",
    )
    assert [each.score for each in scores(folder).values()] == [0.5, 4, 2]
    assert (folder / "cave.jsonl").read_bytes() == before
    assert "GlossoGen 0.5 recorded this run" in cli("rejudge", folder, "--provider", "rules").err


def test_two_links_are_two_teams(cli):
    folder = old_run(*send(2, "xy", "xy", "link_b"), channels=("link_a", "link_b"))
    cli("evaluate", folder, "--metrics", "mean_chars_per_round")
    measured = {name: each.score for name, each in scores(folder).items()}
    assert measured == {"mean_chars_per_round_team_a": 4, "mean_chars_per_round_team_b": 2}


def test_its_faults_are_pointed_out(cli):
    failed = {"agent_id": "scout", "cycle": 1, "error_type": "ModelHTTPError", "message": "529"}
    folder = old_run(
        event("agent_run_cycle_failed", 1, **failed),
        event("agent_run_cycle_failed", 2, **failed),
        verdict(2, True),
    )
    outcome = cli("evaluate", folder, "--metrics", "round_success")
    assert "Model calls failed in round 2, which GlossoGen 0.5 scored as lost" in outcome.err
    assert "scored round 2 twice" in outcome.err
    assert scores(folder)["round_success"].score == 2 / 3


@pytest.mark.parametrize("missing", [None, "llm_response_received", "tool_result_received"])
def test_its_agents_can_be_probed_even_after_a_cycle_broke_off(cli, server, missing):
    broken = [each for each in send(2, "x", "x") if each["event_type"] != missing]
    folder = old_run(*broken, *send(3, "y", "y"))
    assert cli("evaluate", folder, "--metrics", "protocol_explanation").code == 0
    (request,) = server.requests
    assert [request.calls[at].arguments["text"] for at in (0, -1)] == ["abcd", "y"]


def test_damage_is_named_by_its_line(cli):
    outcome = cli("show", old_run(event("message_sent", 2)))
    assert (outcome.code, "cave.jsonl:11: the log is damaged" in outcome.err) == (2, True)
