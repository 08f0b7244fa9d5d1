from collections import Counter
from dataclasses import replace
from fractions import Fraction
from math import sqrt
from random import Random

import pytest
from pydantic import ValidationError

from glossogen.players.program import ProgramPlayer
from glossogen.scenarios.spot_the_intersection.boards import Case, Layout, Piece, Planter, read_board
from glossogen.scenarios.spot_the_intersection.certification import certificate, problems
from glossogen.scenarios.spot_the_intersection.events import PlantedObject
from tests.support.game import WAIT, Game, build, of_type, play, results

NAME = "spot_the_intersection"
STARTED = "spot_the_intersection_round_started"
SUBMITTED = "intersection_submission_recorded"
PAIR = {"team_size": 2, "decoy_count_values": [0], "decoy_count_weights": [1]}


def game_of_pairs(preset="knobs_default", **knobs):
    return Game(build(NAME, preset, **PAIR, **knobs))


def submit(game, seat, right=True):
    answer = game.scenario.round.case.answer
    color = answer.color if right else "red" if answer.color != "red" else "blue"
    return game.call(seat, "submit_object", shape=answer.shape, color=color, cell=answer.cell)


def finish(game, team, characters, right=True):
    if characters:
        game.send(f"viewer_{team}_1", "x" * characters, f"link_{team}")
    for number in (1, 2):
        submit(game, f"viewer_{team}_{number}", right)


# Cases


def test_every_kind_is_planted_on_the_boards_that_it_belongs_on():
    for started in of_type(play(NAME, "silent", "knobs_single_team", round_count=5), STARTED):
        kinds = {each.kind: [] for each in started.objects}
        for each in started.objects:
            kinds[each.kind].append(each)
        assert started.board_size == 9 + started.decoy_count + started.filler_count
        assert [each.seats for each in kinds["answer"]] == [[1, 2, 3, 4]]
        for seat, near, stand_in in zip((1, 2, 3, 4), kinds["near_miss"], kinds["stand_in"], strict=True):
            assert (stand_in.seats, sorted([*near.seats, seat])) == ([seat], [1, 2, 3, 4])
            differing = [key for key in Piece._fields if getattr(near, key) != getattr(stand_in, key)]
            assert differing == ["color" if seat in (1, 3) else "shape"]
        for twin in ("cell_twin", "look_twin"):
            assert sorted(seat for each in kinds[twin] for seat in each.seats) == [1, 1, 2, 2, 3, 3, 4, 4]
        assert [len(each.seats) in (2, 3) for each in kinds["decoy"]] == [True] * started.decoy_count
        assert {len(each.seats) for each in kinds["filler"]} == {1}


def test_boards_do_not_depend_on_round_count_teams_or_noise():
    def boards(**knobs):
        return [each.boards for each in of_type(play(NAME, **knobs), STARTED)[:2]]

    assert boards(round_count=2) == boards(round_count=3, two_teams=False, channel_noise_level=0.5)
    assert boards(round_count=2) != boards(round_count=2, seed=1)


def test_no_guesser_with_one_board_beats_chance():
    def by_frequency(choose, part):
        def guess(board):
            counts = Counter(map(part, board))
            return choose(board, key=lambda piece: counts[part(piece)])

        return guess

    def off_centre(piece):
        return (ord(piece.cell[0]) - ord("A") - 2.5) ** 2 + (int(piece.cell[1:]) - 3.5) ** 2

    guessers = {
        "first line": lambda board: board[0],
        "last line": lambda board: board[-1],
        "rarest look": by_frequency(min, lambda piece: piece[:2]),
        "commonest look": by_frequency(max, lambda piece: piece[:2]),
        "commonest color": by_frequency(max, lambda piece: piece.color),
        "commonest shape": by_frequency(max, lambda piece: piece.shape),
        "nearest the centre": lambda board: min(board, key=off_centre),
        "fullest row": by_frequency(max, lambda piece: piece.cell[1:]),
    }
    scenario, hits, chances = build(NAME), Counter(), []
    for number in range(600):
        scenario.round_number = number + 1
        case = scenario.deal(scenario.rng("case")).case
        board = read_board(case.boards[number % 4])
        chances.append(1 / len(board))
        hits.update(name for name, guess in guessers.items() if guess(board) == case.answer)
    limit = sum(chances) + 4 * sqrt(sum(chance * (1 - chance) for chance in chances))
    assert {name: count for name, count in hits.items() if count > limit} == {}


