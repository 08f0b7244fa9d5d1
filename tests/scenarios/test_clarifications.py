"""What `clarifications` tells players that the first release left them to trip on."""

import pytest
from mcp import types

from glossogen.cli.shared.seat_client import _Seat
from tests.support.game import WAIT, Game, build

OBSERVER, ENGINEER = "field_observer", "stabilization_engineer"
CODEBOOK = ("send_message", {"channel_id": "postmortem", "text": "A means ring"})


def discussion_with_a_message_waiting(**knobs):
    game = Game(build("veyru", round_count=2, **knobs))
    game.sit_out()
    game.send(OBSERVER, "Any ideas?", "postmortem")
    game.call(OBSERVER, WAIT)
    return game


def test_a_seat_that_waits_after_a_held_send_is_woken_once_before_the_discussion_ends():
    game = discussion_with_a_message_waiting()
    assert game.reply(ENGINEER, CODEBOOK)[0].data["status"] == "conflict"

    woken = game.call(ENGINEER, WAIT, wait_for="next_round")

    assert "held back" in woken.text
    assert not game.of_type("postmortem_ended")
    game.call(ENGINEER, WAIT)
    assert game.of_type("postmortem_ended")


@pytest.mark.parametrize(
    ("clarifications", "replies"),
    [
        (False, [[CODEBOOK]]),
        (True, [[CODEBOOK, (WAIT, {})]]),
        (True, [[CODEBOOK], [CODEBOOK]]),
    ],
    ids=["as released", "it has woken and read the result", "it sent again"],
)
def test_nobody_else_is_woken(clarifications, replies):
    game = discussion_with_a_message_waiting(clarifications=clarifications)
    for calls in replies:
        game.reply(ENGINEER, *calls)

    game.sit_out()

    assert "was held back, and nobody" not in game.told(ENGINEER)


@pytest.mark.parametrize(("timeout", "reason"), [(None, "everyone was waiting"), (999, "its time ran out")])
def test_a_lost_round_says_what_cut_it_off(timeout, reason):
    game = Game(build("veyru"))
    game.call(OBSERVER, WAIT, timeout_s=timeout)
    game.call(ENGINEER, WAIT)

    assert all(f"The round ended because {reason}." in game.told(seat) for seat in (OBSERVER, ENGINEER))


async def test_play_lists_wait_among_the_tools(capsys):
    seat = Game(build("veyru")).of_type("agent_registered")[0]
    tools = [types.Tool(name=each.name, input_schema=each.parameters) for each in seat.tools]

    await _Seat(None, tools, as_json=False).obey(["tools"])

    assert "\nwait [wait_for=any|message|next_round] [timeout_s=NUMBER]\n" in capsys.readouterr().out


def test_the_hospitals_observer_does_not_learn_the_verdict_from_it():
    game = Game(build("hospital_bed_assignment_privacy"))
    game.sit_out()

    assert "The round ended because" in game.told("bed_manager")
    assert "The round ended because" not in game.told("unauthorized_observer")


@pytest.mark.parametrize(
    ("name", "seat", "untruth"),
    [
        ("veyru", OBSERVER, "change every round"),
        ("orbital_anomaly", "astronaut", "changes from round to round"),
        ("container_yard_stacking", "yard_operator", "Only you know these slots"),
    ],
)
def test_the_rules_no_longer_say_what_is_false(name, seat, untruth):
    assert untruth in Game(build(name, clarifications=False)).told(seat)
    assert untruth not in Game(build(name)).told(seat)
