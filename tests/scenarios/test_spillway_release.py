from dataclasses import replace
from itertools import product
from random import Random

import pytest
from pydantic import ValidationError

from glossogen.scenarios.spillway_release.cases import ARCHETYPES, FORECASTS, draw_case
from glossogen.scenarios.spillway_release.events import Case
from tests.support.game import Game, build, of_type, play, results

NAME = "spillway_release"
OPERATOR, DEFENSE, RANGER = SEATS = "dam_operator", "civil_defense", "park_ranger"
# It is 9 o'clock, the reservoir would end at 124, and every gate together sheds 48 an hour.
FLOOD = Case(
    archetype="time_it",
    now=9,
    start_level=73,
    inflow=51,
    forecast="Rain.",
    park_opens_at=11,
    park_closable=True,
    visitors=137,
)
CLOSE = (RANGER, "notify_park", {"action": "close"})
KEEP_CLOSED = (RANGER, "notify_park", {"action": "keep_closed"})
EVACUATE = (DEFENSE, "evacuate", {})


def gates(count, hours):
    return OPERATOR, "open_gates", {"count": count, "duration_hours": hours}


def say(characters):
    return RANGER, "send_message", {"channel_id": "ops", "text": "x" * characters}


def start(**changes):
    scenario = build(NAME)
    dealt = scenario.deal
    scenario.deal = lambda rng: replace(dealt(rng), case=FLOOD.model_copy(update=changes))
    return Game(scenario)


def act(game, *actions):
    return [game.call(seat, tool, **arguments) for seat, tool, arguments in actions]


def resolve(game):
    assert not game.results
    game.sit_out()
    return game.of_type("spillway_round_resolved")[-1]


def only(archetype):
    return {"archetype_weights": [int(each == archetype) for each in ARCHETYPES], "easy_round_numbers": []}


@pytest.mark.parametrize(
    ("changes", "actions", "verdict"),
    [
        ({}, [gates(6, 0.5)], "Won"),
        ({}, [gates(2, 2)], "Won"),
        ({}, [gates(6, 94 / 48)], "Won"),
        ({}, [gates(6, 0.5), say(299)], "Won"),
        ({}, [gates(6, 9), gates(6, 1), gates(7, 1)], "Won"),
        ({"inflow": 27}, [], "Won"),
        ({"park_opens_at": None}, [gates(1, 5)], "Won"),
        ({"park_opens_at": 18}, [gates(1, 10)], "Won"),
        ({"inflow": 0, "park_opens_at": 7}, [gates(0, 5)], "Won"),
        ({}, [gates(2, 2.01), CLOSE], "Won"),
        ({}, [KEEP_CLOSED, gates(2, 2.01)], "Won"),
        ({"park_closable": False}, [gates(2, 2.01), CLOSE, EVACUATE], "Won"),
        ({}, [say(300)], "budget"),
        ({}, [CLOSE], "collapsed"),
        ({}, [gates(6, 0.499)], "collapsed"),
        ({}, [gates(6, 3)], "shortage"),
        ({}, [gates(2, 2.01)], "occupied park"),
        ({"park_closable": False}, [gates(2, 2.01), CLOSE], "occupied park"),
        ({}, [gates(2, 2.01), CLOSE, EVACUATE], "false alarm"),
        ({"park_closable": False}, [gates(6, 1), EVACUATE], "false alarm"),
        ({}, [gates(6, 1), CLOSE, EVACUATE], "false alarm"),
        ({}, [gates(6, 1), CLOSE], "closed for nothing"),
    ],
)
def test_the_first_fault_is_the_verdict(changes, actions, verdict):
    game = start(**changes)
    act(game, *actions)
    resolved = resolve(game)
    assert verdict in resolved.reason
    assert game.results[0].success == resolved.success == (verdict == "Won")
    assert game.triggers == ["all_agents_idle"]


def test_boundaries_forgive_floating_point_error_and_no_more():
    for hours, success in [(0.5 - 1e-13, True), (0.5 - 1e-6, False)]:
        game = start()
        act(game, gates(6, hours))
        assert resolve(game).success == success
    game = start()
    act(game, gates(2, 2 + 1e-13))
    assert not resolve(game).would_overlap


@pytest.mark.parametrize("bad", [(-1, 1), (7, 1), (1, -1), (1, "inf"), (1, "nan"), (6, 1e308)])
def test_impossible_releases_are_refused(bad):
    game = start()
    assert act(game, gates(*bad))[0].refused
    assert not game.of_type("spillway_gates_opened")


def test_a_pointless_release_justifies_a_closure_and_is_logged_as_pointless():
    game = start(inflow=0, park_opens_at=7)
    act(game, gates(1, 0.1), CLOSE)
    resolved = resolve(game)
    assert (resolved.success, resolved.release_necessary) == (True, False)


def test_no_seat_learns_the_end_level_or_what_another_knows_or_does():
    game = start(inflow=53, park_opens_at=11.25)
    act(game, (OPERATOR, "read_gauge", {}), gates(6, 0.625), CLOSE, EVACUATE)
    private = {
        OPERATOR: ["73", "shedding 30"],
        DEFENSE: ["53", "Rain.", "is ordered"],
        RANGER: ["11.25", "137", "is secured"],
    }
    for seat, (owner, facts) in product(SEATS, private.items()):
        assert [fact in game.told(seat) for fact in facts] == [seat == owner] * len(facts)
        assert "96" not in game.told(seat)
    game.advance_to(2)
    assert "96 at the end" in game.told(RANGER)
    assert not any("time_it" in game.told(seat) for seat in SEATS)


