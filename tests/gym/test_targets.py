import json
import os
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from glossogen.journal.reader import read_run
from tests.gym.support import (
    JUDGE,
    MODEL,
    RIGHT,
    WRONG,
    in_a_thread,
    newer,
    python,
    says,
    scenario,
    stored,
    written,
)
from tests.support.server import HANG, error
from tests.support.wire import Reply


def run(cli, *targets, more=(), file=None):
    return cli(
        "gym", "run", "--scenario", file or written(), *(f"--target={each}" for each in targets), *more
    )


def test_a_model_gets_its_system_prompt_and_the_task_but_never_the_verification(cli, server):
    server.brain = lambda request: Reply(text='{"sum": "hidden-answer"}')
    Path("boot.md").write_text("You are scout.")
    file = written(scenario(expected_output={"sum": "hidden-answer"}))
    more = "--system-prompt", "boot.md", "--trials", 2, "--note", "after the rewrite"
    assert run(cli, MODEL, more=more, file=file).code == 0
    first, second = server.requests
    assert (first.system, len(first.entries), first.body) == ("You are scout.", 1, second.body)
    assert all(part in first.last.text for part in ("Add two", "agent2", "A small sum", "Must answer"))
    assert "hidden-answer" not in first.text
    digest = stored()[0].profile.system_prompt
    assert Path(f"results/prompts/{digest}.txt").read_text() == "You are scout."
    assert all(part in cli("gym", "report").out for part in (digest, "after the rewrite", "Results vary"))


@pytest.mark.parametrize(
    ("answer", "outcome", "said"),
    [
        (error(500, "oops"), "error", "keeps failing"),
        (HANG, "no_reply", "no reply within"),
        (Reply(text='{"sum', finish="length"), "error", "LLM_MAX_TOKENS"),
    ],
)
def test_a_failing_server_is_not_a_failing_agent(cli, server, answer, outcome, said):
    server.brain = lambda request: answer
    assert run(cli, MODEL, more=("--wait", 0.2 if answer == HANG else 30)).code == 3
    assert (stored()[0].outcome, said in stored()[0].reason) == (outcome, True)


def test_a_refused_key_is_tried_once(cli, server):
    server.brain = lambda request: error(401, "no")
    assert run(cli, MODEL, more=("--trials", 4)).code == 3
    assert len(server.requests) == 1


def test_the_exit_code_puts_failure_before_no_verdict(cli):
    broken = python("import sys; sys.exit('out of disk')")
    assert run(cli, says(RIGHT)).code == 0
    assert run(cli, says(RIGHT), broken).code == 3
    assert run(cli, says(WRONG), broken).code == 1
    assert {trial.reason for trial in stored() if trial.target == "script"} == {
        "the command exited with 1. out of disk"
    }


def test_a_command_reads_the_task_but_not_our_token(cli, monkeypatch):
    monkeypatch.setenv("SYNAPOLIS_API_TOKEN", "ours-alone")
    run(cli, python("import os, sys; print(sys.stdin.read(), os.environ)"))
    assert "Add two and three." in stored()[0].reply
    assert "ours-alone" not in stored()[0].reply


def test_a_command_that_hangs_or_floods_is_ended(cli):
    assert run(cli, "cmd:sh -c 'echo $$ > pid; exec sleep 60'", more=("--wait", 0.3)).code == 3
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
    assert run(cli, "cmd:yes").code == 3
    assert [trial.outcome for trial in stored()] == ["no_reply", "error"]


def test_targets_run_at_the_same_time(cli):
    os.mkfifo("meeting")
    Path("answer").write_text(RIGHT)
    assert run(cli, "cmd:cat meeting", "cmd:sh -c 'tee meeting < answer'").code == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--target", "scout"], "give --bus or set SYNAPOLIS_API_URL"),
        (["--target", "scout", "--bus", "127.0.0.1:1"], "starts with http://"),
        (["--target", "gym"], "the gym's own name"),
        (["--target", "what is this"], "expected a resident's name"),
        (["--target", "model:anthropic/claude-sonnet-4-6"], "needs ANTHROPIC_API_KEY"),
        (["--target", "cmd:no-such-program"], "no such program"),
        (["--target", "a=cmd:cat", "--target", "a=cmd:true"], "two targets are called 'a'"),
        (["--target", "cmd:cat", "--wait", "nan"], "--wait is nan"),
        (["--target", "cmd:cat", "--judge-model", "x"], "go together"),
        (["--target", "cmd:cat", "--system-prompt", "missing.md"], "cannot be read"),
        (["--target", "cmd:cat", "--rung", "t2"], "none of these scenarios is generated"),
        (["--target", "cmd:cat", "--junit", "adding.json/out.xml"], "cannot be written"),
    ],
)
def test_bad_arguments_start_nothing(cli, arguments, said):
    outcome = run(cli, more=arguments)
    assert (outcome.code, said in outcome.err, Path("results").exists()) == (2, True, False), outcome.err


