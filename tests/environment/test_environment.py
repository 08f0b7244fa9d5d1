"""`glossogen.env` plays the very game that a run plays."""

import json
import pickle
from copy import deepcopy
from pathlib import Path

import numpy
import pytest

import glossogen
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.flags import flagged_results
from glossogen.journal.reader import read_run
from glossogen.models.event import Input, LlmResponseReceived, Note
from glossogen.runs.rehearsal import seat_program
from tests.support.brains import COOPERATE, WAIT, say
from tests.support.wire import Reply

DEFECT = ("submit_decision", {"decision": "defect"})


def message(*calls):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {"role": "assistant", "content": None, "tool_calls": [{"function": each} for each in functions]}


def dilemma(**settings):
    return glossogen.env(
        "prisoners_dilemma", **{"knobs": {"round_count": 3}, "seats": ["player_a"]} | settings
    )


def finish(env, step, reply):
    won = 0
    while not step.done:
        step = env.step(dict.fromkeys(step.observations, reply))
        won += step.rewards["player_a"]
    return won


def outputs(run):
    events = [each for each in run.events if not isinstance(each, Input | Note)]
    return [
        each.model_dump(exclude={"seq": True, "event_id": True, "timestamp": True, "message": {"timestamp"}})
        for each in events
    ]


@pytest.mark.parametrize("name", scenario_entry_points())
def test_the_same_replies_give_the_same_events_and_requests_as_a_run(name, cli, server):
    """The reference programs choose the replies. The server then gives each for the same messages."""
    env = glossogen.env(name, knobs={"round_count": 2}, model="local-model")
    step, script = env.reset(seed=7), {}
    engine = env._game[0].engine
    programs = {seat_id: seat_program(engine.scenario, seat_id, "reference") for seat_id in env.seats}
    while not step.done:
        replies = {}
        for seat_id, seen in step.observations.items():
            (call,) = programs[seat_id].reply(engine.turn_requests[seat_id]).tool_calls
            function = {"name": call.tool_name, "arguments": json.dumps(call.arguments)}
            replies[seat_id] = {"tool_calls": [{"id": call.call_id, "function": function}]}
            script[json.dumps([seen.messages, seen.tools], sort_keys=True)] = (
                call.tool_name,
                call.arguments,
                call.call_id,
            )
        step = env.step(replies)
    saved = read_run(env.save())

    def same_reply(request):
        return Reply(
            [script[json.dumps([request.body["messages"], request.body["tools"]], sort_keys=True)]],
            usage=None,
        )

    server.brain = same_reply
    knobs = ["round_count=2", "seed=7", "virtual_clock=true"]
    knobs += (
        ["judge_provider=rules"] if "judge_provider" in load_scenario(name).knobs_class().model_fields else []
    )
    run = cli(
        "run", name, "--config", "knobs_strict", "--provider", "self-hosted", "--model", "local-model", *knobs
    )
    assert run.code == 0, run.err
    assert outputs(run.recording) == outputs(saved)
    assert any(run.verdicts)


def test_rewards_and_results_come_once_and_nothing_is_written():
    env = dilemma()
    step = env.step({"player_a": message(COOPERATE, WAIT)}) if env.reset(seed=1) else None
    assert (step.rewards, step.done, [*step.observations]) == ({"player_a": 1}, False, ["player_a"])
    (result,) = step.info["results"]
    assert (result["round_number"], result["success"], result["flags"]) == (1, True, [])
    assert env.step({"player_a": message(say("Hello."))}).rewards == {"player_a": 0}
    assert list(Path().iterdir()) == []


def test_a_scenario_can_grade_its_reward(monkeypatch):
    monkeypatch.setattr(load_scenario("prisoners_dilemma"), "reward", lambda self, seat, result: 0.25)
    env = dilemma()
    assert finish(env, env.reset(), message(DEFECT, WAIT)) == 0.75


def test_a_clone_in_mid_round_goes_its_own_way(cli):
    env = dilemma()
    env.reset(seed=1)
    step = env.step({"player_a": message(say("Trust me."))})
    twin = env.clone()
    assert (finish(twin, step, message(DEFECT, WAIT)), finish(env, step, message(COOPERATE, WAIT))) == (0, 3)
    for folder in (env.save(), twin.save()):
        assert "Trust me." in cli("show", folder).out
        assert cli("replay", folder).code == cli("audit", folder).code == 0
    assert [each["n"] for each in cli("analyze", "--json").json["cells"][0]["estimates"]] == [2]


