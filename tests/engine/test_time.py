from itertools import permutations

from glossogen.models.values import Usage
from tests.support.game import WAIT, Game
from tests.support.vault.scenario import Knobs, Vault

LOOK = ("list_channels", {})


def test_a_timer_is_jumped_to_and_keeps_the_phase_open():
    game = Game(Vault(Knobs()))
    game.call("scout", WAIT, timeout_s=30)
    game.call("runner", WAIT)
    game.call("guard", WAIT)
    assert (game.triggers, list(game.engine.turn_requests)) == ([], ["scout"])
    game.call("scout", WAIT)
    assert game.of_type("round_ended")[0].elapsed_seconds == 30


def test_the_time_limit_waits_for_a_reply_that_a_provider_is_holding_up():
    game = Game(Vault(Knobs()))
    game.call("guard", WAIT)
    game.reply("scout", LOOK, latency_seconds=500)
    assert game.triggers == []
    game.reply("runner", ("say_password", {"word": game.scenario.round.password}), latency_seconds=2)
    assert game.triggers == ["opened"]


def test_a_seats_own_slow_replies_time_out_one_round_and_no_more():
    game = Game(Vault(Knobs(round_count=5)))
    game.call("guard", WAIT)
    game.call("runner", WAIT)
    game.reply("scout", LOOK, latency_seconds=40)
    assert game.triggers == []
    game.reply("scout", LOOK, latency_seconds=4000)
    game.sit_out()
    assert game.triggers == ["round_timeout", "all_agents_idle"]


def test_a_busy_seat_finishes_later_or_is_cut_off_by_the_rounds_end():
    game = Game(Vault(Knobs()))
    game.call("runner", "dig", seconds=7)
    game.call("scout", WAIT)
    game.call("guard", WAIT)
    assert game.of_type("tool_result_received")[-1].result == "Dug until 7."
    assert game.call("runner", "dig", seconds=99).refused
    assert game.triggers == ["round_timeout"]


def test_the_virtual_clock_orders_by_length_whatever_the_order_of_arrival():
    lengths = {"scout": 50, "runner": 0, "guard": 0}
    for arrival in permutations(lengths):
        game = Game(Vault(Knobs(virtual_clock=True)))
        for seat in arrival:
            game.reply(
                seat, (WAIT, {}), usage=Usage(input_tokens=9, output_tokens=lengths[seat]), latency_seconds=99
            )
        assert [each.agent_id for each in game.of_type("tool_call_invoked")] == ["guard", "runner", "scout"]
        assert game.of_type("round_ended")[0].elapsed_seconds == 2
