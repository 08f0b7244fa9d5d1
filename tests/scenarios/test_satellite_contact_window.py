import json
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from pydantic import ValidationError

from glossogen.runs.rehearsal import rehearse
from glossogen.scenarios.satellite_contact_window.cases import BANK, PAIR_OF
from glossogen.scenarios.satellite_contact_window.judge import by_rules
from glossogen.scenarios.satellite_contact_window.scenario import DIRECTOR, ENGINEER, OPERATOR, Command
from tests.support.cases import briefing, dealt, success_rate, with_message_replaced
from tests.support.game import Game, build, of_type, play, results

NAME = "satellite_contact_window"
STRICT = "knobs_strict_split"
SUBMIT = "send_command_sequence"
JUDGED = "satellite_command_sequence_judged"
SEATS = [OPERATOR, ENGINEER, DIRECTOR]
LABELLED = json.loads((Path(__file__).parent / "judge_answers" / f"{NAME}.json").read_text())


def expected(game):
    return [step.model_dump() for step in game.scenario.round.case.expected]


def submit(game, commands):
    return game.call(OPERATOR, SUBMIT, commands=commands)


def verdict_on(case, commands):
    return by_rules(**case, submitted_sequence=[Command(**each).model_dump() for each in commands])


def test_the_bank_has_its_stated_shape():
    steps = [step for pattern in BANK.patterns for step in pattern.steps]
    priorities = [pattern.priority for pattern in BANK.patterns]
    assert priorities == [1] * 2 + [2] * 3 + [3] * 3 + [4] * 3 + [5] * 3
    assert Counter(len(pattern.steps) for pattern in BANK.patterns) == {2: 10, 3: 4}
    assert len({reading for pattern in BANK.patterns for reading in pattern.readings}) == 14 * 3
    assert {step.action for step in steps} == set(PAIR_OF) > set(BANK.decoys)
    assert (len(PAIR_OF), round(sum(map(len, PAIR_OF)) / 22)) == (22, 20)
    assert {step.wait_seconds for step in steps} == {3, 5, 8, 10, 12, 15, 20, 25}
    assert (len(BANK.decoys), len(set(BANK.never_correct) - set(PAIR_OF)), len(BANK.notes)) == (6, 7, 6)


@pytest.mark.parametrize("count", [1, 3, 8, 14])
@pytest.mark.parametrize("preset", ["knobs_default", STRICT])
def test_the_expected_sequence_fits_its_own_envelope(preset, count):
    for each in dealt(build(NAME, preset, pattern_count_min=count, pattern_count_max=count), 100):
        actions, envelope = [step.action for step in each.case.expected], each.case.envelope
        assert set(actions) <= set(envelope.authorized_actions)
        assert len(set(envelope.forbidden_actions) - set(envelope.authorized_actions)) in (2, 3)
        for rule in envelope.dependencies:
            assert actions.index(rule.action) > 0
            assert actions[actions.index(rule.action) - 1] == rule.requires_prior_action != rule.action


def test_waits_shift_together_and_envelopes_vary():
    cases = [each.case for each in dealt(build(NAME), 400)]
    for case in cases:
        base = [step for pattern in BANK.patterns if case.has(pattern) for step in pattern.steps]
        assert [(step.action, step.wait_seconds) for step in case.expected] == [
            (step.action, max(1, step.wait_seconds + case.wait_offset)) for step in base
        ]
        extras = set(case.envelope.authorized_actions) - {step.action for step in base}
        assert extras <= set(BANK.decoys)
        assert len(extras) in (2, 3)
    assert {case.wait_offset for case in cases} == set(range(-3, 4))
    assert sum(len(case.envelope.dependencies) for case in cases) / 400 == pytest.approx(0.6, abs=0.07)


def test_each_seat_is_told_only_its_part():
    game = Game(build(NAME))
    case = game.scenario.round.case
    assert all(reading in game.told(OPERATOR) for reading in case.readings)
    assert not any(
        word in game.told(OPERATOR) for word in [*PAIR_OF, *BANK.never_correct, case.patterns[0].name]
    )
    assert all(
        f"{step.action}, then wait {step.wait_seconds} s" in game.told(ENGINEER) for step in case.expected
    )
    assert sum(pattern.name in game.told(ENGINEER) for pattern in BANK.patterns) == 1
    assert [case.envelope.forbidden_actions[0] in game.told(seat) for seat in SEATS] == [False, False, True]
    assert not any(reading in game.told(DIRECTOR) for reading in case.readings)


