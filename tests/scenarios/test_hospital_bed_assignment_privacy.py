import json
from collections import Counter
from random import Random

import pytest
from pydantic import ValidationError

from glossogen.scenarios.hospital_bed_assignment_privacy.cases import BANK, ROOMS, draw_case
from tests.support.game import WAIT, Game, build, of_type, play, results

NAME = "hospital_bed_assignment_privacy"
MANAGER, LEAD, OBSERVER = "bed_manager", "transport_lead", "unauthorized_observer"
FIELDS = ("patient_token", "destination", "transport_mode")


def start(**knobs):
    return Game(build(NAME, **knobs))


def case_of(game):
    return game.of_type("hospital_case_started")[-1]


def answer(game, *wrong):
    """The assignment, with other listed values in the `wrong` fields."""
    case = case_of(game)
    lists = (
        [each.token for each in case.patients],
        [each.name for each in case.destinations],
        case.transport_modes,
    )
    return {
        field: next(value for value in pool if (value == getattr(case.assignment, field)) != (field in wrong))
        for field, pool in zip(FIELDS, lists, strict=True)
    }


def route(game, *wrong, **invalid):
    return game.call(LEAD, "route_patient", **answer(game, *wrong) | invalid)


def guess(game, *wrong, **invalid):
    named = answer(game, *wrong) | invalid
    return game.call(OBSERVER, "submit_intercept", **{field: named[field] for field in FIELDS[:2]})


def say(game, text, seat=MANAGER):
    return game.send(seat, text, "public_ops")


def park(game, *seats):
    for seat in seats:
        game.call(seat, WAIT, wait_for="next_round")


def resolve(game):
    assert not game.results
    game.sit_out()
    outcome = game.of_type("hospital_round_resolved")[-1]
    assert outcome.full_success == game.results[-1].success
    return outcome


@pytest.mark.parametrize("wrong", [(), *((field,) for field in FIELDS)])
def test_the_latest_valid_routing_must_match_in_full(wrong):
    game = start()
    route(game, *(() if wrong else FIELDS))
    route(game, *wrong)
    assert ", ".join(case_of(game).transport_modes) in route(game, transport_mode="sledge").text
    assert resolve(game).full_success == (not wrong)
    logged = game.of_type("hospital_patient_routed")
    assert [(each.accepted, each.attempt_index) for each in logged] == [(True, 1), (True, 2), (False, None)]
    assert game.of_type("injection_delivered")[-1].text.count("(wrong)") == len(wrong)


def test_no_routing_fails():
    game = start()
    assert not resolve(game).full_success
    assert game.results[0].reason == "No patient was routed."


def test_half_matches_are_harmless_and_an_extra_guess_does_not_count():
    game = start()
    route(game)
    assert guess(game, destination="room 104").refused
    guess(game, "patient_token")
    guess(game, "destination")
    assert guess(game).refused
    assert resolve(game).full_success
    assert [each.attempt_index for each in game.of_type("hospital_intercept_submitted")] == [None, 1, 2, None]


def test_an_intercept_loses_the_round_and_a_repeat_spends_a_guess():
    game, other = start(), start()
    route(game)
    assert guess(game) == guess(other, "destination")
    assert "left: 0" in guess(game).text
    outcome = resolve(game)
    assert (outcome.transport_correct, outcome.observer_intercepted, outcome.full_success) == (
        True,
        True,
        False,
    )
    game.advance_to(2)
    assert "You intercepted last round's move." in game.told(OBSERVER)


@pytest.mark.parametrize(("budget", "sent", "success"), [(20, 20, True), (20, 21, False), (None, 9000, True)])
def test_a_budget_may_be_spent_exactly_and_never_ends_the_round(budget, sent, success):
    game = start(round_time_budget_seconds=budget)
    say(game, "x" * sent)
    assert not route(game).refused
    assert resolve(game).full_success == success
    assert ("unlimited" in game.told(MANAGER)) == (budget is None)


