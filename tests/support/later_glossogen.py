"""A log as GlossoGen writes it at about version 0.31, made from its documented events."""

import json
from pathlib import Path

from tests.support.server import MODELS

WHEN = "2026-01-02T03:04:05.000006Z"
USAGE = {"input_tokens": 90, "output_tokens": 10, "cache_read_input_tokens": 60}
SEATS = "pusher", "lookout"
SEND = {
    "name": "send_message",
    "description": "Say something.",
    "input_schema": {"type": "object", "properties": {"channel_id": {}, "text": {}}},
}
WAIT = {"name": "read_notifications", "description": "Wait.", "input_schema": {"type": "object"}}
RUNNER_PROMPTS = {"system_suffix": "Use the tools.", "initial": "Start now.", "continuation": "Go on."}


def event(event_type, round_number, **fields):
    return {"timestamp": WHEN, "round_number": round_number, "event_type": event_type, **fields}


def registered(seat, channels, settings):
    return event(
        "agent_registered",
        0,
        agent_id=seat,
        role_name=seat.title(),
        system_prompt=f"You are the {seat}.",
        channel_ids=channels,
        tool_names=[SEND["name"], WAIT["name"]],
        tool_definitions=[SEND, WAIT],
        runner_prompts=RUNNER_PROMPTS,
        model=MODELS["self-hosted"],
        provider="self-hosted",
        model_settings=settings,
    )


def send(number, seat, channel, text):
    name = f"{seat}{number}{len(text)}"
    call = {"call_id": name, "tool_name": "send_message", "arguments": {"channel_id": channel, "text": text}}
    message = {"message_id": name, "channel_id": channel, "sender_agent_id": seat, "text": text}
    sent_at = {"timestamp": WHEN, "round_number": number}
    result = json.dumps({"status": "sent", "message_id": name})
    thought = {"thinking_parts": [{"content": "Left, surely."}], "token_ids": [1, 2]}
    return [
        event("tool_call_invoked", number, agent_id=seat, **call),
        event("message_sent", number, message=message | sent_at, token_count=1),
        event("tool_result_received", number, agent_id=seat, result=result, **call),
        event("llm_response_received", number, agent_id=seat, tool_calls=[call], usage=USAGE, **thought),
    ]


def played(number, channel):
    return [
        event("injection_delivered", number, agent_id="lookout", text=f"Round {number}."),
        event("wait_registered", number, agent_id="pusher", wait_for="message"),
        *send(number, "lookout", channel, "left"),
        event("agent_resumed", number, agent_id="pusher"),
        event("llm_response_received", number, agent_id="pusher", text="Done.", tool_calls=[], usage=USAGE),
        event("round_ended", number, trigger="all_agents_waiting"),
        event("round_result_recorded", number, success=number != 2, team_id=None, reason=""),
    ]


def later_run(scenario="move_a_box", channels=("floor", "postmortem"), settings=None, name="1"):
    """Three rounds, of which the second is lost. A newcomer is the lookout in the third."""
    settings = {"max_tokens": 500, "temperature": 0.5} if settings is None else settings
    newcomer = {"new_model": MODELS["self-hosted"], "new_provider": "self-hosted", "channel_visibility": {}}
    closing = {"model": MODELS["self-hosted"], "prompt": "What worked?"}
    events = [
        event(
            "simulation_started",
            0,
            run_id=f"{scenario}/{name}",
            scenario_name=scenario,
            channel_ids=channels,
            scenario_config={"round_count": 3, "seed": 1, "agent_max_tokens": 700},
            provider="self-hosted",
            glossogen_build={"version": "0.31.0", "git_commit": "abc123", "has_uncommitted_changes": False},
        ),
        *(registered(seat, channels, settings) for seat in SEATS),
        event("round_advanced", 1, trigger="simulation_start"),
        *played(1, channels[0]),
        event("round_advanced", 2, trigger="all_agents_waiting"),
        event("channel_created", 2, channel_id="aside", name="Aside", member_agent_ids=SEATS),
        *send(2, "lookout", "aside", "between us"),
        *played(2, channels[0]),
        event("round_advanced", 3, trigger="fork_after_round"),
        event(
            "agent_swapped_mid_run",
            3,
            agent_id="lookout",
            system_prompt="You are new.",
            model_settings={"temperature": 0.25},
            **newcomer,
        ),
        *played(3, channels[0]),
        event("closing_prompt_answered", 3, agent_id="pusher", answer="Brevity.", usage=USAGE, **closing),
        event("closing_prompt_failed", 3, agent_id="lookout", **closing),
        event("simulation_ended", 3, reason="scenario_complete", total_messages=4, total_cost_usd=0.25),
    ]
    folder = Path("runs", scenario, name)
    folder.mkdir(parents=True)
    lines = (json.dumps({"event_id": f"e{index}", **each}) + "\n" for index, each in enumerate(events))
    (folder / f"{scenario}.jsonl").write_text("".join(lines))
    return folder
