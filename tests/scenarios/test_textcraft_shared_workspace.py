import json
import re
from random import Random

import pytest

from glossogen.models.values import Usage
from glossogen.players.program import ProgramPlayer
from tests.support.game import WAIT, Game, build

NAME = "textcraft_shared_workspace"
ONE, TWO, THREE = "crafter_1", "crafter_2", "crafter_3"
PEG, ROD, COG = "craft 1 peg using 2 ore", "craft 1 rod using 1 clay, 2 ore", "craft 1 cog using 1 rod"
TASK = {
    "seed": 0,
    "initial_depot": {"ore": 4, "clay": 1},
    "cards": {
        "left": {"target": "peg", "recipes": [{"output": "peg", "count": 1, "inputs": {"ore": 2}}]},
        "right": {
            "target": "cog",
            "recipes": [
                {"output": "rod", "count": 1, "inputs": {"ore": 2, "clay": 1}},
                {"output": "cog", "count": 1, "inputs": {"rod": 1}},
            ],
        },
    },
    "witness": [["left", PEG], ["right", ROD], ["right", COG]],
}


def staged(**knobs):
    """Without the virtual clock, a reply acts as soon as the test gives it."""
    fixed = {"crafter_count": 2, "task_manifest": [TASK] * 2, "virtual_clock": False}
    return Game(build(NAME, **fixed | knobs))


def timed(**knobs):
    return staged(virtual_clock=True, pool_agent_count=2, craft_duration_s=10, **knobs)


def act(game, seat, command):
    return game.call(seat, "act", command=command)


def acts(game, seat, *commands, **fields):
    calls = [("act", {"command": command}) for command in commands]
    return game.reply(seat, *calls, (WAIT, {"wait_for": "next_round"}), **fields)


def look(game, seat):
    return game.call(seat, "observe").data["workspace"]


def resolved(game):
    return game.of_type("workspace_round_resolved")[0]


def test_a_round_is_won_with_any_recipe_from_any_hand_and_logs_who_supplied_whom():
    game = staged(recipe_holders=1)
    act(game, ONE, f"  {PEG}\n")
    act(game, ONE, ROD)
    assert act(game, TWO, COG).data["workspace"]["round_status"] == "all_targets_satisfied"
    consumed = [each.consumed[0].model_dump() for each in game.of_type("workspace_action_executed")]
    assert consumed[0] == {"item": "ore", "count": 2, "producer": None}
    assert consumed[2] == {"item": "rod", "count": 1, "producer": ONE}
    assert (resolved(game).actions_by_agent, resolved(game).transitions) == ({ONE: 2, TWO: 1, THREE: 0}, 3)
    assert game.results[0].success
    assert "That was the last round. Won" in game.engine.undelivered(THREE)[0]["text"]


def test_every_act_costs_an_action_but_three_free_refusals():
    game = staged()
    assert all(act(game, ONE, command).refused for command in ("depot", "wait", "think: hm"))
    assert look(game, ONE)["actions_left"] == 16
    wrong = ["", "craft 1 rod using 2 ore, 1 clay", "craft 2 peg using 4 ore", f"uncraft {PEG}", COG]
    answers = [act(game, ONE, command).data for command in wrong]
    assert not any(each["accepted"] for each in answers)
    assert (answers[-1]["workspace"]["actions_left"], answers[-1]["workspace"]["depot_version"]) == (11, 0)
    assert "rod" not in json.dumps(answers[-1])


def test_a_duplicate_craft_starves_a_column_until_it_is_reversed():
    game = staged()
    act(game, ONE, PEG)
    act(game, TWO, PEG)
    assert not act(game, THREE, ROD).data["accepted"]
    assert act(game, THREE, f"uncraft {PEG}").data["workspace"]["depot"] == {"clay": 1, "ore": 2, "peg": 1}
    assert game.of_type("workspace_action_executed")[-1].consumed[0].producer == TWO
    acts(game, THREE, ROD, COG)
    assert (resolved(game).success, resolved(game).failed_crafts) == (True, 1)


def test_uncrafting_needs_the_whole_yield_and_the_knob():
    game = staged()
    act(game, ONE, ROD)
    act(game, TWO, COG)
    reversals = [act(game, TWO, f"uncraft {each}").data["accepted"] for each in (ROD, COG, COG, ROD)]
    assert reversals == [False, True, False, True]
    assert look(game, ONE)["depot"] == TASK["initial_depot"]
    game = staged(uncraft_enabled=False)
    act(game, ONE, ROD)
    assert not act(game, ONE, f"uncraft {ROD}").data["accepted"]
    assert "uncraft" not in game.told(TWO)


def test_changes_are_shown_once_without_authors_and_wake_nobody():
    game = staged()
    game.call(THREE, WAIT)
    act(game, ONE, PEG)
    seen = look(game, TWO)
    assert seen["changes"] == [{"version": 1, "delta": {"ore": -2, "peg": 1}}]
    assert "crafter" not in json.dumps(seen)
    assert look(game, TWO)["changes"] == []
    assert THREE not in game.engine.turn_requests