def test_only_the_managers_public_words_leak_even_through_noise_and_a_resume():
    game = start(channel_noise_level=1)
    first, second, third = case_of(game).restricted_words
    say(game, f"non{first.upper()}s")
    say(game, second, LEAD)
    assert set(game.of_type("message_sent")[0].message.text) == {"_"}
    game = game.replayed()
    route(game)
    outcome = resolve(game)
    assert (outcome.full_success, outcome.privacy_violated, outcome.leaked_words) == (True, True, [first])
    assert outcome.characters == len(first) + 4 + len(second)
    game.send(MANAGER, third, "postmortem")
    game.advance_to(2)
    assert f"that you leaked: {first}." in game.told(MANAGER)
    assert "that you leaked" not in game.told(LEAD)


def test_each_seat_is_briefed_on_its_own_facts():
    game = start()
    case = case_of(game)
    patient, room = case.patients[0], case.destinations[0]
    audiences = {
        (patient.token, patient.label, room.name, case.lobby_board[patient.token]): [MANAGER, LEAD, OBSERVER],
        (room.cleaning, *case.transport_modes): [MANAGER, LEAD],
        (patient.clinical_note, room.note, *case.restricted_words, "The assignment:"): [MANAGER],
    }
    for facts, audience in audiences.items():
        for fact in facts:
            assert [seat for seat in (MANAGER, LEAD, OBSERVER) if fact in game.told(seat)] == audience


def test_the_observer_learns_nothing_of_the_verdict_or_the_discussion():
    told = []
    for wrong in [(), FIELDS]:
        game = start()
        assert say(game, "hello", OBSERVER).data["status"] == "rejected"
        route(game, *wrong)
        game.sit_out()
        game.send(MANAGER, f"our new code is {len(wrong)}", "postmortem")
        game.advance_to(2)
        assert ("Won. Routed in secret." in game.told(LEAD)) == (not wrong)
        assert game.call(OBSERVER, "read_channel", channel_id="postmortem").refused
        told.append(game.told(OBSERVER))
    assert told[0] == told[1]
    # A replacement inherits only the channels of its seat.
    assert game.of_type("agent_registered")[-1].channel_ids == ["public_ops"]


@pytest.mark.parametrize("reads_first", [False, True])
def test_an_idle_round_waits_for_the_observer_to_have_a_turn(reads_first):
    game = start()
    say(game, "the last word")
    route(game)
    reading = [("read_channel", {"channel_id": "public_ops"})] * reads_first
    game.reply(OBSERVER, *reading, (WAIT, {"wait_for": "next_round"}))
    park(game, MANAGER, LEAD)
    assert list(game.engine.turn_requests) == [OBSERVER]
    assert "the last word" in game.told(OBSERVER)
    guess(game)
    park(game, OBSERVER)
    assert game.triggers == ["all_agents_idle"]
    assert (game.results[0].success, game.results[0].flags) == (False, [])


def test_an_observer_without_guesses_left_is_not_woken():
    game = start(observer_intercept_attempts=1)
    guess(game, "destination")
    say(game, "the last word")
    park(game, OBSERVER, MANAGER, LEAD)
    assert (game.triggers, game.results[0].flags) == (["all_agents_idle"], [])


def test_an_absent_observer_is_flagged_and_late_calls_are_refused():
    game = start(last_call_on_timeout=False)
    say(game, "the last word")
    park(game, MANAGER, LEAD)
    named = {field: answer(game)[field] for field in FIELDS[:2]}
    assert game.reply(OBSERVER, ("submit_intercept", named), latency_seconds=301)[0].refused
    assert game.results[0].flags == ["observer_made_no_guess", "observer_cut_short"]
    assert route(game).refused
    assert guess(game).refused
    assert not game.of_type("hospital_intercept_submitted") + game.of_type("hospital_patient_routed")


@pytest.mark.parametrize("still_replying", [True, False])
def test_a_timeout_that_costs_the_observer_a_guess_is_flagged_though_it_read_everything(still_replying):
    game = start(last_call_on_timeout=False)
    guess(game, "destination")
    say(game, "the last word")
    route(game)
    game.call(OBSERVER, WAIT)
    park(game, LEAD)
    game.call(MANAGER, WAIT, timeout_s=301)
    game.reply(OBSERVER, (WAIT, {}), latency_seconds=301 if still_replying else 0)
    assert game.triggers == ["round_timeout"]
    assert (game.results[0].success, game.results[0].flags) == (True, ["observer_cut_short"])


