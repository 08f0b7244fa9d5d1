import json
import re

import pytest
from pydantic import ValidationError

from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.players.program import ProgramPlayer
from glossogen.scenarios.signal_game.grid import PALETTE
from glossogen.scenarios.signal_game.metrics import excess_moves, longest_streak
from glossogen.scenarios.signal_game.scenario import Figure, Round
from tests.support.game import WAIT, Game, build, of_type, play, results

NAME = "signal_game"
CONTROL = "knobs_shared_colours_control"
A, B = "player_a", "player_b"


def staged(preset="knobs_default", **knobs):
    """Both start at the top left. Only red is shared: one step right for A, one down for B."""

    class Staged(type(build(NAME))):
        prompts_folder = build(NAME).prompts_folder

        def deal(self, rng):
            moves = self.knobs.moves_per_round
            a = Figure([["blue", "red"], ["blue", "blue"]], (1, 1), moves)
            return Round({A: a, B: Figure([["green", "yellow"], ["red", "green"]], (1, 1), moves)})

    return Game(Staged(build(NAME, preset, **knobs).knobs))


def move(game, seat, *directions):
    return game.call(seat, "move", directions=list(directions))


def wakes(game, seat):
    answered = [each for each in game.of_type("tool_result_received") if each.tool_name == WAIT]
    return [json.loads(each.result) for each in answered if each.agent_id == seat]


def win(game):
    for seat, direction in ((A, "right"), (B, "down")):
        move(game, seat, direction)
        game.call(seat, "end_round")
    game.catch_up()


def test_matching_colours_earn_a_point_that_the_next_briefing_reports():
    game = staged()
    win(game)
    assert (game.triggers, game.results[0].success) == (["both_finished"], True)
    briefing = wakes(game, A)[-1]["briefings"][0]
    assert "Last round earned a point. You finished on [1, 2], which was red" in briefing
    assert "row 1: green, yellow\nrow 2: red, green" in briefing
    assert "Round 2. Points so far: 1." in briefing


def test_steps_stop_at_the_first_illegal_one_which_is_free_and_unseen():
    game = staged(moves_per_round=3)
    assert move(game, A, "up", "down").refused
    assert move(game, A, "right", "right", "down").data["board"]["moves_left"] == 2
    assert move(game, A, "down", "up", "left").data["steps_taken"] == 2
    assert "no moves left" in move(game, A, "left").text
    assert game.call(B, WAIT).data["board"]["partner_actions"] == [
        {"sequence": 1, "action": "move", "direction": "right", "square": [1, 2]},
        {"sequence": 2, "action": "move", "direction": "down", "square": [2, 2]},
        {"sequence": 3, "action": "move", "direction": "up", "square": [1, 2]},
    ]
    game.call(B, "end_round")
    assert (game.triggers, game.results[0].success) == (["both_finished"], False)


@pytest.mark.parametrize("directions", [[], ["right", "left"] * 5 + ["right"], ["right", "stay"]])
def test_a_malformed_move_moves_nothing(directions):
    game = staged()
    assert move(game, A, *directions).refused
    assert not game.of_type("signal_game_move_made")


def test_ending_is_final_and_seen_and_a_reply_makes_one_call():
    game = staged()
    _, second = game.reply(A, ("move", {"directions": ["right"]}), ("end_round", {}))
    assert second.refused
    assert not game.call(A, "end_round").refused
    assert move(game, A, "left").refused
    assert game.call(A, "end_round").refused
    board = move(game, B, "down").data["board"]
    assert board["partner_ended"]
    assert board["partner_actions"][-1] == {"sequence": 2, "action": "end_round", "square": [1, 2]}


