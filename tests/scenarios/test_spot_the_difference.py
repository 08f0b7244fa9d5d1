import json
from random import Random

import pytest
from pydantic import ValidationError

from glossogen.authoring import Unplayable
from glossogen.players.program import ProgramPlayer
from glossogen.scenarios.spot_the_difference.cases import Case, Difference, fair_case, plant, problems
from glossogen.scenarios.spot_the_difference.scenes import Cell, Look, Scene
from tests.support.game import Game, build, of_type, play, results

NAME = "spot_the_difference"
STARTED = "spot_the_difference_case_started"
RECORDED = "difference_submission_recorded"
JUDGED = "difference_submission_judged"
SOLO = "knobs_single_team"


def counts(objects, differences):
    return {
        "object_count_values": [objects],
        "object_count_weights": [1],
        "difference_count_values": [differences],
        "difference_count_weights": [1],
    }


def new_game(preset="knobs_default", *, judge=True, **knobs):
    return Game(build(NAME, preset, **counts(8, 2), **knobs), judge=judge)


def truth(game):
    return [each.description for each in game.of_type(STARTED)[-1].differences]


def submit(game, seat, items=None):
    return game.call(seat, "submit_differences", differences=truth(game) if items is None else items)


def finish(game, team, characters, items=None, link=None):
    if characters:
        game.send(f"viewer_left_{team}", "x" * characters, link or f"link_{team}")
    for side in ("left", "right"):
        submit(game, f"viewer_{side}_{team}", items)


# Cases


def scene(objects):
    return Scene(12, {Cell(*cell): Look(*look.split()) for cell, look in objects.items()})


def test_a_scene_reads_by_row_with_regions_and_two_nearest_objects():
    objects = {
        (9, 4): "large red star",
        (5, 5): "small blue circle",
        (1, 9): "small green square",
        (5, 9): "large blue star",
    }
    assert scene(objects).lines() == [
        "small green square in the top-right region; "
        "nearest: small blue circle to its south-west, large blue star to its south",
        "small blue circle in the center region; "
        "nearest: small green square to its north-east, large blue star to its east",
        "large blue star in the middle-right region; "
        "nearest: small green square to its north, small blue circle to its west",
        "large red star in the bottom-left region; "
        "nearest: small blue circle to its north-east, large blue star to its north-east",
    ]


def test_the_logged_differences_turn_scene_a_into_scene_b():
    cases = of_type(play(NAME, "silent", SOLO, round_count=10, easy_round_numbers=[2]), STARTED)
    assert [len(case.differences) == 1 for case in cases] == [number == 2 for number in range(1, 11)]
    assert len({each.kind for case in cases for each in case.differences}) == 4
    for case in cases:
        assert [each for each in case.scene_a if each not in case.scene_b] == sorted(
            filter(None, (each.scene_a_object for each in case.differences)), key=case.scene_a.index
        )
        for each in case.differences:
            before, after = each.scene_a_object, each.scene_b_object
            assert (before is None, after is None) == (
                each.kind == "object_added",
                each.kind == "object_removed",
            )
            if each.kind == "attribute_changed":
                assert [name for name, value in before if value != getattr(after, name)] == [
                    each.changed_attribute
                ]
            elif after:
                assert after in case.scene_b
                assert (after.row, after.column) not in [(old.row, old.column) for old in case.scene_a]
                assert before is None or before.region != after.region


RED, BLUE = "small red circle", "small blue circle"


@pytest.mark.parametrize(
    ("a", "b", "differences", "named"),
    [
        pytest.param(
            {(1, 1): RED},
            {(9, 9): RED},
            [("object_removed", (1, 1), None), ("object_added", None, (9, 9))],
            ["can be paired in another way", "what the viewers read"],
            id="a removal and an addition that are a move",
        ),
        pytest.param(
            {(1, 1): RED},
            {(2, 2): BLUE},
            [("object_removed", (1, 1), None), ("object_added", None, (2, 2))],
            ["what the viewers read"],
            id="a removal and an addition that read as a change",
        ),
        pytest.param(
            {(1, 1): RED, (9, 9): RED},
            {(9, 9): RED, (12, 12): BLUE},
            [("object_removed", (1, 1), None), ("object_added", None, (12, 12))],
            ["what the viewers read"],
            id="or else one moved and its lookalike changed",
        ),
        pytest.param(
            {(1, 1): RED, (2, 2): RED},
            {},
            [("object_removed", (1, 1), None), ("object_removed", (2, 2), None)],
            ["read alike"],
            id="two removals that read alike",
        ),
        pytest.param(
            {(1, 1): RED},
            {(12, 12): BLUE},
            [("object_removed", (1, 1), None), ("object_added", None, (12, 12))],
            [],
            id="fair",
        ),
    ],
)
def test_a_case_must_have_one_explanation(a, b, differences, named):
    planted = [Difference(kind, old and Cell(*old), new and Cell(*new)) for kind, old, new in differences]
    found = list(problems(Case(scene(a), scene(b), planted), 2))
    assert len(found) == len(named)
    assert all(part in problem for part, problem in zip(named, found, strict=True))


