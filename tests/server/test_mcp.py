import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from tests.server.support import API, final_status

READING = {
    "list_scenarios",
    "list_runs",
    "get_run_metadata",
    "list_derived_runs",
    "get_run",
    "get_knobs_schema",
    "get_knobs_preset",
    "export_run_artifacts",
    "export_agent_thread",
    "export_agent_atif",
    "analyze_runs",
}
WRITING = {"start_run", "evaluate_run", "run_gym_scenario"}


def client_of(web):
    return Client(str(web.base_url.join("/mcp")))


async def call(client, name, /, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, name, /, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error
    return result.content[0].text


async def test_the_official_client_lists_an_outside_scenario_and_runs_it(
    installed, web, tmp_path, monkeypatch
):
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join([str(tmp_path / "site"), str(installed.root)]), prepend=os.pathsep
    )
    async with client_of(web) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == READING | WRITING
        listed = {each["name"]: each for each in (await call(client, "list_scenarios"))["scenarios"]}
        assert listed["reactor_purge"]["presets"] == ["knobs_default"]
        priced = await call(client, "start_run", scenario="reactor_purge", dry_run=True)
        assert (list(priced), priced["estimate"]["high"]["calls"]) == (["estimate"], 0)
        run_id = (await call(client, "start_run", scenario="reactor_purge", knobs={"round_count": 2}))[
            "run_id"
        ]
        assert await asyncio.to_thread(final_status, web, run_id) == "scenario_complete"
        assert (await call(client, "get_run_metadata", run_id=run_id))["rounds_played"] == 2
        evaluated = await call(client, "evaluate_run", run_id=run_id, metrics=["round_success"])
        assert evaluated["report"]["measurements"][0]["score"] == 1


async def test_the_reading_tools(runs, web):
    async with client_of(web) as client:
        assert (await call(client, "list_runs", labels=["noisy"]))["total"] == 2
        forks = (await call(client, "list_derived_runs", run_id=runs.noisy))["runs"]
        assert [run["run_id"] for run in forks] == [runs.fork]
        story = (await call(client, "get_run", run_id=runs.clean))["events"]
        assert {event["event_type"] for event in story} == {"message_sent", "round_result_recorded"}
        later = await call(client, "get_run", run_id=runs.clean, from_round=3)
        assert ({event["round_number"] for event in later["events"]}, later["next_from_round"]) == ({3}, None)
        second = (await call(client, "get_run", run_id=runs.clean, round_number=2))["events"]
        assert {event["round_number"] for event in second} == {2}
        schema = (await call(client, "get_knobs_schema", scenario="veyru"))["knobs_schema"]
        assert set((await call(client, "get_knobs_preset", scenario="veyru"))["knobs"]) == set(
            schema["properties"]
        )
        assert (
            web.get((await call(client, "export_run_artifacts", run_id=runs.clean))["zip_path"]).content[:2]
            == b"PK"
        )
        thread = await call(client, "export_agent_thread", run_id=runs.clean, agent_id="field_observer")
        assert thread == web.get(f"{API}/runs/{runs.clean}/agents/field_observer/thread").json()
        atif = await call(
            client, "export_agent_atif", run_id=runs.fork, agent_id="field_observer", cutoff_round=3
        )
        assert atif == web.get(f"{API}/runs/{runs.fork}/agents/field_observer/atif?round=3").json()
        assert max(step["extra"]["round_number"] for step in atif["steps"]) == 2
        analysis = (await call(client, "analyze_runs", query={"labels": ["clean"]}))["analysis"]
        assert analysis["cells"][0]["estimates"][0]["value"] == 1
        assert (await refusal(client, "start_run", scenario="veyru", max_cost=-1)).endswith(
            "max_cost: Input should be greater than 0."
        )
        assert "there is no run" in await refusal(client, "get_run", run_id="../results")


async def test_a_gym_scenario_is_run_on_a_model_but_never_on_a_command_or_from_a_file(server, web, tmp_path):
    model = "model:self-hosted/local-model"
    async with client_of(web) as client:
        for target in ("cmd:touch made", "a=cmd:touch made", f"a2a:{web.base_url}"):
            assert "a target here is" in await refusal(
                client, "run_gym_scenario", scenario="all", target=target
            )
        assert "unknown shipped" in await refusal(
            client, "run_gym_scenario", scenario="./mine.json", target=model
        )
        assert list(tmp_path.iterdir()) == []
        ran = await call(client, "run_gym_scenario", scenario="vote-tally", target=model, trials=2)
    assert [(trial["reply"], trial["outcome"]) for trial in ran["trials"]] == [("hello", "fail")] * 2
    assert web.get(f"{API}/gym/trials").json()["total"] == len(server.requests) == 2


async def test_over_stdio_and_read_only(runs, tmp_path):
    arguments = ["-m", "glossogen", "mcp", "--read-only"]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=tmp_path)) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == READING
        assert (await call(client, "list_runs"))["total"] == 5
