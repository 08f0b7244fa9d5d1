from dataclasses import replace

import pytest

from glossogen.authoring import Budget
from glossogen.catalog.scenarios import is_built_in, load_scenario, scenario_entry_points
from glossogen.models.event import MessageSent, RoundEnded, RoundResultRecorded
from glossogen.runs.scenario_errors import ScenarioBug
from glossogen.support.errors import InputError
from glossogen.testing import (
    SayTurn,
    SmokeKnobs,
    SmokeScenario,
    ToolTurn,
    always_timed_out,
    assert_agents_chatted_every_round,
    assert_no_agent_crashed,
    assert_postmortem_never_ran,
    assert_postmortem_ran,
    assert_round_loop_completed,
    assert_scenario_is_registered,
    build_scenario,
    chat_script,
    fast_round_overrides,
    run_rounds,
    run_scenario,
    run_simulation,
)

BUILT_INS = [name for name, point in scenario_entry_points().items() if is_built_in(point)]


@pytest.fixture
def smoke(tmp_path):
    def play(first=(), second=(), scenario=SmokeScenario, **options):
        scripts = {"first_agent": first, "second_agent": second}
        return run_simulation(scenario=scenario(SmokeKnobs()), scripts=scripts, tmp_path=tmp_path, **options)

    return play


def placed(result):
    sent = result.of_type(event_type=MessageSent)
    return [
        (each.seq, each.round_number, each.message.channel_id, each.message.sender_agent_id) for each in sent
    ]


@pytest.mark.parametrize("name", BUILT_INS)
async def test_every_built_in_chats_with_nothing_named(name, tmp_path, monkeypatch):
    result = await run_rounds(
        scenario_name=name,
        preset_name="knobs_default",
        round_count=2,
        overrides={},
        tmp_path=tmp_path,
        monkeypatch=monkeypatch,
    )
    assert_round_loop_completed(result=result, round_count=2)
    assert_no_agent_crashed(result=result)
    assert_agents_chatted_every_round(result=result, round_count=2)
    assert result.failed_tool_calls() == []
    assert bool(placed(result)) == (name != "signal_game")


async def test_two_teams_chat_apart_and_alike_in_two_runs(tmp_path):
    scenario = build_scenario("veyru", "knobs_two_team_swap", {"round_count": 2, "swap_round": 1})
    first, second = [await run_scenario(scenario, 2, tmp_path) for _ in range(2)]
    assert placed(first) == placed(second)
    assert [each[1:3] for each in placed(first) if each[3] == "observer_a"] == [(1, "link_a"), (2, "link_b")]
    assert_agents_chatted_every_round(first, 2)


async def test_a_seat_chats_only_while_it_can_write(tmp_path):
    overrides = {"intern_join_round": 2, "intern_takeover_round": 3}
    result = await run_rounds("veyru", "knobs_intern", 3, overrides, tmp_path)
    assert [each[1] for each in placed(result) if each[3] == "intern"] == [3]
    assert [each[1] for each in placed(result) if each[3] == "field_observer"] == [1, 2]


async def test_a_seat_stays_scripted_when_a_model_is_swapped_in(tmp_path):
    swap = {
        "type": "swap_agent",
        "at_round": 2,
        "agent_id": "player_a",
        "model": "m",
        "provider": "anthropic",
    }
    result = await run_rounds("prisoners_dilemma", "knobs_default", 2, {"scheduled_events": [swap]}, tmp_path)
    assert result.of_type("agent_swapped_mid_run")
    assert_agents_chatted_every_round(result, 2)


async def test_the_log_is_one_that_replays(cli, tmp_path):
    result = await run_rounds("prisoners_dilemma", "knobs_default", 2, {}, tmp_path)
    assert cli("replay", result.log_path.parent).code == 0


async def test_tool_turns_steer_each_round(tmp_path):
    def moves(*decisions):
        return [ToolTurn("submit_decision", {"decision": each}) for each in decisions]

    scripts = {
        "player_a": [replace(turn, round_number=n) for n, turn in enumerate(moves("cooperate", "defect"), 1)],
        "player_b": [
            replace(turn, round_number=n) for n, turn in enumerate(moves("cooperate", "cooperate"), 1)
        ],
    }
    scenario = build_scenario("prisoners_dilemma", "knobs_default", fast_round_overrides(2))
    result = await run_simulation(scenario=scenario, scripts=scripts, tmp_path=tmp_path)
    assert [each.success for each in result.of_type(RoundResultRecorded)] == [True, False]
    payoff = result.of_type("pd_round_payoff_computed")[-1]
    assert (type(payoff).__name__, payoff.player_a_payoff) == ("RoundPayoffComputed", 5)
    assert len(result.tool_calls(tool_name="submit_decision")) == 4
    assert (result.failed_tool_calls(), result.unplayed) == ([], {})


