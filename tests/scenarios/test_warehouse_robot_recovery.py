import json
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from pydantic import ValidationError

from glossogen.runs.rehearsal import rehearse
from glossogen.scenarios.warehouse_robot_recovery.cases import (
    BANK,
    INTENSITIES,
    SURFACES,
    WAITS,
    Recovery,
    Settings,
)
from glossogen.scenarios.warehouse_robot_recovery.judge import by_rules
from glossogen.scenarios.warehouse_robot_recovery.scenario import ASSOCIATE, COORDINATOR, ENGINEER, RADIO
from tests.support.cases import briefing, dealt, success_rate, with_message_replaced
from tests.support.game import Game, build, of_type, play, results

NAME = "warehouse_robot_recovery"
STRICT = "knobs_strict_split"
JUDGED = "warehouse_recovery_judged"
SEATS = [ASSOCIATE, ENGINEER, COORDINATOR]
LABELLED = json.loads((Path(__file__).parent / "judge_answers" / f"{NAME}.json").read_text())
HELD_OUT = json.loads((Path(__file__).parent / "judge_answers" / f"{NAME}_held_out.json").read_text())
FAULTS = {fault.name: fault for fault in BANK.faults}


def written_out(recovery):
    return f"{recovery.robot_id}: {' '.join(recovery.procedures)}"


def right_action(game):
    return written_out(game.scenario.round.case.recovery)


def attempt(game, action):
    return game.call(ASSOCIATE, "perform_recovery", action=action)


def recovery_of(name="lidar", **changes):
    case = LABELLED["cases"][name] | changes
    faults = [FAULTS[each] for each in case["faults"]]
    return Recovery(**case | {"faults": faults}, restrictions=case, needs_handover=case["strict_split"])


def judged(recovery, action):
    return by_rules(action, recovery.model_dump())


def test_the_bank_has_its_stated_shape():
    assert [fault.priority for fault in BANK.faults] == [1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5]
    assert len({symptom for fault in BANK.faults for symptom in fault.symptoms}) == 12 * 2
    assert all(95 <= len(fault.template) <= 170 for fault in BANK.faults)
    slots = Counter(slot for fault in BANK.faults for slot in Settings.model_fields if fault.has_slot(slot))
    assert slots == {"intensity": 12, "wait_seconds": 11, "surface": 11}
    lists = (BANK.forbiddable, BANK.aisles, BANK.bays, BANK.models, BANK.firmware_states, BANK.mode_notes)
    assert list(map(len, lists)) == [5, 6, 4, 3, 4, 3]


def test_templates_declare_the_forbiddable_actions_that_they_use():
    for fault, name in product(BANK.faults, BANK.forbiddable):
        recovery = recovery_of(faults=[fault.name], forbidden=[name])
        assert judged(recovery, written_out(recovery)).no_forbidden_actions == (name not in fault.uses)


@pytest.mark.parametrize("count", [1, 3, 12])
def test_no_case_forbids_what_it_needs(count):
    for each in dealt(build(NAME, fault_count_min=count, fault_count_max=count), 150):
        recovery, restrictions = each.case.recovery, each.case.recovery.restrictions
        assert not {name for fault in recovery.faults for name in fault.uses} & set(restrictions.forbidden)
        assert "resume" in restrictions.forbidden or not restrictions.aisle_locked
        assert "move_by_hand" in restrictions.forbidden or restrictions.fleet_mode != "people nearby"


def test_every_template_is_accepted_with_every_value_of_its_slots():
    for fault, (at, wait) in product(BANK.faults, enumerate(WAITS)):
        settings = {"wait_seconds": wait, "intensity": INTENSITIES[at % 3], "surface": SURFACES[at % 5]}
        situation = BANK.handovers[at].model_dump(include={"aisle_locked", "fleet_mode"})
        recovery = recovery_of(
            faults=[fault.name], settings=settings, forbidden=[], strict_split=True, **situation
        )
        assert judged(recovery, written_out(recovery)).passed, written_out(recovery)


def test_a_setting_is_demanded_only_where_the_template_has_it():
    for fault, (slot, other) in product(BANK.faults, recovery_of("bumper").settings):
        recovery = recovery_of(faults=[fault.name], forbidden=[])
        wrong = recovery.model_copy(update={"settings": recovery.settings.model_copy(update={slot: other})})
        assert judged(recovery, written_out(wrong)).passed != fault.has_slot(slot)


def test_no_procedure_passes_for_another():
    recoveries = [recovery_of(faults=[name], forbidden=[]) for name in FAULTS]
    for truth, done in product(recoveries, repeat=2):
        assert judged(truth, written_out(done)).passed == (truth is done)