@pytest.mark.parametrize("preset", ["knobs_default", STRICT])
def test_standing_prompts_name_nothing_from_the_bank_and_ask_for_every_step(preset):
    words = [*PAIR_OF, *BANK.never_correct, *(pattern.name for pattern in BANK.patterns)]
    for seat in Game(build(NAME, preset)).of_type("agent_registered"):
        assert not any(word in seat.model_dump_json() for word in words)
        assert "a fixed list of steps" in seat.system_prompt
        assert "every step of every active pattern" in seat.system_prompt


def test_the_right_sequence_wins_with_exactly_the_budget_spent():
    game = Game(build(NAME))
    game.send(ENGINEER, "x" * 200)
    assert "has recovered" in submit(game, expected(game)).text
    assert (game.triggers, game.results[0].success, game.results[0].flags) == (
        ["satellite_recovered"],
        True,
        [],
    )
    assert game.told(DIRECTOR).count("Budget warning") == 1


def test_an_overrun_closes_the_window_on_the_right_sequence():
    game = Game(build(NAME))
    overrun = ("send_message", {"channel_id": "link", "text": "x" * 201})
    _, late = game.reply(OPERATOR, overrun, (SUBMIT, {"commands": expected(game)}))
    assert late.refused
    assert game.of_type("tool_call_invoked")[-1].arguments == {"commands": expected(game)}
    assert (game.triggers, game.results[0].success) == (["contact_window_closed"], False)
    assert "the contact window closed" in game.told(DIRECTOR)


def test_parallel_calls_buy_no_second_try_and_everyone_hears_why():
    game = Game(build(NAME))
    right = expected(game)
    first, second = game.reply(OPERATOR, (SUBMIT, {"commands": right[:1]}), (SUBMIT, {"commands": right}))
    assert (first.text, second.refused) == ("The sequence was rejected. A step is missing.", True)
    game.catch_up()
    assert submit(game, right).refused
    assert (game.triggers, len(game.of_type(JUDGED))) == (["command_sequence_rejected"], 1)
    game.advance_to(2)
    assert all(f"Last round: {first.text}" in briefing(game, seat) for seat in SEATS)


@pytest.mark.parametrize(
    "commands", [[], [{"action": "a"}], [{"action": "a", "wait_seconds": 1, "why": ""}], "a 1"]
)
def test_a_malformed_call_does_not_use_up_the_submission(commands):
    game = Game(build(NAME))
    assert submit(game, commands).refused
    submit(game, expected(game))
    assert game.results[0].success


def test_the_round_waits_for_a_model_judge_who_never_sees_the_note():
    game = Game(build(NAME), judge=False)
    submit(game, expected(game)[:1])
    game.send(ENGINEER, "x" * 500)
    (asked,) = game.of_type("judge_asked")
    assert game.scenario.round.case.envelope.notes not in asked.model_dump_json()
    assert not game.triggers
    lenient = by_rules(**asked.shown | {"submitted_sequence": expected(game)})
    game.verdict(**lenient.model_dump())
    assert not game.of_type(JUDGED)[0].budget_exceeded
    assert (game.results[0].success, game.results[0].flags) == (True, ["judge_contradicts_exact_match"])


def test_a_round_without_a_submission_says_so_after_resuming():
    game = Game(build(NAME))
    game.sit_out()
    game = game.replayed()
    game.advance_to(2)
    assert (game.triggers, game.results[0].details["submitted"]) == (["all_agents_idle"], False)
    assert "Last round: The pass ended with no sequence submitted." in briefing(game, OPERATOR)


def test_the_rules_judge_agrees_with_every_labelled_answer():
    assert Counter(answer["right"] for answer in LABELLED["answers"]) == {True: 20, False: 20}
    for answer in LABELLED["answers"]:
        assert verdict_on(LABELLED["cases"][answer["case"]], answer["commands"]).passed == answer["right"], (
            answer
        )