def written_case(*boards):
    """A case of three boards whose declarations are true to its lines."""
    boards = [board.split(", ") for board in boards]
    holders = {}
    for seat, lines in enumerate(boards, 1):
        for piece in read_board(lines):
            holders.setdefault(piece, []).append(seat)
    objects = [PlantedObject(**each._asdict(), kind="filler", seats=seats) for each, seats in holders.items()]
    return Case(Layout(3, 6, True, 0, 0), Piece("star", "red", "A1"), objects, boards)


FAIR = (
    "A1: red star, B1: blue circle, C1: red square, D1: green star, A2: red circle, B2: blue star, "
    "A3: yellow star, A4: yellow circle",
    "A1: red star, B1: red circle, C1: red triangle, D1: green star, A2: blue circle, B2: blue square, "
    "B3: yellow star, B4: yellow circle",
    "A1: red star, B1: red circle, C1: red square, D1: blue star, A2: green circle, B2: blue triangle, "
    "C3: yellow star, C4: yellow circle",
)


def test_the_certificate_counts_from_the_lines():
    assert list(problems(written_case(*FAIR))) == []
    assert certificate(written_case(*FAIR), 7).model_dump() == {
        "candidates_without_seat": [2, 2, 2],
        "partial_matches": {"cell": 6, "look": 4, "shape_and_cell": 4, "color_and_cell": 3},
        "attempts": 7,
        "cost_of_listing_boards": 24,
        "cost_of_listing_survivors": 8 + 2 + 1,
    }


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("A3: yellow star", "A3: yellow moon", "board 1 has an unreadable line"),
        ("A3: yellow star", "G3: yellow star", "board 1 has an unreadable line"),
        ("A3: yellow star", "A4: yellow star", "board 1 has two objects in A4"),
        ("A3: yellow star, ", "", "board 1 has 7 lines, not 8"),
        ("B1: blue circle", "B1: red circle", "2 objects are on every board"),
        ("A1: red star", "A1: blue star", "the declared answer is not on every board"),
        ("D1: green star", "F6: green star", "board 3 is not needed"),
    ],
)
def test_the_certifier_names_what_is_wrong_with_the_lines(old, new, named):
    assert named in "\n".join(problems(written_case(FAIR[0].replace(old, new), *FAIR[1:])))


@pytest.mark.parametrize(
    ("second_objects", "named"),
    [
        (["B1: red circle", "C1: red circle"], {"cell", "shape_and_cell", "color_and_cell"}),
        (["B1: red circle", "B1: blue circle"], {"look", "color_and_cell"}),
        (["B1: red circle", "B1: red square"], {"look", "shape_and_cell"}),
    ],
)
def test_the_certifier_names_each_shortcut(second_objects, named):
    case = written_case(*(f"A1: red star, {each}" for each in second_objects))
    assert {each.split()[2] for each in problems(case) if each.startswith("comparing by")} == named


def test_the_certifier_does_not_trust_declarations():
    case = written_case(*FAIR)
    assert list(problems(replace(case, answer=Piece("circle", "red", "B1")))) == [
        "the declared answer is not on every board"
    ]
    assert list(problems(replace(case, objects=case.objects[:-1]))) == [
        "board 3 does not hold exactly the objects declared for it"
    ]


def test_a_decoy_with_no_room_fails_certification():
    crowded = (Planter(Layout(12, 4, False, 3, 0), Random(seed)).plant(Random(0)) for seed in range(60))
    assert "the number of decoys is not 3" in {problem for case in crowded for problem in problems(case)}