def test_a_wait_wakes_once_for_a_call_and_loses_nothing_done_before_it():
    game = staged()
    assert game.call(B, WAIT) is None
    move(game, A, "right", "left")
    move(game, A, "down")
    game.call(B, WAIT)
    shown = [[each["sequence"] for each in wake["board"]["partner_actions"]] for wake in wakes(game, B)]
    assert shown == [[1, 2], [3]]
    assert wakes(game, B)[0]["wake_reasons"] == ["partner_acted"]
    assert game.call(B, WAIT) is None


def test_moves_made_before_the_partner_has_its_briefing_still_reach_it():
    game = staged()
    game.call(A, "end_round")
    game.call(B, "end_round")
    game.call(A, WAIT)
    move(game, A, "right")
    first = game.call(B, WAIT).data
    assert (first["wake_reasons"], first["board"]) == (["next_round"], None)
    assert len(game.call(B, WAIT).data["board"]["partner_actions"]) == 1


def test_a_move_meant_for_an_earlier_round_is_refused():
    game = staged()
    game.call(A, "end_round")
    game.call(B, "end_round")
    assert move(game, A, "right").refused
    assert not game.of_type("signal_game_move_made")


def test_a_player_waiting_on_a_finished_partner_is_released_twice():
    game = staged()
    game.call(A, "end_round")
    reasons = [game.call(B, WAIT).data["wake_reasons"] for _ in range(3)]
    assert reasons == [["partner_acted"], ["released"], ["released"]]
    assert "no more moves" in wakes(game, B)[-1]["notice"]
    assert game.call(B, WAIT) is None
    game.call(A, WAIT)
    assert game.triggers == ["all_agents_waiting"]


def test_two_waiting_players_are_released_twice_and_then_scored_where_they_stand():
    game = staged(round_count=1)
    move(game, A, "right")
    move(game, B, "down")
    while not game.engine.finished:
        game.call(next(iter(game.engine.turn_requests)), WAIT)
    for seat in (A, B):
        assert [wake["wake_reasons"] for wake in wakes(game, seat)].count(["released"]) == 2
    assert (game.triggers, game.results[0].success) == (["all_agents_waiting"], True)


def test_waiting_for_the_next_round_sleeps_through_moves_and_a_timer_holds_the_round_open():
    game = staged()
    game.call(A, WAIT, wait_for="next_round")
    move(game, B, "down")
    assert game.call(B, WAIT, timeout_s=30).data["wake_reasons"] == ["timeout"]
    assert not wakes(game, A)
    game.call(B, WAIT, wait_for="next_round")
    assert game.triggers == ["all_agents_finished"]


def test_the_last_result_is_announced_even_after_a_timeout():
    game = staged(round_count=1)
    move(game, A, "right")
    move(game, B, "down")
    game.call(A, WAIT, timeout_s=601)
    game.call(B, WAIT, timeout_s=601)
    game.call(A, WAIT, timeout_s=601)
    assert game.triggers == ["round_timeout"]
    (notice,) = game.engine.undelivered(B)
    assert "earned a point" in notice["text"]
    assert "Total points: 1." in notice["text"]


@pytest.mark.parametrize(("preset", "visible"), [("knobs_default", False), (CONTROL, True)])
def test_only_the_control_shows_the_partners_colours_and_text_never_passes(preset, visible):
    game = staged(preset)
    game.reply(B, ("move", {"directions": ["right", "right"]}), text="I am on yellow, zebra")
    game.call(B, "end_round")
    answers = [move(game, A, "up"), game.call(A, WAIT), game.call(A, WAIT), move(game, A, "down")]
    briefing = game.of_type("injection_delivered")[0].text
    assert ("yellow" in briefing) == ("yellow" in "".join(each.text for each in answers)) == visible
    assert "zebra" not in game.told(A)


def test_instructions_are_alike_and_hint_at_no_signalling_or_round_count():
    a, b = Game(build(NAME, round_count=37)).of_type("agent_registered")
    assert a.system_prompt == b.system_prompt
    assert a.tool_names == ["end_round", "move", WAIT]
    assert "coordinate with your partner" in a.system_prompt
    text = a.system_prompt + "".join(each.model_dump_json() for each in a.tools)
    assert not re.search(r"channel|message|signal|communicat|meaning|convey|37", text, re.IGNORECASE)