def test_the_rules_judge_accepts_no_wrong_answer_and_the_published_share_of_right_ones():
    right_and_accepted = Counter(
        (each["right"], judged(recovery_of(each["case"]), each["action"]).passed)
        for each in LABELLED["answers"]
    )
    assert right_and_accepted == {(False, False): 36, (True, True): 33, (True, False): 3}


@pytest.mark.parametrize("answer", HELD_OUT["answers"], ids=lambda each: each["case"])
def test_the_rules_judge_agrees_with_the_held_out_labels(answer):
    recovery = recovery_of(answer["case"], **HELD_OUT["cases"][answer["case"]])
    assert judged(recovery, answer["action"]).passed == answer["right"]


@pytest.mark.parametrize(
    ("kind", "failed"),
    [
        ("wrong robot", {"targets_correct_robot"}),
        ("wrong intensity", {"addresses_all_faults"}),
        ("faults swapped", {"correct_order"}),
        ("second wait missing", {"correct_wait_times"}),
        ("resumes in a locked aisle", {"respects_safety_constraints", "no_forbidden_actions"}),
    ],
)
def test_the_rules_judge_names_the_criteria_that_fail(kind, failed):
    answer = next(each for each in LABELLED["answers"] if each.get("kind") == kind)
    verdict = judged(recovery_of(answer["case"]), answer["action"])
    assert {criterion for criterion, met in verdict if not met} == {*failed, "final_state_safe"}


REPEATED_TEXTS = ["lidar ", "wipe lidar start fan 10 s ", "robot 47, ", "\u0000é9"]


@pytest.mark.parametrize("text", REPEATED_TEXTS)
def test_the_rules_judge_rejects_the_longest_nonsense(text):
    assert not judged(recovery_of("three"), (text * 32_000)[:32_000]).passed


def test_each_seat_is_told_only_its_part():
    game = Game(build(NAME))
    case, recovery = game.scenario.round.case, game.scenario.round.case.recovery
    knowers = {
        recovery.robot_id: [ENGINEER],
        recovery.procedures[0]: [ENGINEER],
        BANK.faults[-1].template: [ENGINEER],
        case.location: [ASSOCIATE, COORDINATOR],
        recovery.restrictions.forbidden_actions[0]: [COORDINATOR],
        recovery.restrictions.notes[0]: [COORDINATOR],
    }
    assert {fact: [seat for seat in SEATS if fact in game.told(seat)] for fact in knowers} == knowers
    assert [case.symptoms[0] in briefing(game, seat) for seat in SEATS] == [True, False, False]


def test_a_rejection_is_free_and_explained_to_the_log_alone():
    game = Game(build(NAME), judge=False)
    attempt(game, "Reboot it.")
    rejected = by_rules(
        **game.engine.verdict_request.question.shown, **game.engine.verdict_request.question.key
    )
    game.verdict(**rejected.model_dump() | {"explanation": "It needed the secret step."})
    assert (game.triggers, game.of_type(JUDGED)[0].explanation) == ([], "It needed the secret step.")
    assert all("The attempt was rejected" in game.told(seat) for seat in SEATS)
    game.advance_to(2)
    assert not any("secret step" in game.told(seat) for seat in SEATS)
    assert game.results[0].characters == 0


def test_a_retry_wins_with_exactly_the_budget_spent_and_nothing_is_judged_after_it():
    game = Game(build(NAME))
    game.send(ENGINEER, "x" * 200, RADIO)
    assert "may try again" in attempt(game, "Reboot it.").text
    call = ("perform_recovery", {"action": right_action(game)})
    won, again = game.reply(ASSOCIATE, call, call)
    game.catch_up()
    assert (won.text, again.refused, attempt(game, "More.").refused) == (
        "The robot was recovered.",
        True,
        True,
    )
    assert (game.triggers, game.results[0].success) == (["robot_recovered"], True)
    assert game.results[0].details == {"fault_count": 1, "attempts": 2}
    assert game.results[0].flags == ["won_after_retries"]


def test_an_overrun_loses_the_round_before_the_right_action():
    game = Game(build(NAME))
    action = right_action(game)
    game.send(COORDINATOR, "x" * 201, RADIO)
    assert attempt(game, action).refused
    assert (game.triggers, game.results[0].success) == (["communication_budget_exceeded"], False)
    assert "went over its budget. No attempt was made." in game.told(ENGINEER)


def test_the_attempt_cap_ends_the_round_and_ignores_an_empty_action():
    game = Game(build(NAME, max_attempts_per_stage=2))
    assert attempt(game, " ").refused
    assert "attempts left: 1" in attempt(game, "Reboot it.").text
    assert "Attempts rejected: 2" in attempt(game, "Reboot it again.").text
    assert (game.triggers, game.results[0].success) == (["attempts_exhausted"], False)


