"""Every way to start a run plays it alike, and bills it alike."""

import asyncio
import json
from pathlib import Path

import pytest

import glossogen
from glossogen.journal.locks import is_held
from glossogen.journal.reader import read_run
from glossogen.models.event import Note
from glossogen.models.spend import Spend
from glossogen.server.launching import RunRequest, start_run
from glossogen.server.site import Site
from glossogen.server.tools import mcp_server
from tests.support.brains import cooperator
from tests.support.server import Http
from tests.support.wire import Reply

# Under the virtual clock, the order of a run's events does not depend on the server's threads.
KNOBS = {"round_count": 2, "seed": 5, "channel_noise_level": 0.2, "virtual_clock": True}
MODEL = {"provider": "self-hosted", "model": "local-model"}
FLAGS = "--provider", "self-hosted", "--model", "local-model", "--price", "2/10"
OVERRIDES = [f"{name}={json.dumps(value)}" for name, value in KNOBS.items()]
UNREADABLE = Http(200, {"choices": [{"message": 7}], "usage": {"prompt_tokens": 500, "completion_tokens": 5}})


def site(folder):
    return Site(Path(folder).resolve(), Path("results"), False, 10.0, 10**6)


def from_the_command_line(cli, folder):
    cli("run", "prisoners_dilemma", "--config", "knobs_default", *FLAGS, *OVERRIDES, "--runs-dir", folder)


def paused_and_resumed(cli, folder):
    words = "prisoners_dilemma", "--config", "knobs_default", *FLAGS, *OVERRIDES, "--runs-dir", folder
    paused = cli("run", *words, "--max-tokens", 6000)
    assert paused.code == 3
    cli("run", "--resume", paused.folder, "--max-tokens", 10**6)


def from_python(cli, folder):
    glossogen.run("prisoners_dilemma", knobs=KNOBS, prices=["2/10"], runs_dir=folder, **MODEL)


def in_a_sweep(cli, folder):
    spec = {
        "name": "one",
        "scenario": "prisoners_dilemma",
        "config": "knobs_default",
        "knobs": KNOBS,
        **MODEL,
    }
    glossogen.sweep(spec, prices=["2/10"], runs_dir=folder)


def from_the_server(cli, folder):
    start_run(site(folder), RunRequest(scenario="prisoners_dilemma", knobs=KNOBS, prices=["2/10"], **MODEL))


def over_mcp(cli, folder):
    arguments = {"scenario": "prisoners_dilemma", "knobs": KNOBS, "prices": ["2/10"], **MODEL}
    asyncio.run(mcp_server(site(folder)).call_tool("start_run", arguments))


def played(start, cli, server):
    """The engine's events, each seat's replies, and the bill. The first answer to Player A cannot be read."""
    faults = iter([UNREADABLE])

    def brain(request):
        calls = [(*call, f"call{len(request.entries)}") for call in cooperator(request).calls]
        fault = next(faults, None) if "You are Player A" in request.system else None
        return fault or Reply(calls, usage=(1000, 20))

    server.brain = brain
    start(cli, start.__name__)
    (folder,) = Path(start.__name__).glob("prisoners_dilemma/*")
    assert not is_held(folder / ".writer.lock", patience=120)
    run, varying = read_run(folder), {"seq", "event_id", "timestamp", "latency_seconds", "message"}
    assert run.status == "scenario_complete"
    events = [
        each.model_dump(exclude=varying)
        for each in run.events[1:]
        if not isinstance(each, Note) and each.event_type != "settings_changed"
    ]
    replies = [each for each in events if each["event_type"] == "llm_response_received"]
    heard = [each.message.text for each in run.events if each.event_type == "message_sent"]
    spend = Spend.of(run.events)
    return (
        [each for each in events if each["event_type"] != "llm_response_received"],
        heard,
        sorted(replies, key=lambda reply: reply["agent_id"]),
        (spend.calls, spend.usage, round(spend.cost, 9)),
    )


@pytest.mark.slow
def test_one_case_gives_the_same_events_and_bill_through_every_entry_point(cli, server):
    expected = played(from_the_command_line, cli, server)
    assert expected[-1][0] == len(server.requests) == len(expected[2]) + 1
    for start in (paused_and_resumed, from_python, in_a_sweep, from_the_server, over_mcp):
        assert played(start, cli, server) == expected, start.__name__