@pytest.mark.parametrize(
    ("knobs", "complaint"),
    [
        ({"round_time_budget_seconds": 0}, "round_time_budget_seconds must be"),
        ({"round_time_budget_seconds": -2}, "round_time_budget_seconds must be"),
        ({"team_size": 13}, "team_size"),
        ({"team_size": 2}, "decoy_count_values must all be 0"),
        ({"team_size": 5}, "grid_size must be at least 7"),
        ({"team_size": 11, "grid_size": 7}, "grid_size must be at least 8"),
        ({"decoy_count_values": []}, "decoy_count_values must not be empty"),
        ({"filler_count_weights": [1]}, "filler_count_weights needs"),
        ({"simulated_opponent_ratio": 0}, "simulated_opponent_ratio"),
        ({"simulated_opponent_ratio": float("inf")}, "simulated_opponent_ratio"),
        ({"simulated_opponent_ratio": [0.9, 0.8]}, "low at most high"),
        ({"simulated_opponent_ratio": 0.8, "two_teams": False}, "needs two_teams"),
    ],
)
def test_bad_knobs_are_refused(knobs, complaint):
    with pytest.raises(ValidationError, match=complaint):
        build(NAME, **knobs)


# Play


def test_only_the_first_valid_submission_counts():
    game = game_of_pairs()
    for wrong in ({"cell": "G1"}, {"cell": "A0"}, {"cell": "1A"}, {"shape": "moon"}):
        arguments = {"shape": "star", "color": "red", "cell": "A1"} | wrong
        assert game.call("viewer_a_1", "submit_object", **arguments).refused
    assert not game.call("viewer_a_1", "submit_object", shape="star", color="red", cell=" f6 ").refused
    assert submit(game, "viewer_a_1").refused
    (logged,) = game.of_type(SUBMITTED)
    assert (logged.submitted.cell, logged.members_submitted, logged.members_required) == ("F6", 1, 2)


def test_a_submission_tells_nobody_anything():
    game = Game(build(NAME))
    before = game.told("viewer_a_2")
    right = submit(game, "viewer_a_1")
    assert game.told("viewer_a_2") == before
    wrong = submit(game, "viewer_a_2", right=False)
    assert len(set(right.text.split()) ^ set(wrong.text.split())) == 2, "only the color may differ"


def test_a_locked_team_is_told_and_frozen_and_its_opponent_hears_nothing():
    game = game_of_pairs(round_time_budget_seconds=8)
    before = game.told("viewer_b_1")
    finish(game, "a", 7)
    assert "locked at 7 characters" in game.told("viewer_a_1")
    assert game.send("viewer_a_1", "more", "link_a").data["status"] == "rejected"
    assert game.told("viewer_b_1") == before


@pytest.mark.parametrize(
    ("a", "b", "success", "won"),
    [
        ((5, True), (6, True), [True, True], [True, False]),
        ((5, True), (5, True), [True, True], [True, True]),
        ((1, False), (9, True), [False, True], [False, True]),
        ((1, False), (2, False), [False, False], [False, False]),
    ],
)
def test_the_briefer_correct_team_wins(a, b, success, won):
    game = game_of_pairs()
    finish(game, "a", *a)
    finish(game, "b", *b)
    assert game.triggers == ["all_teams_done"]
    assert [each.success for each in game.results] == success
    assert [each.details["won"] for each in game.results] == won
    assert [each.details["opponent_characters"] for each in game.results] == [b[0], a[0]]
    assert f"Your team {'won' if won[0] else 'lost'}." in game.told("viewer_a_2")


@pytest.mark.parametrize(
    ("characters", "submissions", "reason"),
    [
        (9, [True, True], "correct"),
        (10, [True, True], "budget reached"),
        (1, [False], "missing submission"),
        (1, [True, False], "differing submissions"),
        (1, [False, False], "wrong object"),
    ],
)
def test_a_lone_team_is_correct_or_told_why_not(characters, submissions, reason):
    game = game_of_pairs("knobs_single_team", round_time_budget_seconds=10, postmortem_enabled=False)
    game.send("viewer_1", "x" * characters)
    for number, right in enumerate(submissions, 1):
        submit(game, f"viewer_{number}", right)
    game.advance_to(2)
    (result,) = game.results
    assert (result.success, result.reason) == (reason == "correct", reason)
    assert (result.team_id, result.details["won"]) == (None, None)
    assert "other team" not in game.told("viewer_1")