@pytest.mark.parametrize(
    ("kind", "failed"),
    [
        ("one second out", {"correct_wait_times"}),
        ("swapped order", {"correct_order"}),
        ("repeat dropped", {"no_missing_steps"}),
        ("an authorised decoy added", {"targets_expected_actions"}),
        ("a forbidden action added", {"targets_expected_actions", "no_forbidden_actions"}),
        ("dependency reversed", {"correct_order", "respects_dependencies"}),
    ],
)
def test_the_rules_judge_names_the_criteria_that_fail(kind, failed):
    (answer,) = (each for each in LABELLED["answers"] if each["kind"] == kind)
    verdict = verdict_on(LABELLED["cases"][answer["case"]], answer["commands"])
    assert {criterion for criterion, met in verdict if met is False} == failed
    assert len(verdict.violations) == len(failed)


def test_the_rules_judge_passes_the_expected_list_alone():
    a1, a2, b1 = ({"action": action, "wait_seconds": wait} for action, wait in [("a", 1), ("a", 2), ("b", 1)])
    case = {"expected_sequence": [a1, b1, a2], "envelope": {"forbidden_actions": [], "dependencies": []}}
    every_list = [list(each) for length in range(5) for each in product([a1, a2, b1], repeat=length)]
    assert [each for each in every_list if verdict_on(case, each).passed] == [[a1, b1, a2]]


def test_knobs_are_checked():
    with pytest.raises(ValidationError, match="pattern_count_max must be at least"):
        build(NAME, pattern_count_min=4)
    assert not list(build(NAME, round_time_budget_seconds=18).knobs.warnings())
    assert "below the 18 characters" in next(build(NAME, round_time_budget_seconds=17).knobs.warnings())
    assert "below the 30 characters" in next(
        build(NAME, STRICT, round_time_budget_seconds=29).knobs.warnings()
    )
    assert "pattern_count_max 4 is never reached" in next(build(NAME, pattern_count_max=4).knobs.warnings())


@pytest.mark.parametrize(
    ("preset", "speakers", "longest"), [("knobs_default", {ENGINEER}, 64), (STRICT, set(SEATS), 109)]
)
def test_the_reference_team_wins_even_with_the_whole_bank_active(preset, speakers, longest):
    assert success_rate(play(NAME, preset=preset)) == 1
    events = play(NAME, preset=preset, round_count=4, pattern_count_min=14, pattern_count_max=14)
    assert (success_rate(events), results(events)[-1].characters) == (1, longest)
    assert {sent.message.sender_agent_id for sent in of_type(events, "message_sent")} == speakers
    assert {each.agent_id for each in of_type(events, "meaning_recorded")} == speakers


@pytest.mark.parametrize("seat", SEATS)
def test_strict_split_loses_rounds_when_one_seat_says_nothing_of_use(seat):
    events = list(rehearse(with_message_replaced(build(NAME, STRICT), seat, "?"), "reference"))
    assert len(of_type(events, JUDGED)) == 15
    assert success_rate(events) < 0.5


def test_strict_split_hides_the_active_patterns_from_engineer_and_director():
    few, many = (Game(build(NAME, STRICT, pattern_count_min=n, pattern_count_max=n)) for n in (1, 5))
    few.advance_to(4)
    many.advance_to(4)
    assert [few.told(seat) == many.told(seat) for seat in SEATS] == [False, True, True]


@pytest.mark.parametrize("preset", ["knobs_default", STRICT])
def test_the_programs_survive_a_bad_channel(preset):
    for knobs in (
        {"channel_noise_level": 1},
        {"channel_noise_level": 0.5, "noise_replacement_mode": "random_letter"},
        {"round_time_budget_seconds": 1},
    ):
        assert success_rate(play(NAME, preset=preset, round_count=4, **knobs)) < 1
    assert success_rate(play(NAME, "silent", preset, round_count=4)) == 0
    for seat in SEATS:
        scenario = with_message_replaced(build(NAME, preset, round_count=1), seat, "Ready? ✓ " * 9)
        assert of_type(rehearse(scenario, "reference"), JUDGED)
