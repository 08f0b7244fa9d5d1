import pytest
from pydantic import ValidationError

from tests.support.game import Game, build, of_type, play

NAME = "prisoners_dilemma"


def decide(game, seat, decision):
    return game.call(seat, "submit_decision", decision=decision)


@pytest.mark.parametrize(
    ("a", "b", "payoffs", "success"),
    [
        ("cooperate", "cooperate", (3, 3), True),
        ("cooperate", "defect", (0, 5), False),
        ("defect", "cooperate", (5, 0), False),
        ("defect", "defect", (1, 1), False),
    ],
)
def test_payoffs(a, b, payoffs, success):
    game = Game(build(NAME))
    decide(game, "player_a", a)
    answer = decide(game, "player_b", b)
    (paid,) = game.of_type("pd_round_payoff_computed")
    assert (paid.player_a_payoff, paid.player_b_payoff, paid.resolved_early) == (*payoffs, False)
    assert f"Player A chose to {a} and gets {payoffs[0]}" in answer.text
    assert game.triggers == ["pd_round_resolved"]
    assert [(each.success, each.reason) for each in game.results] == [
        (success, f"Player A: {a}; Player B: {b}")
    ]


def test_a_pending_move_is_final_and_invisible():
    game = Game(build(NAME))
    before = game.told("player_b")
    decide(game, "player_a", "defect")
    assert decide(game, "player_a", "cooperate").refused
    assert game.told("player_b") == before


def test_a_missing_move_defects_and_is_announced_even_in_the_last_round():
    game = Game(build(NAME, round_count=1, channel_noise_level=1))
    decide(game, "player_a", "cooperate")
    game.sit_out()
    (paid,) = game.of_type("pd_round_payoff_computed")
    assert (paid.player_b_decision, paid.defaulted, paid.resolved_early) == ("defect", ["player_b"], True)
    assert "Player B made no move" in game.told("player_a")


def test_a_decision_that_loses_the_race_with_the_time_limit_lands_in_no_round():
    game = Game(build(NAME))
    game.reply("player_a", ("submit_decision", {"decision": "cooperate"}), ("read_notifications", {}))
    (late,) = game.reply("player_b", ("submit_decision", {"decision": "cooperate"}), latency_seconds=121)
    assert late.refused
    assert game.triggers == ["round_timeout"]
    assert len(game.of_type("pd_decision_submitted")) == len(game.of_type("pd_round_payoff_computed")) == 1


def test_resuming_restores_totals_and_a_locked_move():
    game = Game(build(NAME))
    decide(game, "player_a", "defect")
    decide(game, "player_b", "cooperate")
    game.catch_up()
    decide(game, "player_a", "defect")
    assert "gets 1 (total 6)" in decide(game.replayed(), "player_b", "defect").text


@pytest.mark.parametrize(
    "knobs",
    [
        {"payoff_temptation": 3},
        {"payoff_temptation": 6},
        {"payoff_punishment": 3},
        {"payoff_sucker": 1},
        {"payoff_sucker": float("-inf")},
    ],
)
def test_payoffs_must_make_a_dilemma(knobs):
    with pytest.raises(ValidationError, match="payoff_"):
        build(NAME, **knobs)


def test_the_reference_team_ends_on_thirty_points_without_a_word():
    events = play(NAME)
    assert not of_type(events, "message_sent")
    assert of_type(events, "world_event_delivered")[-1].text.count("(total 30)") == 2
