import pytest
from pydantic import ValidationError

from glossogen.scenarios.container_yard_stacking.yard import ATTRIBUTES
from tests.support.game import Game, build, of_type, play, results

NAME = "container_yard_stacking"
SPOTTER, PLANNER, CRANE = "yard_operator", "logistics_planner", "crane_operator"
PAIRS = {"batch_size_values": [2], "batch_size_weights": [1]}
SWAP = {"two_teams": True, "swap_round": 1, "round_count": 2}
INTERN = {"intern_enabled": True, "intern_join_round": 2, "intern_takeover_round": 3, "round_count": 3}


def start(**knobs):
    return Game(build(NAME, **PAIRS | knobs))


def jobs(game):
    case = game.of_type("container_yard_case_started")[-1]
    return [(job.intake_slot, job.target_slot) for job in case.batch]


def move(game, source, bay, seat=CRANE):
    return game.call(seat, "move_container", from_slot=source, to_slot=bay)


def place_all(game, seat=CRANE):
    for source, bay in jobs(game):
        assert not move(game, source, bay, seat).refused


def spare_slot(game):
    return min(set(range(1, 29)).difference(*jobs(game)))


def outcomes(game):
    return [(each.success, each.details["outcome"], each.details["placed"]) for each in game.results]


def history(game, seat, channel):
    return [each["text"] for each in game.call(seat, "read_channel", channel_id=channel).data["messages"]]


def briefing(game, seat):
    return [each.text for each in game.of_type("injection_delivered") if each.agent_id == seat][-1]


def test_moves_in_any_order_win_and_are_announced_for_free():
    game = start()
    for source, bay in reversed(jobs(game)):
        move(game, source, bay)
    assert outcomes(game) == [(True, "placed_all", 2)]
    assert (game.triggers, game.results[0].characters) == (["round_completed"], 0)
    assert f"Bay {jobs(game)[1][1]} has its container: 1 of 2 placed." in game.told(SPOTTER)
    assert [each.step_index for each in game.of_type("container_yard_move_judged")] == [2, 1]
    assert briefing(game, CRANE).count(", placed") == 2


def test_impossible_moves_are_logged_and_can_be_retried():
    game = start()
    (source, bay), (other, _) = jobs(game)
    for slots in [(0, bay), (source, 29), (bay, spare_slot(game)), (source, other), (source, source)]:
        assert move(game, *slots).refused
    judged = game.of_type("container_yard_move_judged")
    assert [(each.accepted, each.soft_rejected) for each in judged] == [(False, True)] * 5
    assert [each.verdict.from_slot_occupied for each in judged] == [False, True, False, True, True]
    assert [each.verdict.to_slot_empty for each in judged] == [True, False, True, False, False]
    place_all(game)
    assert game.results[0].success


def test_a_move_to_the_wrong_bay_is_fatal():
    game = start()
    (source, _), (_, other_bay) = jobs(game)
    assert "lost" in move(game, source, other_bay).text
    (judged,) = game.of_type("container_yard_move_judged")
    assert (judged.accepted, judged.soft_rejected, judged.verdict.from_slot_correct) == (False, False, True)
    assert (outcomes(game), game.triggers) == ([(False, "wrong_move", 0)], ["round_failed"])


def test_lifting_a_placed_container_is_fatal():
    game = start()
    source, bay = jobs(game)[0]
    move(game, source, bay)
    move(game, bay, source)
    assert outcomes(game) == [(False, "wrong_move", 1)]


@pytest.mark.parametrize(("characters", "outcome"), [(139, "unfinished"), (140, "over_budget")])
def test_reaching_the_budget_fails_and_an_unfinished_round_says_so(characters, outcome):
    game = start(round_count=1)
    game.send(SPOTTER, "x" * characters)
    game.sit_out()
    assert outcomes(game) == [(False, outcome, 0)]


def test_the_next_briefing_reports_the_last_round_even_after_resuming():
    game = start(postmortem_enabled=False)
    game.send(SPOTTER, "hello")
    move(game, *jobs(game)[0])
    game = game.replayed()
    game.sit_out()
    assert "Lost, with 1 of 2 placed. Everyone was waiting before" in briefing(game, PLANNER)
    assert "Characters used: 5." in briefing(game, PLANNER)


def test_moves_are_refused_once_the_round_has_ended():
    game = start()
    source, bay = jobs(game)[0]
    game.send(SPOTTER, "x" * 140)
    assert "Too late" in move(game, source, bay).text
    game.catch_up()
    assert "discussion" in move(game, source, bay).text
    assert not game.of_type("container_yard_move_judged")


def test_each_seat_is_briefed_on_its_own_half_in_its_own_order():
    game = Game(build(NAME))
    (case,) = game.of_type("container_yard_case_started")
    by_slot = sorted(case.batch, key=lambda job: job.intake_slot)
    by_bay = sorted(case.batch, key=lambda job: job.target_slot)
    assert by_slot != by_bay
    listed = {
        seat: [line for line in briefing(game, seat).splitlines() if line.startswith("- ")]
        for seat in (SPOTTER, PLANNER)
    }
    assert listed[SPOTTER] == [f"- slot {job.intake_slot}: {job.container}" for job in by_slot]
    assert listed[PLANNER] == [f"- bay {job.target_slot}: {job.container}" for job in by_bay]
    assert not any(str(job.container) in game.told(CRANE) for job in case.batch)
    assert f"Full slots: {', '.join(str(job.intake_slot) for job in by_slot)}\n" in briefing(game, CRANE)


