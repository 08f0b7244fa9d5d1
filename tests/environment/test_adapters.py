"""The adapters, against the real packages."""

import json
from pathlib import Path

import pytest

from glossogen.journal.reader import read_run
from tests.support.brains import WAIT, brisk_cooperator, is_judge, verdict
from tests.support.wire import Reply

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::UserWarning")  # Its advice is for observations that are arrays.
@pytest.mark.parametrize("name", ["prisoners_dilemma", "container_yard_stacking"])
def test_pettingzoos_own_tests_pass(name):
    from pettingzoo.test import api_test, seed_test

    from glossogen.environment.pettingzoo_env import PettingZooEnv

    api_test(PettingZooEnv(name, knobs={"round_count": 2}), num_cycles=30)
    seed_test(lambda: PettingZooEnv(name, knobs={"round_count": 2}), num_cycles=30)


def test_pettingzoo_pays_each_agent_for_its_wins():
    from glossogen.environment.pettingzoo_env import PettingZooEnv

    env, won = PettingZooEnv("prisoners_dilemma", knobs={"round_count": 3}), {"player_a": 0, "player_b": 0}
    env.reset(seed=1)
    cooperate = (
        '{"name": "submit_decision", "arguments": {"decision": "cooperate"}} {"name": "read_notifications"}'
    )
    for agent in env.agent_iter():
        observation, reward, is_over, _, _ = env.last()
        won[agent] += reward
        assert is_over or json.loads(observation)["messages"][0]["role"] == "system"
        env.step(None if is_over else cooperate)
    assert won == {"player_a": 3, "player_b": 3}


def claude(name):
    """Inspect would otherwise keep the model, with the address of an earlier test's server."""
    from inspect_ai.model import GenerateConfig, get_model

    return get_model(
        f"anthropic/{name}", config=GenerateConfig(max_tokens=1000), memoize=False, streaming=False
    )


def test_inspect_plays_a_scenario_with_a_model_for_each_role(server, cli):
    import inspect_ai

    server.brain = brisk_cooperator
    (log,) = inspect_ai.eval(
        "glossogen/prisoners_dilemma",
        model=claude("claude-sonnet-4-6"),
        model_roles={"player_b": claude("claude-haiku-4-5")},
        task_args={"knobs": {"round_count": 2}, "seeds": 2, "runs_dir": "runs"},
        display="none",
        max_retries=0,
    )
    assert log.status == "success", log.error
    assert [(each.id, each.scores["round_success"].value) for each in log.samples] == [
        ("seed-1", 1),
        ("seed-2", 1),
    ]
    assert {("Player B" in each.system[:40], each.model) for each in server.requests} == {
        (False, "claude-sonnet-4-6"),
        (True, "claude-haiku-4-5"),
    }
    assert sum(event.event == "model" for each in log.samples for event in each.events) == len(
        server.requests
    )
    spans = {(each.type, each.name) for each in log.samples[0].events if each.event == "span_begin"}
    assert {("seat", "player_a"), ("seat", "player_b")} <= spans
    folder = Path(log.samples[0].metadata["run_dir"])
    assert cli("replay", folder).code == 0
    assert [each.model for each in read_run(folder).players().values()] == [
        "anthropic/claude-sonnet-4-6",
        "anthropic/claude-haiku-4-5",
    ]


def test_inspect_gives_a_model_no_credit_for_a_rival_teams_wins(server):
    import inspect_ai

    server.brain = lambda request: Reply([WAIT])
    (log,) = inspect_ai.eval(
        "glossogen/spot_the_difference",
        model=claude("claude-sonnet-4-6"),
        task_args={"knobs": {"round_count": 1}, "seeds": 1, "seats": ["viewer_left_a", "viewer_right_a"]},
        display="none",
        max_retries=0,
    )
    assert log.samples[0].scores["round_success"].explanation == "0 of 1 won."


def test_inspect_takes_a_judge_by_role_and_sends_thinking_back(server):
    import inspect_ai

    verdicts = [Reply(text="Let me think."), verdict(True)]

    def brain(request):
        if is_judge(request):
            return verdicts.pop(0)
        calls = (
            [("stabilize_veyru", {"action": "Sing."})]
            if len(request.entries) > 1
            else [("list_channels", {})]
        )
        return Reply(calls if verdicts else [WAIT], thinking="Hmm.")

    server.brain = brain
    (log,) = inspect_ai.eval(
        "glossogen/veyru",
        model=claude("claude-sonnet-4-6"),
        model_roles={"judge": claude("claude-haiku-4-5")},
        task_args={
            "knobs": {"round_count": 1, "easy_round_numbers": [1]},
            "seeds": 1,
            "seats": "field_observer",
        },
        display="none",
        max_retries=0,
    )
    assert log.status == "success", log.error
    assert (log.samples[0].scores["round_success"].value, verdicts) == (1, [])
    thoughts = [(each.text, each.signature) for each in server.requests[1].entries if each.kind == "thinking"]
    assert thoughts == [("Hmm.", Reply.signature)]