def test_a_move_with_nowhere_to_go_is_not_certified():
    crowded = (plant(Random(seed), 4, 14, ["object_moved"]) for seed in range(200))
    stuck = next(case for case in crowded if not case.differences)
    assert next(problems(stuck, 1)) == "an object had no free cell to move to"


def test_an_uncertified_case_is_never_played(monkeypatch):
    monkeypatch.setattr(f"glossogen.scenarios.{NAME}.cases.problems", lambda case, count: ["it is unfair"])
    fair_case.cache_clear()
    with pytest.raises(Unplayable, match="no fair case in 50 draws"):
        new_game()


@pytest.mark.parametrize(
    ("knobs", "complaint"),
    [
        ({"round_time_budget_seconds": 0}, "round_time_budget_seconds must be"),
        ({"grid_size": 4}, "grid_size must give at least 23 cells"),
        (counts(3, 4), "object_count_values must be at least"),
        ({"object_count_values": []}, "object_count_values must not be empty"),
        ({"difference_count_weights": [1]}, "difference_count_weights needs"),
        ({"difference_kinds": []}, "difference_kinds"),
        ({"difference_kinds": ["object_spun"]}, "difference_kinds"),
        ({"shared_link": True, "two_teams": False}, "shared_link needs two_teams"),
    ],
)
def test_bad_knobs_are_refused(knobs, complaint):
    with pytest.raises(ValidationError, match=complaint):
        build(NAME, **knobs)


# Play


def test_a_viewer_reads_its_own_scene_and_is_never_told_the_differences():
    game = new_game(SOLO)
    a, b = (set(each.lines()) for each in (game.scenario.round.case.a, game.scenario.round.case.b))
    planted = truth(game)
    for seat in ("viewer_left", "viewer_right"):
        submit(game, seat, ["A guess."])
    game.advance_to(2)
    for seat, own in (("viewer_left", a), ("viewer_right", b)):
        told = game.told(seat)
        assert {line for line in a | b if line in told} == own
        assert not any(description in told for description in planted)


def test_an_answer_is_logged_on_arrival_and_judged_only_on_locking():
    game = new_game(SOLO)
    before = game.told("viewer_right")
    assert submit(game, "viewer_left", ["", "  "]).refused
    assert "Wait for your partner" in submit(game, "viewer_left", [" one ", "", "two"]).text
    assert submit(game, "viewer_left").refused
    assert game.told("viewer_right") == before
    game.sit_out()
    assert submit(game, "viewer_right").refused
    assert [(each.agent_id, each.items) for each in game.of_type(RECORDED)] == [
        ("viewer_left", ["one", "two"])
    ]
    assert game.of_type(JUDGED) == []
    assert [(each.team_id, each.reason) for each in game.results] == [(None, "missing submission")]


def test_the_first_answer_locks_the_team_unless_all_must_submit():
    game = new_game(all_must_submit=False)
    submit(game, "viewer_right_a")
    assert submit(game, "viewer_left_a").refused
    submit(game, "viewer_left_b", ["A guess."])
    assert [each.success for each in game.results] == [True, False]


@pytest.mark.parametrize(
    ("left", "right", "reason", "found", "false_positives"),
    [
        ([0, 1], [1, 0, 0], "correct", 2, 0),
        ([0], [0], "missed difference", 1, 0),
        ([0], [1], "disagreeing answers", 0, 0),
        ([0, 1, 2], [0, 1, 2], "false positive", 2, 2),
    ],
)
def test_every_answer_must_hold_all_the_differences_and_no_more(left, right, reason, found, false_positives):
    game = new_game(SOLO)
    items = [*truth(game), "Something moved."]
    for seat, picked in (("viewer_left", left), ("viewer_right", right)):
        submit(game, seat, [items[index] for index in picked])
    (result,) = game.results
    assert (result.success, result.reason) == (reason == "correct", reason)
    assert f"Differences found: {found} of 2. False positives: {false_positives}." in game.told("viewer_left")


def test_the_round_waits_for_its_verdicts_and_does_not_take_them_on_trust():
    game = new_game(SOLO, judge=False)
    submit(game, "viewer_left", ["one", "two"])
    submit(game, "viewer_right", ["both at once"])
    game.verdict(explanation="", matched_difference_indices=[2, 2, 0, 3], false_positive_count=0)
    assert game.triggers == []
    game.verdict(explanation="", matched_difference_indices=[1, 2], false_positive_count=0)
    assert game.triggers == ["all_teams_done"]
    assert [each.matched_difference_indices for each in game.of_type(JUDGED)] == [[2], [1]]