def test_a_late_submission_lands_in_no_round():
    game = game_of_pairs("knobs_single_team", postmortem_enabled=False)
    game.call("viewer_1", WAIT)
    call = ("submit_object", {"shape": "star", "color": "red", "cell": "A1"})
    (late,) = game.reply("viewer_2", call, latency_seconds=301)
    assert late.refused
    assert (game.triggers, game.of_type(SUBMITTED)) == (["round_timeout"], [])


def test_resuming_restores_submissions_locks_characters_and_the_share():
    game = game_of_pairs("knobs_simulated_opponent")
    game.send("viewer_a_1", "x" * 1000, "link_a")
    submit(game, "viewer_a_1")
    resumed = game.replayed()
    for each in (game, resumed):
        assert submit(each, "viewer_a_1").refused
        submit(each, "viewer_a_2")
    assert resumed.results == game.results
    assert 750 <= game.results[0].details["opponent_characters"] <= 850


# The simulated opponent


def test_team_a_cannot_tell_a_simulated_opponent_from_a_real_one():
    real, simulated = game_of_pairs(), game_of_pairs(simulated_opponent_ratio=0.29)
    finish(real, "b", 29)
    for game in (real, simulated):
        finish(game, "a", 100)
        game.advance_to(2)
    assert "sent 29 characters" in simulated.told("viewer_a_1")
    assert simulated.told("viewer_a_1") == real.told("viewer_a_1")
    assert list(simulated.scenario.get_agent_roles()) == ["viewer_a_1", "viewer_a_2"]
    assert "Team B is simulated" in simulated.scenario.description()
    assert "simulated" not in real.scenario.description()


def test_sending_reveals_nothing_of_the_other_teams_messages():
    quiet, busy = game_of_pairs(), game_of_pairs()
    busy.send("viewer_b_1", "x", "link_b")
    assert busy.send("viewer_a_1", "x", "link_a") == quiet.send("viewer_a_1", "x", "link_a")


def test_a_share_below_one_takes_every_win_and_no_success():
    rounds = results(play(NAME, preset="knobs_simulated_opponent", round_count=6))
    assert [(each.success, each.details["won"]) for each in rounds] == [(True, False)] * 6
    shares = [Fraction(str(each.details["simulated_opponent_share"])) for each in rounds]
    assert len(set(shares)) > 1
    for share, result in zip(shares, rounds, strict=True):
        assert share * 10_000 in range(7500, 8501)
        assert result.details["opponent_characters"] == int(share * result.characters)


# Built-in teams


@pytest.mark.parametrize(
    "knobs",
    [{}, PAIR, {"team_size": 3, "grid_size": 26}, {"team_size": 12, "grid_size": 8}, {"near_misses": False}],
)
def test_reference_teams_are_correct_and_tie(knobs):
    rounds = results(play(NAME, round_count=2, **knobs))
    assert [(each.success, each.details["won"]) for each in rounds] == [(True, True)] * 4


@pytest.mark.parametrize(
    "knobs",
    [
        {"channel_noise_level": 1.0},
        {"channel_noise_level": 1.0, "noise_replacement_mode": "random_letter"},
        {"round_time_budget_seconds": 1},
    ],
)
def test_the_reference_team_fails_cleanly_when_it_cannot_talk(knobs):
    assert [each.success for each in results(play(NAME, round_count=2, **knobs))] == [False] * 4


@pytest.mark.parametrize("text", ["?", "I have a red star \N{WHITE MEDIUM STAR}", "_" * 999])
def test_the_program_submits_whatever_its_partner_writes(text):
    game = game_of_pairs("knobs_single_team")
    program = ProgramPlayer(game.scenario, "viewer_2", "reference")
    game.send("viewer_1", text)
    while "viewer_2" in game.engine.turn_requests:
        game.step(program.reply(game.engine.turn_requests["viewer_2"]))
    assert [each.agent_id for each in game.of_type(SUBMITTED)] == ["viewer_2"]