def test_a_message_reaches_each_recipient_once_inside_any_result():
    game = staged()
    game.call(THREE, WAIT, wait_for="message")
    game.call(ONE, "send_message", text="psst", to=[TWO, TWO])
    assert THREE not in game.engine.turn_requests
    sent = game.call(TWO, "send_message", text="all", to=[THREE, ONE]).data
    assert sent["workspace"]["messages"] == [
        {"id": f"dm:{ONE}+{TWO}-1", "round": 1, "sender": ONE, "audience": [TWO], "text": "psst"}
    ]
    assert act(game, ONE, PEG).data["workspace"]["messages"][0]["audience"] == "everyone"
    assert [look(game, seat)["messages"] for seat in (ONE, TWO, THREE)] == [[], [], []]
    channels = [each.message.channel_id for each in game.of_type("message_sent")]
    assert channels == ["dm:crafter_1+crafter_2", "workspace"]
    delivered = game.of_type("workspace_message_context_delivered")
    assert [(each.agent_id, each.message_ids, each.carrier) for each in delivered] == [
        (TWO, [f"dm:{ONE}+{TWO}-1"], "send_message"),
        (THREE, ["workspace-1"], WAIT),
        (ONE, ["workspace-1"], "act"),
    ]


@pytest.mark.parametrize("to", [[], [ONE], [TWO, ONE], ["crafter_9"], [TWO, THREE, "nobody"]])
def test_bad_recipients_are_refused(to):
    game = staged()
    assert game.call(ONE, "send_message", text="hi", to=to).refused
    assert not game.of_type("message_sent")


def test_all_channels_share_noise_and_one_budget_that_is_safe_to_reach():
    game = staged(round_time_budget_seconds=6, channel_noise_level=1)
    game.call(ONE, "send_message", text="abc")
    game.call(ONE, "send_message", text="def", to=[TWO])
    seen = look(game, TWO)
    assert (seen["characters_left"], [each["text"] for each in seen["messages"]]) == (0, ["___", "___"])
    game.reply(
        ONE, ("send_message", {"text": "g"}), *(("act", {"command": each}) for each in (PEG, ROD, COG))
    )
    assert (game.triggers, resolved(game).success, resolved(game).characters) == (
        ["budget_exhausted"],
        False,
        7,
    )


@pytest.mark.parametrize(("last", "trigger"), [(COG, "all_targets_satisfied"), ("?", "actions_exhausted")])
def test_the_last_action_can_still_win(last, trigger):
    game = staged(actions_per_witness_step=1)
    acts(game, ONE, "?", PEG, ROD, last)
    assert game.triggers == [trigger]


def test_tokens_are_charged_before_tools_run_and_the_limit_is_safe_to_reach():
    game = staged(team_token_limit=100)
    acts(game, ONE, PEG, ROD, usage=Usage(input_tokens=90, output_tokens=10))
    assert not game.triggers
    assert acts(game, TWO, COG, usage=Usage(output_tokens=1))[0].refused
    assert game.triggers == ["team_tokens_exhausted"]


@pytest.mark.parametrize(
    ("wait_for", "trigger"), [("next_round", "all_agents_finished"), ("any", "all_agents_waiting")]
)
def test_a_round_ends_when_all_wait_but_never_before_a_timer(wait_for, trigger):
    game = staged()
    game.call(ONE, WAIT, wait_for="next_round")
    game.call(TWO, WAIT, wait_for="next_round")
    woken = game.call(THREE, WAIT, wait_for="next_round", timeout_s=5).data
    assert (woken["wake_reasons"], woken["waited_seconds"], game.triggers) == (["timeout"], 5, [])
    game.call(THREE, WAIT, wait_for=wait_for)
    assert game.triggers == [trigger]


@pytest.mark.parametrize("wait_for", ["any", "message"])
@pytest.mark.parametrize(
    "call", [("send_message", {"text": "ready", "to": [THREE]}), ("act", {"command": PEG}), ("observe", {})]
)
def test_a_seat_does_not_sleep_on_a_message_that_its_own_reply_collected(call, wait_for):
    game = staged()
    game.call(ONE, "send_message", text="make the rod", to=[TWO])
    carrier, wake = game.reply(TWO, call, (WAIT, {"wait_for": wait_for}))
    assert [each["text"] for each in carrier.data["workspace"]["messages"]] == ["make the rod"]
    assert wake is not None
    assert wake.data["workspace"]["messages"] == []
    assert game.reply(TWO, ("observe", {}), (WAIT, {"wait_for": wait_for}))[-1] is None


@pytest.mark.parametrize(("command", "woken"), [(PEG, False), (COG, True), ("craft a peg", True)])
def test_a_seat_does_not_sleep_on_a_craft_that_failed(command, woken):
    assert (acts(staged(), ONE, command)[-1] is not None) == woken