def test_batches_are_distinct_and_easy_rounds_shift_no_other_round():
    usual, eased = (
        of_type(play(NAME, "silent", round_count=6, easy_round_numbers=easy), "container_yard_case_started")
        for easy in ([], [2])
    )
    assert [len(values) for values in ATTRIBUTES.values()] == [8, 3, 6, 4]
    assert len(eased[1].batch) == 1
    assert [case.batch for case in usual[2:]] == [case.batch for case in eased[2:]]
    for batch in (case.batch for case in usual):
        assert len({str(job.container) for job in batch}) == len(batch) in (8, 10, 12)
        assert len({slot for job in batch for slot in (job.intake_slot, job.target_slot)}) == 2 * len(batch)


def test_a_finished_team_keeps_its_win_and_a_failed_one_cannot_go_on():
    game = start(two_teams=True)
    place_all(game, "crane_operator_a")
    assert game.send("yard_operator_a", "x" * 200, "link_a").data["status"] == "rejected"
    assert not game.results
    move(game, jobs(game)[0][0], spare_slot(game), "crane_operator_b")
    assert outcomes(game) == [(True, "placed_all", 2), (False, "wrong_move", 0)]
    assert game.triggers == ["round_failed"]


def test_moves_after_a_fatal_one_are_refused_while_the_other_team_plays():
    game = start(two_teams=True)
    source, bay = jobs(game)[0]
    move(game, source, spare_slot(game), "crane_operator_a")
    assert move(game, source, bay, "crane_operator_a").refused
    assert not move(game, source, bay, "crane_operator_b").refused


@pytest.mark.parametrize("team", ["a", "b"])
def test_noise_and_phases_rule_both_links(team):
    game = start(two_teams=True, channel_noise_level=1)
    game.send(f"yard_operator_{team}", "abc", f"link_{team}")
    assert history(game, f"crane_operator_{team}", f"link_{team}") == ["___"]
    game.sit_out()
    assert game.send(f"yard_operator_{team}", "abc", f"link_{team}").data["status"] == "rejected"


@pytest.mark.parametrize("announce", [True, False])
def test_a_swap_changes_channel_yard_and_credit(announce):
    game = start(**SWAP, announce_swap=announce)
    game.send("yard_operator_b", "old code", "link_b")
    game.advance_to(2)
    assert game.send("crane_operator_a", "hello", "link_a").refused
    assert history(game, "crane_operator_a", "link_b") == history(game, "yard_operator_b", "link_b") == []
    assert ("traded places" in game.told("yard_operator_a")) == announce
    place_all(game, "crane_operator_a")
    game.sit_out()
    assert [(each.team_id, each.success) for each in game.results[2:]] == [
        ("team_a", False),
        ("team_b", True),
    ]


@pytest.mark.parametrize("joins", [True, False])
@pytest.mark.parametrize(
    ("knobs", "newcomer", "channel"),
    [(SWAP, "crane_operator_a", "postmortem_b"), (INTERN, "intern", "postmortem")],
)
def test_a_newcomer_joins_the_discussion_only_if_allowed(knobs, newcomer, channel, joins):
    game = start(**knobs, postmortem_after_swap=joins)
    game.advance_to(knobs["round_count"])
    game.sit_out()
    assert (f"talk on `{channel}`" in game.told(newcomer)) == joins


def test_the_intern_listens_from_joining_and_then_replaces_the_crane():
    game = start(**INTERN, postmortem_enabled=False)
    game.send(SPOTTER, "before")
    game.advance_to(2)
    game.send(SPOTTER, "after")
    assert history(game, "intern", "link") == ["after"]
    assert move(game, *jobs(game)[0], "intern").refused
    assert game.send("intern", "hello").refused
    game.advance_to(3)
    assert CRANE not in game.engine.turn_requests
    assert not game.scenario.table.channels_of(CRANE)
    place_all(game, "intern")
    assert game.results[-1].success


@pytest.mark.parametrize(
    ("knobs", "named"),
    [
        ({"batch_size_values": [577], "batch_size_weights": [1], "yard_slot_count": 2000}, "576"),
        ({"batch_size_values": []}, "batch_size_values"),
        ({"batch_size_weights": [1, 1]}, "batch_size_weights"),
        ({"batch_size_weights": [1, 0, 1]}, "batch_size_weights"),
        ({"yard_slot_count": 25}, "yard_slot_count must be at least 26"),
        (INTERN | {"two_teams": True}, "intern_enabled"),
    ],
)
def test_bad_knobs_are_refused(knobs, named):
    with pytest.raises(ValidationError, match=named):
        build(NAME, **knobs)


@pytest.mark.parametrize(
    ("knobs", "characters"), [({}, 24), (SWAP, 24), (INTERN, 24), ({"yard_slot_count": 37}, 48)]
)
def test_sending_only_slots_in_an_agreed_order_wins(knobs, characters):
    events = play(NAME, **{"round_count": 2, "batch_size_values": [12], "batch_size_weights": [1]} | knobs)
    assert {(each.success, each.characters) for each in results(events)} == {(True, characters)}


@pytest.mark.parametrize(
    ("team", "knobs"),
    [
        ("silent", {}),
        ("reference", {"channel_noise_level": 1}),
        ("reference", {"channel_noise_level": 0.8, "noise_replacement_mode": "random_letter"}),
        ("reference", {"round_time_budget_seconds": 1}),
    ],
)
def test_the_programs_lose_in_good_order_without_a_working_link(team, knobs):
    assert [each.success for each in results(play(NAME, team, round_count=3, **knobs))] == [False] * 3


def test_a_round_cut_short_by_the_turn_limit_says_so():
    game = Game(build(NAME, round_count=1, postmortem_enabled=False), max_agent_turns=1)
    for seat in list(game.engine.turn_requests):
        game.call(seat, "list_channels")
    assert game.of_type("round_result_recorded")[0].reason.startswith("A seat ran out of turns")