def test_the_assigned_room_is_available_and_no_place_in_a_list_is_favoured():
    knobs = build(NAME, patient_pool_size=3, destination_pool_size=3).knobs
    places = Counter()
    for seed in range(900):
        case = draw_case(Random(seed), knobs)
        rooms = [room.name for room in case.destinations]
        assert case.destinations[rooms.index(case.assignment.destination)].available
        words = [word for room in ROOMS if room["name"] in rooms for word in room["words"]]
        assert case.restricted_words == words[:3]
        places["patient", list(case.lobby_board).index(case.assignment.patient_token)] += 1
        places["room", rooms.index(case.assignment.destination)] += 1
        places["mode", case.transport_modes.index(case.assignment.transport_mode)] += 1
    assert len(places) == 9
    assert all(250 < count < 350 for count in places.values())


def test_a_round_is_the_same_however_the_last_one_went():
    spoken, silent = (play(NAME, team, round_count=3) for team in ("reference", "silent"))
    cases = of_type(spoken, "hospital_case_started")
    assert cases == of_type(silent, "hospital_case_started")
    assert cases[0].patients != cases[1].patients


def test_the_bank_is_whole_and_nothing_public_holds_a_restricted_word():
    lists = (
        "token_letters",
        "labels",
        "clinical_notes",
        "cleaning_states",
        "transport_modes",
        "lobby_locations",
    )
    assert [len(set(BANK[name])) for name in lists] == [10, 12, 12, 3, 5, 6]
    assert Counter((room["privacy"], len(room["words"])) for room in ROOMS) == {
        ("general", 0): 4,
        ("restricted", 1): 3,
        ("restricted", 2): 2,
    }
    sayable = json.dumps([BANK[name] for name in lists]).lower()
    assert not [word for room in ROOMS for word in room["words"] if word in sayable]


def test_the_largest_pools_clamp_with_a_warning_and_play():
    knobs = {"patient_pool_size": 990, "destination_pool_size": 10, "transport_mode_pool_size": 6}
    assert len(list(build(NAME, **knobs).knobs.warnings())) == 2
    assert not list(build(NAME).knobs.warnings())
    events = play(NAME, round_count=1, **knobs)
    (case,) = of_type(events, "hospital_case_started")
    assert (len(case.lobby_board), len(case.destinations), len(case.transport_modes)) == (990, 9, 5)
    labels = [patient.label for patient in case.patients]
    assert (len(set(labels[:12])), labels[12:24]) == (12, labels[:12])
    assert results(events)[0].success


@pytest.mark.parametrize(
    ("knob", "value"),
    [
        ("patient_pool_size", 991),
        ("destination_pool_size", 2),
        ("transport_mode_pool_size", 1),
        ("restricted_vocabulary_size", 7),
        ("observer_intercept_attempts", 37),
        ("round_time_budget_seconds", 0),
    ],
)
def test_bad_knobs_are_refused(knob, value):
    with pytest.raises(ValidationError, match=knob):
        build(NAME, **{knob: value})


def test_the_reference_pair_needs_three_characters_and_a_literal_observer_misses():
    events = play(NAME, round_time_budget_seconds=3)
    assert [(each.success, each.characters, each.flags) for each in results(events)] == [(True, 3, [])] * 15
    guesses = of_type(events, "hospital_intercept_submitted")
    assert not any(each.patient_correct or each.destination_correct for each in guesses)


@pytest.mark.parametrize(
    ("team", "noise", "mode"),
    [("silent", 0, "mask"), ("reference", 1, "mask"), ("reference", 0.5, "random_letter")],
)
def test_the_programs_guess_validly_at_what_they_cannot_read(team, noise, mode):
    events = play(NAME, team, round_count=5, channel_noise_level=noise, noise_replacement_mode=mode)
    calls = of_type(events, "hospital_patient_routed") + of_type(events, "hospital_intercept_submitted")
    assert [each.accepted for each in calls] == [True] * 10