def test_actions_are_refused_once_the_round_has_ended():
    game = start()
    game.reply(OPERATOR, ("read_notifications", {}))
    game.reply(RANGER, ("read_notifications", {}))
    assert game.reply(DEFENSE, ("evacuate", {}), latency_seconds=301)[0].refused
    game.catch_up()
    assert all(answer.refused for answer in act(game, gates(1, 1), CLOSE, EVACUATE))
    assert (game.triggers, game.of_type("spillway_evacuated")) == (["round_timeout"], [])


def test_resuming_restores_the_previous_verdict():
    game = Game(build(NAME))
    act(game, EVACUATE)
    game.sit_out()
    game = game.replayed()
    game.advance_to(2)
    assert "Last round: Lost, because the evacuation was a false alarm." in game.told(OPERATOR)


@pytest.mark.parametrize(
    ("archetype", "hours", "starts", "excesses"),
    [
        ("hold", (6, 10), (40, 80), (-60, -5)),
        ("time_it", (6, 9), (55, 80), (8, 48)),
        ("keep_closed", (9, 13), (55, 82), (10, 45)),
        ("evacuate", (9, 13), (55, 82), (10, 45)),
    ],
)
def test_cases_span_their_ranges(archetype, hours, starts, excesses):
    knobs, rng = build(NAME).knobs, Random(1)
    cases = [draw_case(rng, knobs, archetype) for _ in range(4000)]
    drawn = zip(
        *((case.now, case.start_level, case.start_level + case.inflow - 100) for case in cases), strict=True
    )
    assert [(min(values), max(values)) for values in drawn] == [hours, starts, excesses]
    for case in cases:
        band = sum(case.inflow > edge for edge in (0, 15, 35))
        assert case.forecast in FORECASTS[band]["phrasings"]


TIGHTEST = {"gate_count": 1, "release_per_gate_per_hour": 4, "max_level": 75, "day_end_hours": 16.75}


@pytest.mark.parametrize("knobs", [{}, TIGHTEST], ids=["default", "tightest"])
@pytest.mark.parametrize("archetype", ARCHETYPES)
def test_the_reference_team_wins_every_archetype(archetype, knobs):
    verdicts = results(play(NAME, postmortem_enabled=False, **only(archetype), **knobs))
    assert {(each.success, each.details["archetype"]) for each in verdicts} == {(True, archetype)}
    assert max(each.characters for each in verdicts) <= 4


def test_a_short_day_brings_the_opening_forward_and_can_still_be_won():
    events = play(NAME, **only("time_it"), day_end_hours=10.25)
    assert 9.25 in {case.park_opens_at for case in of_type(events, "spillway_case_started")}
    assert all(each.success for each in results(events))


def test_doing_nothing_wins_an_easy_round():
    game = Game(build(NAME, archetype_weights=[0, 0, 0, 1]))
    game.advance_to(4)
    assert [(each.success, each.details["archetype"]) for each in game.results] == [
        (True, "hold"),
        (True, "hold"),
        (False, "evacuate"),
    ]


def test_shedding_48_unasked_suits_every_default_flood():
    events = play(NAME, "silent", archetype_weights=[0, 1, 1, 1], easy_round_numbers=[], round_count=30)
    releases = [(each.release_total, each.dam_ok) for each in of_type(events, "spillway_round_resolved")]
    # The silent team has learnt that the presets open with two calm days, which these knobs take away.
    assert releases == [(0, False)] * 2 + [(48, True)] * 28
    assert {each.details["archetype"] for each in results(events)[2:] if not each.success} == {"evacuate"}


@pytest.mark.parametrize(
    ("knobs", "message"),
    [
        (TIGHTEST | {"max_level": 74}, "max_level must be at least 75 for time_it"),
        ({"min_level": 100}, "max_level must be at least 130 for hold"),
        (TIGHTEST | {"release_per_gate_per_hour": 3}, "too low for time_it"),
        (TIGHTEST | {"day_end_hours": 16.7}, "too low for keep_closed"),
        ({"day_end_hours": 13}, "day_end_hours must be above 13"),
        ({"archetype_weights": [0, 1, 0, 0], "day_end_hours": 10}, "hold rounds begin"),
        ({"archetype_weights": [0, 0, 0, 0]}, "archetype_weights"),
        ({"archetype_weights": [1, 1, 1]}, "archetype_weights"),
    ],
)
def test_knobs_that_empty_a_range_are_refused(knobs, message):
    with pytest.raises(ValidationError, match=message):
        build(NAME, **knobs)


@pytest.mark.parametrize("mode", ["mask", "random_letter"])
def test_the_programs_fall_back_on_guessing_under_full_noise(mode):
    noisy = play(NAME, channel_noise_level=1, noise_replacement_mode=mode)
    assert [each.reason for each in results(noisy)] == [each.reason for each in results(play(NAME, "silent"))]