async def test_a_judged_action_goes_to_the_rules_judge(tmp_path):
    scenario = build_scenario("veyru", "knobs_default", {"round_count": 1})
    scripts = {"field_observer": [ToolTurn("stabilize_veyru", {"action": "Sing to it."})]}
    result = await run_simulation(scenario=scenario, scripts=scripts, tmp_path=tmp_path)
    [verdict] = result.of_type("judge_verdict_received")
    assert (verdict.provider, verdict.verdict["match"]) == ("rules", False)


async def test_events_read_by_attribute_and_by_key(smoke):
    result = await smoke(chat_script("link", "one"), chat_script("link", "two", round_number=2))
    verdict = result.of_type(event_type="round_result_recorded")[0]
    assert isinstance(verdict, RoundResultRecorded)
    assert verdict.success is verdict["success"] is verdict.get("success") is False
    assert [(each["text"], each.round_number) for each in result.messages_on("link")] == [
        ("one", 1),
        ("two", 2),
    ]
    with pytest.raises(ValueError, match="Did you mean 'round_ended'"):
        result.of_type("round_end")


async def test_refusals_conflicts_and_plain_text_are_told_apart(smoke):
    unforced = ToolTurn("send_message", {"channel_id": "link", "text": "two"})
    first = [*chat_script("link", "one"), SayTurn("unheard"), ToolTurn("fly"), *chat_script("link", "")]
    result = await smoke(first, [unforced])
    assert [tool for tool, _ in result.failed_tool_calls()] == ["fly", "send_message"]
    assert result.conflicted_sends() == ["second_agent"]
    assert [each.text for each in result.messages_on("link")] == ["one"]


async def test_time_passes_without_sleeping(smoke):
    late = chat_script("link", "late", round_number=1)
    slow = await smoke([SayTurn("thinking", seconds=3600), *late])
    assert [each.trigger for each in slow.of_type(RoundEnded)] == ["round_timeout", "all_agents_idle"]
    assert slow.unplayed == {"first_agent": late}
    waiting = await smoke(chat_script("link", "hi"), phase_timed_out=always_timed_out)
    assert [each.trigger for each in waiting.of_type(RoundEnded)] == ["round_timeout"] * 2


async def test_a_turn_can_wait_for_the_discussion(tmp_path):
    scenario = build_scenario("veyru", "knobs_default", {"round_count": 2})
    script = chat_script("postmortem", "after", postmortem=True) + chat_script("link", "next")
    result = await run_simulation(scenario=scenario, scripts={"field_observer": script}, tmp_path=tmp_path)
    assert [each[1:3] for each in placed(result)] == [(1, "postmortem"), (2, "link")]
    assert_postmortem_ran(result, 2)
    with pytest.raises(AssertionError, match=r"rounds \[1, 2\]"):
        assert_postmortem_never_ran(result)


async def test_each_assertion_can_fail(smoke):
    result = await smoke([ToolTurn("list_channels")] * 201, chat_script("link", "hi") * 2)
    with pytest.raises(AssertionError, match=r"expected \[1, 2, 3\]"):
        assert_round_loop_completed(result, 3)
    with pytest.raises(AssertionError, match="turn cap in round 1"):
        assert_no_agent_crashed(result)
    with pytest.raises(AssertionError, match=r"(?s)first_agent sent 0 .*second_agent sent 2 "):
        assert_agents_chatted_every_round(result, 2)
    with pytest.raises(AssertionError, match="PostmortemStarted"):
        assert_postmortem_ran(result, 2)
    with pytest.raises(AssertionError, match="no installed entry point"):
        assert_scenario_is_registered(scenario_cls=SmokeScenario)
    assert_scenario_is_registered(scenario_cls=load_scenario("veyru"))


async def test_chatter_that_is_cut_short_says_what_ended_the_round(tmp_path):
    class Mute(SmokeScenario):
        folder = SmokeScenario.folder

        def budget(self):
            return Budget(1, limit_is_safe=True)

    with pytest.raises(AssertionError, match=r"second_agent sent 0 .* ended with all_teams_done"):
        assert_agents_chatted_every_round(await run_scenario(Mute(SmokeKnobs()), 1, tmp_path), 1)


async def test_a_bug_in_the_scenario_fails_the_test(smoke):
    class Buggy(SmokeScenario):
        folder = SmokeScenario.folder

        def score(self):
            return 1 / 0

    with pytest.raises(ScenarioBug, match="ZeroDivisionError"):
        await smoke(scenario=Buggy)


async def test_slips_are_named(tmp_path):
    with pytest.raises(InputError, match="overrides: unknown knob 'sede'"):
        build_scenario("veyru", "knobs_default", {"sede": 1})
    with pytest.raises(InputError, match="unknown preset"):
        build_scenario("veyru", "default")
    with pytest.raises(InputError, match="Did you mean 'first_agent'"):
        await run_simulation(scenario=SmokeScenario(SmokeKnobs()), scripts={"first": []}, tmp_path=tmp_path)