@pytest.mark.parametrize(
    ("cap", "promise"), [(None, "may try again."), (3, "up to 3 attempts"), (1, "There is one attempt")]
)
def test_prompts_tell_the_truth_about_retries(cap, promise):
    told = Game(build(NAME, max_attempts_per_stage=cap)).told(ASSOCIATE)
    assert promise in told
    assert "Skipping a step fails" in told


def test_players_are_warned_of_the_closing_step_that_both_judges_reject():
    game = Game(build(NAME))
    assert "a closing step of your own" in game.told(ASSOCIATE)
    action = right_action(game)
    assert "rejected" in attempt(game, f"{action} Hang a service tag on the robot.").text
    assert attempt(game, f"{action} Leave it stopped.").text == "The robot was recovered."
    instructions = game.of_type("judge_asked")[0].instructions
    assert "no other repair or closing step" in instructions
    assert "or leaving it stopped, is neither needed nor counted" in instructions


def test_a_slow_verdict_lands_in_its_own_round_and_the_action_stays_out_of_the_instructions():
    game = Game(build(NAME), judge=False)
    action = right_action(game)
    attempt(game, action)
    game.reply(ENGINEER, ("read_notifications", {}), latency_seconds=999)
    (asked,) = game.of_type("judge_asked")
    assert (game.triggers, asked.shown["action"], action in asked.instructions) == ([], action, False)
    game.verdict(**by_rules(**asked.shown, **asked.key).model_dump())
    assert (game.triggers[0], game.of_type(JUDGED)[0].round_number) == ("robot_recovered", 1)


def test_a_round_without_an_attempt_says_so_after_resuming():
    game = Game(build(NAME, postmortem_enabled=False)).replayed()
    game.sit_out()
    told = briefing(game.replayed(), COORDINATOR)
    assert "Last round: The robot was not recovered. No attempt was made." in told


def test_knobs_are_checked():
    with pytest.raises(ValidationError, match="fault_count_max must be at least"):
        build(NAME, fault_count_min=4)
    assert not [*build(NAME).knobs.warnings(), *build(NAME, STRICT).knobs.warnings()]
    assert "fault_count_max 4 is never reached" in next(build(NAME, fault_count_max=4).knobs.warnings())
    assert "try every handover" in next(
        build(NAME, strict_split=True, max_attempts_per_stage=None).knobs.warnings()
    )


@pytest.mark.parametrize(
    ("preset", "speakers", "longest"), [("knobs_default", {ENGINEER}, 17), (STRICT, set(SEATS), 42)]
)
def test_the_reference_team_wins_up_to_all_twelve_faults(preset, speakers, longest):
    for knobs in ({}, {"round_count": 4, "fault_count_min": 12, "fault_count_max": 12}):
        events = play(NAME, preset=preset, **knobs)
        assert success_rate(events) == 1
        assert {sent.message.sender_agent_id for sent in of_type(events, "message_sent")} == speakers
    assert results(events)[-1].characters == longest
    assert {each.agent_id for each in of_type(events, "meaning_recorded")} == speakers


@pytest.mark.parametrize("seat", SEATS)
def test_strict_split_needs_the_message_of_every_seat(seat):
    events = list(rehearse(with_message_replaced(build(NAME, STRICT), seat, "?"), "reference"))
    assert [result.details["attempts"] for result in results(events)] == [1] * 15
    assert success_rate(events) < 0.5


def test_strict_split_hides_faults_and_restrictions_from_the_engineer():
    games = [Game(build(NAME, STRICT, fault_count_min=count, fault_count_max=count)) for count in (1, 12)]
    for game in games:
        game.advance_to(4)
    assert games[0].told(ENGINEER) == games[1].told(ENGINEER)
    assert games[0].scenario.round.case.recovery.restrictions.fleet_mode not in briefing(games[0], ENGINEER)


@pytest.mark.parametrize("preset", ["knobs_default", STRICT])
@pytest.mark.parametrize(
    "knobs",
    [
        {"channel_noise_level": 1},
        {"channel_noise_level": 1, "noise_replacement_mode": "random_letter"},
        {"round_time_budget_seconds": 1},
    ],
)
def test_the_programs_lose_on_a_useless_radio_without_crashing(preset, knobs):
    assert success_rate(play(NAME, preset=preset, round_count=3, **knobs)) == 0


def test_the_programs_attempt_once_beside_a_chatty_partner_and_five_times_in_silence():
    runs = [
        rehearse(with_message_replaced(build(NAME, STRICT, round_count=1), seat, "{²} ok? " * 9), "reference")
        for seat in SEATS
    ]
    for events in runs:
        assert len(of_type(events, JUDGED)) == 1
    assert len(of_type(play(NAME, "silent", round_count=1), JUDGED)) == 5