def test_a_verdict_stays_hidden_until_the_round_ends():
    right, wrong = new_game(), new_game()
    finish(right, "a", 3)
    finish(wrong, "a", 3, ["A guess."])
    assert "locked at 3 characters" in right.told("viewer_left_a")
    assert all(right.told(seat.id) == wrong.told(seat.id) for seat in right.scenario.seats())


def test_a_correct_loser_succeeds_and_learns_the_winners_characters():
    game = new_game()
    finish(game, "a", 37)
    finish(game, "b", 31)
    assert [(each.success, each.details["won"]) for each in game.results] == [(True, False), (True, True)]
    assert "The other team was correct, and sent 31 characters." in game.told("viewer_left_a")


def test_reaching_the_budget_fails_a_team_and_its_count_stays_secret():
    game = new_game(round_time_budget_seconds=77)
    finish(game, "a", 79)
    finish(game, "b", 76)
    assert game.triggers == ["all_teams_done"]
    assert [(each.reason, each.details["won"]) for each in game.results] == [
        ("budget reached", False),
        ("correct", True),
    ]
    assert "The other team was not correct." in game.told("viewer_left_b")
    assert "79" not in game.told("viewer_left_b")


def test_on_a_shared_link_notices_are_private_and_a_locked_team_is_mute():
    game = new_game(shared_link=True, round_time_budget_seconds=10)
    before = game.told("viewer_left_b")
    finish(game, "a", 9, link="link")
    assert game.told("viewer_left_b") == before
    assert game.send("viewer_left_a", "noise").data["status"] == "rejected"
    overheard = game.call("viewer_left_b", "read_channel", channel_id="link").data["messages"]
    assert [each["text"] for each in overheard] == ["x" * 9]
    finish(game, "b", 0)
    assert [(each.characters, each.details["won"], each.flags) for each in game.results] == [
        (9, False, []),
        (0, True, ["zero_character_win"]),
    ]
    assert [each.id for each in game.scenario.channels()] == ["link", "postmortem_a", "postmortem_b"]


def test_resuming_restores_a_verdict_and_a_pending_answer():
    game = new_game()
    finish(game, "a", 5)
    submit(game, "viewer_left_b")
    resumed = game.replayed()
    submit(resumed, "viewer_right_b")
    assert [(each.success, each.characters) for each in resumed.results] == [(True, 5), (True, 0)]


def test_the_probes_render():
    scenario = build(NAME)
    questions = json.loads((scenario.folder() / "probe_questions.json").read_text())
    assert [each["inputs"]["difference_count"] for each in questions] == [1, 2, 3, 4]
    for question in questions:
        assert question["agent_role_filter"] == scenario.seats()[0].role
        asked = scenario.render("probe.jinja", **question["inputs"]).splitlines()
        assert [line[2:] for line in asked if line.startswith("- ")] == question["inputs"]["my_scene"]
    assert "newcomer" in scenario.render("explain.jinja")


# Built-in teams


@pytest.mark.parametrize(
    "knobs",
    [
        {},
        {"shared_link": True},
        {"all_must_submit": False},
        {**counts(6, 2), "grid_size": 3},
        {**counts(1, 1), "difference_kinds": ["object_removed"]},
    ],
)
def test_reference_teams_are_correct_and_tie(knobs):
    rounds = results(play(NAME, round_count=3, **knobs))
    assert [(each.success, each.details["won"]) for each in rounds] == [(True, True)] * 6
    assert max(each.characters for each in rounds) <= 52


@pytest.mark.parametrize(
    ("knobs", "answers"),
    [
        ({"channel_noise_level": 1.0}, 4),
        ({"channel_noise_level": 1.0, "noise_replacement_mode": "random_letter"}, 4),
        ({"round_time_budget_seconds": 1}, 0),
    ],
)
def test_the_reference_team_fails_cleanly_when_it_cannot_talk(knobs, answers):
    events = play(NAME, preset=SOLO, round_count=2, **knobs)
    assert [each.success for each in results(events)] == [False, False]
    assert len(of_type(events, RECORDED)) == answers


@pytest.mark.parametrize("text", ["?", "I see a red star \N{WHITE MEDIUM STAR}", "a1" * 999, "----"])
@pytest.mark.parametrize(
    ("seat", "partner"), [("viewer_left", "viewer_right"), ("viewer_right", "viewer_left")]
)
def test_the_program_submits_whatever_its_partner_writes(seat, partner, text):
    game = new_game(SOLO)
    program = ProgramPlayer(game.scenario, seat, "reference")
    game.send(partner, text)
    while seat in game.engine.turn_requests:
        game.step(program.reply(game.engine.turn_requests[seat]))
    assert [each.agent_id for each in game.of_type(RECORDED)] == [seat]