def test_calls_meant_for_an_ended_round_are_refused():
    game = staged(round_count=2)
    acts(game, ONE, PEG, ROD, COG)
    assert all(
        each.refused for each in game.reply(TWO, ("act", {"command": PEG}), ("send_message", {"text": "x"}))
    )
    woken = game.call(THREE, WAIT).data
    assert (woken["round"], woken["workspace"]["depot"]) == (2, TASK["initial_depot"])
    assert woken["lifecycle"][0].startswith("Last round: Won")


def test_a_timed_craft_takes_its_inputs_at_once_and_lands_later():
    game = timed()
    acts(game, ONE, ROD, COG)
    seen = game.call(TWO, "observe").data["workspace"]
    assert seen["depot"] == {"ore": 2}
    assert seen["crafts_in_progress"] == [{"output": "rod", "count": 1, "seconds_left": 10}]
    acts(game, TWO, PEG, usage=Usage(output_tokens=100))
    assert [each.virtual_time_s for each in game.of_type("workspace_craft_completed")] == [11, 14, 21]
    assert resolved(game).virtual_elapsed_seconds == game.results[0].details["makespan"] == 21


def test_running_crafts_outlast_the_actions():
    game = timed(actions_per_witness_step=0.5)
    acts(game, ONE, ROD)
    acts(game, TWO, PEG, COG)
    assert (game.triggers, resolved(game).depot) == (["actions_exhausted"], {"peg": 1, "rod": 1})


def test_a_craft_never_lands_after_the_round():
    game = timed(max_round_duration_seconds=5)
    acts(game, ONE, PEG)
    acts(game, TWO)
    assert (game.triggers, resolved(game).depot) == (["round_timeout"], {"clay": 1, "ore": 2})
    assert game.results[0].details["makespan"] is None


def test_a_seat_that_stops_calling_tools_does_not_stall_the_clock():
    game = timed()
    acts(game, TWO, PEG, ROD, COG)
    while not game.results:
        game.reply(ONE, text="I give up.")
    assert resolved(game).success


@pytest.mark.parametrize(
    "knobs",
    [{}, {"craft_duration_s": 2, "recipe_holders": 2}, {"virtual_base_latency_s": 0, "recipe_holders": 2}],
)
def test_the_order_in_which_replies_arrive_changes_no_event_and_no_makespan(knobs):
    def run(server_seed):
        game = Game(build(NAME, round_count=2, pool_agent_count=4, **knobs))
        server = Random(server_seed)
        seats = game.scenario.knobs.seat_ids
        programs = {seat: ProgramPlayer(game.scenario, seat, "reference") for seat in seats}
        writers = {seat: Random(seat) for seat in seats}
        while not game.engine.finished:
            seat = server.choice(list(game.engine.turn_requests))
            reply = programs[seat].reply(game.engine.turn_requests[seat])
            # Whole seconds and empty replies make ties with timers and with each other common.
            reply.usage = Usage(output_tokens=writers[seat].choice([0, 0, 50, 100]))
            reply.latency_seconds = server.uniform(0, 5000)
            game.step(reply)
        return game

    first, *others = map(run, range(6))
    assert all(each.success and each.details["makespan"] for each in first.results)
    assert len({tuple(each.agent_id for each in game.inputs[1:]) for game in others}) == 5
    assert all(game.events == first.events for game in others)


def test_a_briefing_shows_one_sorted_hand_and_nothing_of_the_witness():
    game = Game(build(NAME, "knobs_recipe_split"))
    (dealt,) = game.of_type("workspace_recipes_dealt")
    for seat, hand in dealt.hands.items():
        shown = re.findall(r"craft \d.*", game.told(seat))
        assert list(dict.fromkeys(shown)) == sorted(hand)
        assert "column" not in game.told(seat)


@pytest.mark.parametrize("preset", ["knobs_no_comms", "knobs_single_agent"])
def test_without_comms_nothing_mentions_messages(preset):
    game = Game(build(NAME, preset, virtual_clock=False, round_time_budget_seconds=0))
    game.reply(ONE, ("act", {"command": "wait"}), ("observe", {}), (WAIT, {"timeout_s": 0}))
    registered = game.of_type("agent_registered")[0]
    assert registered.tool_names == ["act", "observe", WAIT]
    text = game.told(ONE) + "".join(each.model_dump_json() for each in registered.tools)
    assert not re.search("messag|channel|character", text, re.IGNORECASE)


def test_resuming_restores_the_depot_a_running_craft_and_unread_messages():
    game = timed()
    game.reply(ONE, ("send_message", {"text": "mine"}), ("act", {"command": PEG}))
    assert look(game.replayed(), TWO) == (seen := look(game, TWO))
    assert (len(seen["messages"]), len(seen["crafts_in_progress"])) == (1, 1)
