from collections import Counter

import pytest
from pydantic import ValidationError

from glossogen.scenarios.drive_module_repair.cases import BANK, COMPONENTS, SLOT_VALUES, full_procedure
from glossogen.scenarios.drive_module_repair.judge import rules
from tests.support.cases import briefing, dealt
from tests.support.game import Game, build, play, results

NAME = "drive_module_repair"
TECHNICIAN, DIAGNOSTICS, SPEC = "field_technician", "diagnostics_engineer", "spec_engineer"


def sized(modules, faults):
    return {
        "module_count_values": [modules],
        "module_count_weights": [1],
        "replacements_count_values": [faults],
        "replacements_count_weights": [1],
    }


def service(game, index):
    return game.call(
        TECHNICIAN, "service_component", action=game.scenario.round.stages[index].judge_expected_actions
    )


def procedure(component, pick, **changes):
    parameters = {
        slot: pick(SLOT_VALUES[slot], key=lambda value: len(str(value))) for slot in component.slots
    }
    return full_procedure("module-1", component.name, component.steps(parameters | changes))


def test_the_catalogue():
    assert [len(set(each)) for each in (BANK.symptoms, BANK.tools, BANK.calibrations, BANK.patterns)] == [
        14,
        10,
        10,
        4,
    ]
    assert sorted(component.depth for component in COMPONENTS) == list(range(1, 15))
    classes = Counter((component.service_class, *component.slots[4:]) for component in COMPONENTS)
    assert sorted((count, slots) for (_, *slots), count in classes.items()) == [
        (2, ["fastener_count", "pattern"]),
        (2, ["fastener_count", "pattern"]),
        (2, ["hold"]),
        (3, ["hold", "fastener_count"]),
        (5, ["hold"]),
    ]
    assert {len(steps) for steps in BANK.service_classes.values()} == {4}
    assert all(230 <= len(procedure(each, pick)) <= 255 for each in COMPONENTS for pick in (min, max))


@pytest.mark.parametrize("component", COMPONENTS, ids=lambda each: each.name)
def test_the_rules_judge_needs_every_value_and_every_step(component):
    expected = procedure(component, min)
    assert rules(expected, expected).match
    for slot in component.slots:
        assert not rules(expected, procedure(component, min, **{slot: SLOT_VALUES[slot][-1]})).match
    for step in expected.split(": ")[1].split("; "):
        assert not rules(expected, expected.replace(step, "")).match


def test_every_module_has_fresh_papers_and_its_faults_come_by_depth():
    cases = list(dealt(build(NAME), 12))
    modules = [module for case in cases for module in case.modules]
    assert len({tuple(module.fault_table.values()) for module in modules}) == len(modules)
    assert all(sorted(module.fault_table.values()) == list(module.service_sheet) for module in modules)
    for case in cases:
        order = [(stage.module, stage.depth) for stage in case.stages]
        assert order == sorted(set(order))


def test_a_module_s_papers_arrive_privately_just_before_its_first_symptom():
    game = Game(build(NAME, **sized(2, 2)))
    third = game.scenario.round.stages[2]
    service(game, 0)
    assert not game.of_type("world_event_delivered")
    assert not any("module-2" in game.told(seat) for seat in (TECHNICIAN, DIAGNOSTICS, SPEC))
    assert service(game, 1).data["next"] == {"module": "module-2", "symptom": third.symptom}
    table, sheet = game.of_type("world_event_delivered")
    assert (table.agent_id, sheet.agent_id) == (DIAGNOSTICS, SPEC)
    assert f"{third.symptom}: {third.component}" in table.text
    assert third.judge_expected_actions.removeprefix("module-2 ") in sheet.text
    assert game.events.index(sheet) < game.events.index(game.of_type("tool_result_received")[-1])
    assert third.symptom not in game.told(SPEC)
    assert third.component not in game.told(TECHNICIAN)


@pytest.mark.parametrize(("sent", "triggers"), [(899, []), (900, ["device_failed"])])
def test_reaching_the_budget_fails_and_the_prompts_say_so(sent, triggers):
    game = Game(build(NAME))
    assert "reaching the budget exactly already fails" in game.told(SPEC)
    assert "A rejected attempt uses no budget, but rejection number 5" in game.told(SPEC)
    game.send(SPEC, "x" * sent, "bay")
    assert game.triggers == triggers


def test_a_message_after_the_last_repair_cannot_lose_the_round():
    game = Game(build(NAME, **sized(1, 1)))
    act = ("service_component", {"action": game.scenario.round.stages[0].judge_expected_actions})
    game.reply(TECHNICIAN, act, ("send_message", {"channel_id": "bay", "text": "x" * 900}))
    assert [(each.success, each.characters) for each in game.results] == [(True, 0)]


@pytest.mark.parametrize("votes", [(False, True, True), (True, False, False)])
def test_three_votes_are_logged_and_two_decide(votes):
    game = Game(build(NAME), judge=False)
    service(game, 0)
    for vote in votes:
        game.verdict(explanation="Because.", match=vote)
    (judged,) = game.of_type("drive_module_replacement_judged")
    assert (tuple(vote.match for vote in judged.votes), judged.judge_match) == (votes, votes[-1])


def test_the_size_of_a_round_is_told_only_afterwards():
    game = Game(build(NAME, **sized(2, 3)))
    service(game, 0)
    assert "Modules:" not in game.told(SPEC)
    game.advance_to(2)
    assert "Modules: 2. Replacements done: 1 of 6." in briefing(game, SPEC)


def test_the_fault_count_is_capped_and_the_reference_code_costs_at_most_eight_a_stage():
    (result,) = results(play(NAME, round_count=1, **sized(2, 99)))
    assert (result.success, result.details["stage_count"], result.details["module_count"]) == (True, 28, 2)
    assert result.characters == 2 * (7 * 7 + 7 * 8)


@pytest.mark.parametrize(
    "knobs", [{"module_count_weights": [1]}, {"replacements_count_values": []}, sized(0, 1), sized(21, 1)]
)
def test_counts_and_weights_are_checked(knobs):
    with pytest.raises(ValidationError):
        build(NAME, **knobs)


def test_a_technician_that_acts_and_waits_in_one_reply_still_reads_the_verdict():
    game = Game(build("drive_module_repair"))
    for seat in ("diagnostics_engineer", "spec_engineer"):
        game.call(seat, "read_notifications")
    game.reply("field_technician", ("service_component", {"action": "Shake it."}), ("read_notifications", {}))
    assert (game.triggers, list(game.engine.turn_requests)) == ([], ["field_technician"])
