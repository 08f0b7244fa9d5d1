import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager, nullcontext

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from glossogen.cli.shared.seat_client import take_seat
from glossogen.journal.reader import read_run
from glossogen.models.tool_names import WAIT
from glossogen.players.external import STILL_WAITING
from glossogen.players.seat_server import SeatAccess, serve_seats
from glossogen.runs.opening import new_run, restore, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.play import play
from glossogen.support.errors import InputError, NoVerdictError
from tests.support.game import of_type, results


def opened(tmp_path, scenario, *overrides, **options):
    return new_run(plan_run(RunOptions(scenario, "knobs_default", overrides, **options), {}), tmp_path)


@asynccontextmanager
async def playing(run):
    async with serve_seats(run.external_seats) as access:
        task = asyncio.create_task(play(nullcontext(run)))
        await asyncio.sleep(0)
        try:
            yield access, task
        finally:
            task.cancel()
            await asyncio.wait([task])


@asynccontextmanager
async def joined(access):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {access.token}"}, trust_env=False) as http,
        Client(streamable_http_client(access.url, http_client=http)) as client,
    ):
        yield client


async def said(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def test_an_outside_agent_gets_exactly_its_seats_prompt_and_tools(tmp_path):
    with opened(tmp_path, "veyru", provider="external") as run:
        async with playing(run) as (access, _):
            for seat in of_type(run.game.events, "agent_registered"):
                (briefing,) = (
                    each.text
                    for each in of_type(run.game.events, "injection_delivered")
                    if each.agent_id == seat.agent_id
                )
                async with joined(access[seat.agent_id]) as client:
                    tools = (await client.list_tools()).tools
                    assert client.instructions == seat.system_prompt
                    assert [(each.name, each.input_schema) for each in tools] == [
                        (each.name, each.parameters) for each in seat.tools
                    ]
                    news, instructions = (await client.call_tool(WAIT, {})).content
                    assert news.text == briefing
                    assert instructions.text.endswith(seat.system_prompt)
            async with joined(access["stabilization_engineer"]) as client:
                refused = await client.call_tool("stabilize_veyru", {"action": "x"})
                assert (refused.is_error, len(refused.content)) == (True, 1)
        assert not any(each.token in run.log.path.read_text() for each in access.values())


async def test_a_run_with_an_external_seat_resumes_and_scores(tmp_path):
    with opened(tmp_path, "prisoners_dilemma", "round_count=2", "agents.player_a.provider=external") as run:
        async with playing(run) as (access, _), joined(access["player_a"]) as client:
            assert "did not run" in await said(client, "submit_decision", decision="cooperate")
            assert "gets 5" in await said(client, "submit_decision", decision="defect")
    with resumed_run(run.folder, RunOptions(), {}) as resumed:
        async with playing(resumed) as (access, task), joined(access["player_a"]) as client:
            history = [each.content.text for each in (await client.get_prompt("seat")).messages]
            assert 'submit_decision {"decision":"defect"}' in history
            assert "Round 2 of 2" in await said(client, WAIT)
            last = await said(client, "submit_decision", decision="cooperate")
            assert '"type":"done"' in last
            assert '"score":{"rounds":2,"successes":1,"round_success":0.5,' in last
            await task
    recorded = read_run(run.folder)
    assert [each.success for each in results(recorded.events)] == [False, True]
    assert (recorded.status, restore(recorded)[1]) == ("scenario_complete", [])


async def test_a_seat_that_is_handed_over_is_told_the_score_of_its_own_rounds(tmp_path):
    swap = {
        "type": "swap_agent",
        "at_round": 2,
        "agent_id": "player_a",
        "provider": "builtin",
        "model": "silent",
    }
    knobs = "round_count=3", "agents.player_a.provider=external", f"scheduled_events={json.dumps([swap])}"
    with opened(tmp_path, "prisoners_dilemma", *knobs) as run:
        async with playing(run):
            seat = run.external_seats["player_a"]
            await seat.call(WAIT, {})
            last = await seat.call("submit_decision", {"decision": "cooperate"})
    score = json.loads(last.text.rpartition("\n\n")[2])["score"]
    assert (score["rounds"], score["successes"]) == (1, 1)


@pytest.mark.slow
async def test_a_program_gets_its_seat_as_data_and_stdout_stays_one_document():
    words = "run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1", "--json"
    command = [sys.executable, "-m", "glossogen", *words, "agents.player_a.provider=external"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            offer = json.loads(next(line for line in process.stderr if line.startswith("{")))
            seat = offer["seats"]["player_a"]
            async with joined(SeatAccess(seat["url"], seat["token"])) as client:
                await said(client, WAIT)
                last = await said(client, "submit_decision", decision="cooperate")
            summary = json.loads(process.communicate()[0])
        finally:
            process.kill()
    assert (summary["run_dir"], summary["status"]) == (offer["run_dir"], "scenario_complete")
    assert json.loads(last.rpartition("\n\n")[2])["score"] == summary["teams"][0]["score"]


async def test_a_wait_that_outlasts_its_caller_loses_nothing(tmp_path):
    with opened(tmp_path, "prisoners_dilemma", provider="external") as run:
        async with playing(run):
            a, b = run.external_seats.values()
            await a.call(WAIT, {})
            await b.call(WAIT, {})
            assert (await a.call(WAIT, {}, patience=0)).text == STILL_WAITING
            assert (await a.call("submit_decision", {"decision": "defect"}, patience=0)).refused
            await b.call("send_message", {"channel_id": "link", "text": "hello"})
            assert json.loads((await a.call(WAIT, {})).text)["notifications"][0]["text"] == "hello"
        assert not of_type(run.game.events, "pd_decision_submitted")


async def test_a_person_plays_one_command_at_a_time_or_interactively(tmp_path, capsys, monkeypatch):
    with opened(tmp_path, "prisoners_dilemma", "round_count=2", "agents.player_b.provider=external") as run:
        async with playing(run) as (access, task):
            url, token = access["player_b"].url, access["player_b"].token
            with pytest.raises(InputError, match="opens no seat"):
                await take_seat(url, "0" * 32, ["look"], as_json=False)
            with pytest.raises(InputError, match="not an address"):
                await take_seat(url.removeprefix("http://"), token, ["look"], as_json=False)
            for words in (["look"], ["send_message", "link", "text=007"], ["submit_decision", "cooperate"]):
                await take_seat(url, token, words, as_json=False)
            sends = (
                "send_message link 'a=b c'",
                "send_message link say yes",
                "send_message link I don't, I won't",
            )
            typed = iter(["wiat", "wait", *sends, "submit_decision decision=defect"])
            monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
            await take_seat(url, token, [], as_json=False)
            await task
        with pytest.raises(NoVerdictError, match="ended or paused"):
            await take_seat(url, token, ["look"], as_json=False)
    shown = capsys.readouterr().out
    for words in (
        "You are Player B",
        "submit_decision decision=cooperate|defect",
        "Did you mean 'wait'",
        "complete",
    ):
        assert words in shown
    assert [each.pristine_text for each in of_type(run.game.events, "message_sent")] == [
        "007",
        "a=b c",
        "say yes",
        "I don't, I won't",
    ]
    assert [each.success for each in results(run.game.events)] == [True, False]
