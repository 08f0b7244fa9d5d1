from collections import Counter
from itertools import permutations

import pytest
from pydantic import ValidationError

from glossogen.scenarios.orbital_anomaly.cases import FAULTS, SUBSYSTEMS
from glossogen.scenarios.orbital_anomaly.judge import rules
from tests.support.cases import briefing, dealt
from tests.support.game import WAIT, Game, build, of_type, play, results

NAME = "orbital_anomaly"
ASTRONAUT, OFFICER, ENGINEER = "astronaut", "telemetry_officer", "systems_engineer"
TWO_FAULTS = {"easy_round_numbers": [], "fault_count_values": [2], "fault_count_weights": [1]}
SLOTS = {"unit": 2, "config": "A", "hold_seconds": 10, "setting": "nominal"}


def test_the_bank():
    assert [len(subsystem.faults) for subsystem in SUBSYSTEMS] == [3, 2, 2, 2, 2, 1]
    assert Counter(fault.priority for fault in FAULTS) == {1: 4, 2: 5, 3: 3}
    assert len({fault.signature for fault in FAULTS}) == 12
    variants = [variant for fault in FAULTS for variant in fault.variants]
    assert len(set(variants)) == 36
    for variant in variants:
        assert 60 <= len(variant) <= 110
        assert all(f"{{{slot}}}" in variant for slot in SLOTS)


@pytest.mark.parametrize("subsystem", SUBSYSTEMS, ids=lambda each: each.name)
def test_remedies_use_the_inventory_and_can_be_told_apart(subsystem):
    remedies = [variant.format(**SLOTS) for fault in subsystem.faults for variant in fault.variants]
    for remedy in remedies:
        assert f"{subsystem.numbered} 2" in remedy
        assert f"{subsystem.lettered} A" in remedy
        assert sum(f"the {control} " in remedy for control in subsystem.controls) == 1
        assert rules(remedy, remedy).match
    for right, other in permutations(remedies, 2):
        assert not rules(right, other).match
        assert not rules(right, f"{right} {other}").match


def test_the_cipher_changes_the_remedy_and_nothing_else():
    ciphered, plain = (list(dealt(build(NAME, cipher_enabled=each), 20)) for each in (True, False))
    assert {case.variant_index for case in ciphered} == {0, 1, 2}
    assert {case.variant_index for case in plain} == {0}
    for case, twin in zip(ciphered, plain, strict=True):
        for stage, same in zip(case.stages, twin.stages, strict=True):
            changed = {name for name, value in stage if value != getattr(same, name)}
            assert changed == ({"judge_expected_actions"} if case.variant_index else set())


def test_each_seat_is_told_only_its_piece():
    game = Game(build(NAME, **TWO_FAULTS))
    case = game.scenario.round
    first = case.stages[0]
    template = next(each for each in FAULTS if each.name == first.fault_name).variants[case.variant_index]
    pieces = {ASTRONAUT: first.panel_observation, OFFICER: first.telemetry_readout, ENGINEER: template}
    for seat in pieces:
        assert [owner for owner, piece in pieces.items() if piece in game.told(seat)] == [seat]
    assert first.fault_name not in game.told(ASTRONAUT)
    assert briefing(game, ENGINEER).count("{hold_seconds}") == 12


def test_the_next_readout_wakes_the_officer_alone_and_comes_before_the_progress_notice():
    game = Game(build(NAME, **TWO_FAULTS))
    first, second = game.scenario.round.stages
    game.call(OFFICER, WAIT, wait_for="message")
    game.call(ASTRONAUT, "actuate_panel", action=first.judge_expected_actions)
    assert OFFICER in game.engine.turn_requests
    readout, *progress = game.of_type("world_event_delivered")
    assert (readout.agent_id, readout.text) == (OFFICER, f"New readout: {second.telemetry_readout}")
    assert [each.text for each in progress] == ["Fault 1 has cleared, and fault 2 has appeared."] * 3


def test_exactly_the_budget_is_safe():
    game = Game(build(NAME))
    game.send(ENGINEER, "x" * 600)
    game.call(ASTRONAUT, "actuate_panel", action=game.scenario.round.stages[0].judge_expected_actions)
    assert game.results[0].success


def test_the_fault_count_is_capped_at_the_bank_and_faults_come_by_priority():
    events = play(NAME, round_count=1, **TWO_FAULTS | {"fault_count_values": [50]})
    (result,) = results(events)
    assert (result.success, result.details["stage_count"], result.characters) == (True, 12, 37)
    priority = {fault.name: fault.priority for fault in FAULTS}
    (case,) = of_type(events, "orbital_anomaly_case_started")
    assert [priority[stage.fault_name] for stage in case.stages] == sorted(priority.values())


@pytest.mark.parametrize(
    "knobs",
    [{"fault_count_values": []}, {"fault_count_weights": [1]}, {"fault_count_weights": [0, 1, 1, 1, 1]}],
)
def test_counts_and_weights_must_pair_up(knobs):
    with pytest.raises(ValidationError):
        build(NAME, **knobs)