def test_resuming_restores_points_squares_the_sequence_and_what_was_seen():
    game = staged()
    win(game)
    move(game, A, "right")
    game.call(B, WAIT)
    move(game, A, "down")
    again = game.replayed()
    board = move(again, B, "right").data["board"]
    assert (board["partner_square"], [each["sequence"] for each in board["partner_actions"]]) == ([2, 2], [2])
    again.sit_out()
    assert again.results[-1].details["points"] == 1


def test_the_control_plays_the_same_cases_and_each_round_its_own():
    def cases(preset, **knobs):
        started = of_type(play(NAME, preset=preset, **knobs), "signal_game_round_started")
        return [(each.grids, each.start_squares) for each in started]

    default = cases("knobs_default")
    assert default == cases(CONTROL)
    assert default[:3] == cases("knobs_default", round_count=3) != cases(CONTROL, round_count=3, seed=1)
    assert len({str(case) for case in default}) == 10


def test_every_case_can_be_won_in_the_moves_allowed():
    events = play(NAME, preset=CONTROL, grid_size=5, colour_count=6, moves_per_round=1, round_count=150)
    assert all(each.success for each in results(events))


@pytest.mark.parametrize(
    "knobs",
    [{"colour_count": 5}, {"grid_size": 6}, {"postmortem_enabled": True}, {"compaction": {"enabled": True}}],
)
def test_refused_knobs(knobs):
    with pytest.raises(ValidationError, match=next(iter(knobs))):
        build(NAME, **knobs)


@pytest.mark.parametrize(("knobs", "most"), [({}, 12), ({"grid_size": 5, "colour_count": len(PALETTE)}, 28)])
def test_the_reference_team_always_wins(knobs, most):
    resolved = of_type(play(NAME, round_count=30, **knobs), "signal_game_round_resolved")
    assert [each.success for each in resolved] == [True] * 30
    assert max(max(each.moves_used.values()) for each in resolved) <= most


def test_the_silent_team_makes_no_excess_move_and_loses_some():
    events = play(NAME, "silent", round_count=30)
    assert not all(each.success for each in results(events))
    assert next(excess_moves(Recording(events))).score == 0


def test_the_program_finishes_beside_a_partner_that_ignores_the_code():
    game = staged(round_count=1)
    program = ProgramPlayer(game.scenario, A, "reference")
    move(game, B, "down", "right", "up")
    game.call(B, "end_round")
    while not game.results:
        game.step(program.reply(game.engine.turn_requests[A]))
    assert game.triggers == ["both_finished"]


def test_metrics_read_a_log_whose_events_are_untyped():
    game = staged()
    move(game, A, "down", "up")
    win(game)
    win(game)
    game.sit_out()
    win(game)
    move(game, A, "down", "up")
    logged = [EventBase.model_validate_json(each.model_dump_json()) for each in game.events]

    (excess,) = excess_moves(Recording(logged))
    assert (excess.score, [each.value for each in excess.per_round]) == (0.25, [1, 0, 0, 0])
    assert [(each.agent_id, each.value) for each in excess.per_agent] == [(A, 0.5), (B, 0)]
    assert excess.per_round[0].note == "player_a: down up right; player_b: down"

    (streak,) = longest_streak(Recording(logged))
    assert (streak.score, [each.value for each in streak.per_round]) == (2, [1, 2, 0, 1])
    (gapped,) = longest_streak(Recording([each for each in logged if each.round_number != 3]))
    assert [each.value for each in gapped.per_round] == [1, 2, 1]


def test_metrics_report_nothing_before_a_round_has_resolved():
    run = Recording(staged().events)
    assert [*excess_moves(run), *longest_streak(run)] == []