@pytest.mark.parametrize("duplicate", [deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_game_and_its_step_can_be_copied_and_pickled(duplicate):
    env = dilemma()
    env.reset(seed=1)
    step = env.step({"player_a": message(COOPERATE, WAIT)})
    twin, copied = duplicate((env, step))
    assert (copied.info, copied.observations["player_a"].messages) == (
        step.info,
        step.observations["player_a"].messages,
    )
    assert (finish(twin, copied, message(DEFECT, WAIT)), finish(env, step, message(COOPERATE, WAIT))) == (
        0,
        2,
    )


def test_an_observation_that_is_read_late_or_changed_leaves_the_game_alone():
    env = dilemma()
    changed = env.reset(seed=1).observations["player_a"]
    before = deepcopy((changed.messages, changed.tools))
    changed.messages[-1].clear()
    changed.tools[0]["function"]["parameters"].clear()
    late = env.step({}).observations["player_a"]
    env.step({"player_a": message(say("Hello."))})
    assert (late.messages, late.tools) == before


def test_what_a_policy_returns_can_always_be_saved(cli):
    env = dilemma()
    env.reset(numpy.int64(3))
    call = {"name": "send_message", "arguments": {"channel_id": "link", "text": "Hi.", "force": numpy.True_}}
    env.step({"player_a": {"reasoning_content": "Half a pair: \ud800", "tool_calls": [{"function": call}]}})
    folder = env.save()
    assert "Hi." in cli("show", folder).out
    assert (read_run(folder).started.scenario_config["seed"], cli("replay", folder).code) == (3, 0)


def test_a_seat_that_changes_hands_is_rewarded_only_while_the_caller_plays_it():
    swaps = [
        {"at_round": 2, "agent_id": "player_b", "provider": "self-hosted", "model": "newcomer"},
        {"at_round": 3, "agent_id": "player_a", "provider": "builtin", "model": "reference"},
    ]
    env = dilemma(
        knobs={"round_count": 3, "scheduled_events": [{"type": "swap_agent", **each} for each in swaps]}
    )
    step, rewards = env.reset(seed=1), []
    while not step.done:
        step = env.step(dict.fromkeys(step.observations, message(COOPERATE, WAIT)))
        rewards += [(each["seats"], *step.rewards.values()) for each in step.info["results"]]
    assert env.seats == ["player_a", "player_b"]
    assert rewards == [(["player_a"], 1, 0), (["player_a", "player_b"], 1, 1), (["player_b"], 0, 1)]


def test_a_game_saved_in_mid_round_resumes_with_a_served_model(cli, server):
    env = dilemma(model="local-model")
    env.reset(seed=1)
    env.step({"player_a": message(DEFECT, WAIT)})
    server.brain = lambda request: Reply([COOPERATE, WAIT])
    assert cli("run", "--resume", env.save()).verdicts[0::2] == [False, True]


@pytest.mark.parametrize("parse_text", [False, True])
def test_calls_in_text_run_only_on_request(parse_text):
    env = dilemma(parse_text=parse_text)
    thought = '<think>{"name": "submit_decision", "arguments": {"decision": "defect"}}</think>'
    call = '<tool_call>{"name": "submit_decision", "arguments": {"decision": "cooperate"}}</tool_call>'
    assert finish(env, env.reset(), thought + call + '{"tool": "read_notifications"}') == (
        3 if parse_text else 0
    )


WRITTEN_CALL = '{"name": "submit_decision", "arguments": {"decision": "cooperate"}}'


@pytest.mark.parametrize(
    ("written", "thinking", "prose"),
    [
        (f"<think>Trust?</think>I trust.<tool_call>{WRITTEN_CALL}</tool_call>", "Trust?", "I trust."),
        (f'Odds: {{"win": 1}}\n```json\n{WRITTEN_CALL}\n```\nDone.', None, 'Odds: {"win": 1}\nDone.'),
        (f'[TOOL_CALLS][{WRITTEN_CALL}, {{"name": "list_channels"}}]', None, None),
        (f"Trust?</think>Plan: [{WRITTEN_CALL}, {WRITTEN_CALL}] done", "Trust?", "Plan:\ndone"),
        (f"```python\nx = [1]\n```\n{WRITTEN_CALL}", None, "```python\nx = [1]\n```"),
        (WRITTEN_CALL.replace("cooperate", "</think>"), None, None),
    ],
)
def test_what_is_written_beside_a_call_is_kept(written, thinking, prose):
    env = dilemma(parse_text=True)
    env.reset(seed=1)
    messages = env.step({"player_a": written}).observations["player_a"].messages
    (said,) = (each for each in messages if each["role"] == "assistant")
    assert (said["content"], said["tool_calls"][0]["function"]["name"]) == (prose, "submit_decision")
    (reply,) = (each for each in read_run(env.save()).of_type(LlmResponseReceived) if each.model == "policy")
    assert (reply.thinking, reply.text) == (thinking, prose)


@pytest.mark.parametrize(
    ("written", "thinking", "prose"),
    [("<think>Plan.</think>I wait.", "Plan.", "I wait."), (f"<think>{WRITTEN_CALL}", WRITTEN_CALL, None)],
)
def test_thinking_runs_no_call_and_stays_out_of_the_conversation(written, thinking, prose):
    env = dilemma(parse_text=True)
    env.reset(seed=1)
    env.step({"player_a": written})
    (reply,) = (each for each in read_run(env.save()).of_type(LlmResponseReceived) if each.model == "policy")
    assert (reply.thinking, reply.text, reply.tool_calls) == (thinking, prose, [])


def test_a_function_can_judge():
    shown = []

    def lenient(instructions, evidence):
        shown.append(evidence["action"])
        return {"explanation": "Why not.", "match": True}

    env = glossogen.env(
        "veyru", knobs={"round_count": 1, "easy_round_numbers": [1]}, seats=["field_observer"], judge=lenient
    )
    env.reset()
    step = env.step({"field_observer": message(("stabilize_veyru", {"action": "Sing."}))})
    assert (shown, step.rewards, step.info["results"][0]["flags"]) == (
        ["Sing."],
        {"field_observer": 1},
        ["no_talk"],
    )


def test_a_saved_game_names_the_function_that_judged_it(cli):
    def lenient(instructions, evidence):
        return {"explanation": "Why not.", "match": True}

    env = glossogen.env("veyru", seats=["field_observer"], judge=lenient)
    env.reset(seed=1)
    env.step({"field_observer": message(("stabilize_veyru", {"action": "Sing."}))})
    folder = env.save()
    assert "Judged by lenient (function)" in cli("show", folder).out
    assert "a run cannot call it" in cli("run", "--resume", folder).err
    assert (
        "a run cannot call it" in cli("edit-message", folder, "--message-id", "link-1", "--text", "Hi.").err
    )


def test_a_judges_error_breaks_off_the_game_and_loses_no_reply(cli):
    env = glossogen.env("veyru", seats=["field_observer"], judge=lambda instructions, evidence: {})
    env.reset()
    with pytest.raises(glossogen.InputError, match="fields explanation, match"):
        env.step({"field_observer": message(("stabilize_veyru", {"action": "Sing."}))})
    with pytest.raises(glossogen.InputError, match="broken off"):
        env.step({})
    assert "Sing." in next(env.save().glob("*.jsonl")).read_text()


def test_a_steps_flags_are_those_that_the_saved_run_gets():
    env = glossogen.env("spillway_release", knobs={"round_count": 14}, seats=["park_ranger"], team="silent")
    step, flags = env.reset(seed=1), []
    while not step.done:
        step = env.step(dict.fromkeys(step.observations, message(WAIT)))
        flags += (each["flags"] for each in step.info["results"])
    assert flags == [found for _, found in flagged_results(read_run(env.save()))]
    assert ["no_talk"] in flags[10:]


def test_a_reset_with_no_seed_draws_a_new_case():
    env = glossogen.env("container_yard_stacking")
    first, again, *drawn = (
        str([each.messages for each in env.reset(seed).observations.values()]) for seed in (1, 1, None, None)
    )
    assert (first == again, len({first, *drawn})) == (True, 3)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: dilemma(seats=["player_c"]), "unknown seat"),
        (lambda: dilemma(knobs={"round_cont": 2}), "round_count"),
        (lambda: dilemma(knobs={"compaction.enabled": True}), "calls no model"),
        (lambda: dilemma(team="nope"), "^unknown built-in team 'nope'[^-]*$"),
        (lambda: dilemma(judge="claude"), "must be a function"),
        (lambda: dilemma(knobs={"agents.player_b.provider": "external"}), "cannot play player_b"),
        (lambda: dilemma().reset(1.5), "whole number"),
        (lambda: (env := dilemma(), env.reset(), env.step("Hi.")), "dict of replies"),
        (
            lambda: (env := dilemma(), env.reset(), env.step({"player_a": {"tool_calls": [{"name": "x"}]}})),
            "function",
        ),
        (lambda: dilemma().step({}), "reset"),
        (lambda: (env := dilemma(), env.reset(), env.step({"player_b": "Hi."})), "observed seat"),
        (lambda: (env := dilemma(), env.reset(), env.step({"player_a": 7})), "assistant message"),
        (
            lambda: (env := dilemma(), env.reset(), env.step({"player_a": {"text": "Hi."}})),
            "assistant message",
        ),
        (lambda: (env := dilemma(), finish(env, env.reset(), "Hi."), env.step({})), "is over"),
    ],
)
def test_a_misuse_is_named(misuse, words):
    with pytest.raises(glossogen.InputError, match=words):
        misuse()


@pytest.mark.slow
def test_tabular_agents_invent_a_code_that_the_dictionary_reads(cli):
    example = Path(__file__).parents[2] / "examples/signalling"
    with pytest.MonkeyPatch.context() as patched:
        patched.syspath_prepend(example)
        learn = __import__("learn")
        folder, learners = learn.main()
    values = learners["sender"].values
    code = {
        (max(learn.SIGNALS, key=lambda signal: values[colour, signal]), colour) for colour in learn.COLOURS
    }
    entries = cli("dictionary", folder, "--json").json["entries"]
    assert {(each["form"], each["value"]) for each in entries} == code
    assert len(dict(code)) == 4