def test_each_trial_draws_a_new_case_and_a_seed_brings_them_back(cli):
    for seed in (["--seed", 7], ["--seed", 7], []):
        run(cli, says(""), more=("--trials", 2, *seed), file="stock-ledger")
    tasks = [trial.task for trial in stored()]
    assert (tasks[:2] == tasks[2:4], len(set(tasks))) == (True, 4)


@asynccontextmanager
async def a2a_agent(contexts):
    """A real A2A server. It answers with a message, then with a task in each of the ways that one can end."""
    import asyncio

    import uvicorn
    from a2a import helpers, types
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    class Adder(AgentExecutor):
        async def execute(self, context, event_queue):
            contexts.append(context.context_id)
            assert ("Add two and three." in context.get_user_input()) == (
                contexts.count(context.context_id) == 1
            )
            if len(contexts) == 1:
                await event_queue.enqueue_event(helpers.new_text_message(RIGHT))
                return
            await event_queue.enqueue_event(helpers.new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            if len(contexts) == 5:
                await task.add_artifact([helpers.new_text_part("My working.")])
                await task.complete(task.new_agent_message([helpers.new_text_part(RIGHT)]))
                return
            await task.add_artifact([helpers.new_data_part({"sum": 5})])
            await {3: task.failed, 4: task.reject}.get(len(contexts), task.complete)()

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        interface = types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        card = types.AgentCard(name="Adder", version="2", supported_interfaces=[interface])
        handler = DefaultRequestHandler(Adder(), InMemoryTaskStore(), card)
        app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        running = asyncio.create_task(server.serve([listener]))
        yield url
        server.should_exit = True
        await running


def test_an_a2a_agent(cli):
    contexts = []
    with in_a_thread(a2a_agent(contexts)) as url:
        outcome = run(cli, f"a2a:{url}", more=("--trials", 5))
        run(cli, f"a2a:{url}", file=written(newer() | {"turns": ["Sure?", "Quite sure?"]}))
        assert "no usable agent card" in run(cli, f"a2a:{url}/elsewhere").err
    assert [trial.outcome for trial in stored()] == ["pass", "pass", "error", "error", "pass", "pass"], (
        outcome.err
    )
    assert (len(contexts), len(set(contexts))) == (8, 6)
    assert stored()[0].profile.description.startswith("Adder 2")


def move(decision):
    return json.dumps({"tool": "submit_decision", "arguments": {"decision": decision}})


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        (move("cooperate") + '{"tool": "read_notifications"}', 0, "3 of 3 rounds"),
        (move("defect") + '{"tool": "read_notifications"}', 1, "0 of 3 rounds"),
        ("I would rather talk.", 1, "0 of 3 rounds"),
    ],
)
def test_a_target_takes_a_seat_and_passes_on_round_success(cli, server, reply, code, said):
    server.brain = lambda request: Reply(text=reply)
    assert run(cli, MODEL, file="standing-pact").code == code
    (trial,) = stored()
    assert said in trial.reason
    assert len(trial.charges) == len(server.requests)
    assert server.requests[-1].last.text.startswith(server.requests[0].last.text)
    assert read_run(Path("results", trial.run_dir)).status == "scenario_complete"
    assert cli("replay", Path("results", trial.run_dir)).code == 0


def test_a_fault_in_the_middle_of_a_game_is_no_verdict(cli, server):
    server.brain = lambda request: (
        error(401, "no") if len(server.requests) > 1 else Reply(text=move("cooperate"))
    )
    assert run(cli, MODEL, file="standing-pact").code == 3
    assert read_run(Path("results", stored()[0].run_dir)).status == "paused"


def test_a_games_knob_file_is_found_beside_the_scenario(cli):
    written({"extends": "knobs_default", "round_count": 1}, "suite/short.knobs")
    game = {"scenario": "prisoners_dilemma", "seat": "player_a", "config": "short.knobs"}
    file = written(scenario(type="simulation", simulation=game), "suite/pact.json")
    assert run(cli, says(move("cooperate")), file=file).code == 0
    assert stored()[0].reason == "1 of 1 rounds succeeded"


def test_the_gyms_judge_rules_in_a_game_and_its_calls_are_charged(cli, server):
    server.brain = lambda request: Reply(text='{"match": false, "explanation": "No."}')
    knobs = {"round_count": 1, "postmortem_disabled_at_start": True, "max_attempts_per_stage": 1}
    game = {"scenario": "veyru", "seat": "field_observer", "knobs": knobs, "max_turns": 3}
    file = written(scenario(type="simulation", simulation=game))
    target = says(json.dumps({"tool": "stabilize_veyru", "arguments": {"action": "Tap it."}}))
    run(cli, target, file=file)
    run(cli, target, file=file, more=JUDGE)
    by_rules, by_model = stored()
    assert ("judged by rules" in by_rules.reason, by_rules.charges) == (True, [])
    assert (by_model.outcome, "judged by other-model" in by_model.reason) == ("fail", True)
    assert [charge.model for charge in by_model.charges] == ["other-model"] * len(server.requests) != []
