from collections import Counter
from itertools import permutations

import pytest
from pydantic import ValidationError

from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.scenarios.veyru.cases import BANK, MOTIFS, cure_table, fill
from glossogen.scenarios.veyru.judge import rules
from tests.support.cases import briefing, dealt, success_rate
from tests.support.game import Game, build, of_type, play, results

NAME = "veyru"
OBSERVER, ENGINEER = "field_observer", "stabilization_engineer"
SWAP = {"two_teams": True, "swap_round": 1}
INTERN = {"intern_enabled": True, "intern_join_round": 2, "intern_takeover_round": 3}
READING = {"offset": 3, "hold_duration": 8, "starting_face": "left", "intensity_level": "firm"}
STAGE = {
    "motif_name": "Paper Rain",
    "observable_symptoms": "Flakes of light fall inside.",
    "treatment_motif_name": "Paper Rain",
    "judge_expected_actions": "Hum at the left face for 8 seconds.",
}
ADDENDUM = [
    {
        "motif_name": "Decoy",
        "symptom_phrases": ["It sulks."],
        "judge_procedure_template": "Wait, {intensity_level}.",
    },
    {
        "motif_name": "Paper Rain",
        "symptom_phrases": ["Flakes of light fall"],
        "judge_procedure_template": "Hum at the {starting_face} face for {hold_duration} seconds.",
    },
]


def injecting(**changes):
    payload = {
        "case_number": 99,
        "failure_name": "Odd",
        "time_budget_seconds": 70,
        "stellar_reading": READING,
        "stages": [STAGE],
    }
    return {"scheduled_events": [{"type": "inject_case", "at_round": 2, "payload": payload | changes}]}


def save(game, seat=OBSERVER):
    for stage in game.scenario.round.stages:
        game.call(seat, "stabilize_veyru", action=stage.judge_expected_actions)


def test_the_bank():
    assert Counter(motif.priority for motif in MOTIFS) == {1: 3, 2: 2, 3: 3, 4: 2, 5: 4}
    assert (len(BANK.kit), len(set(BANK.locations))) == (6, 15)
    uses = Counter(symptom for motif in MOTIFS for symptom in motif.symptoms)
    assert max(uses.values()) > 1
    for motif in MOTIFS:
        assert len(motif.symptoms) in (3, 4)
        assert uses[motif.symptoms[0]] == 1
        assert 110 <= len(motif.procedure) <= 190
        assert all(f"<{slot}>" in fill(motif.procedure, "<1>", "<2>", "<3>") for slot in "123")


def test_the_rules_judge_tells_every_procedure_from_every_other_even_when_both_are_given():
    for right, other in permutations([fill(motif.procedure, 10, "top", "firm") for motif in MOTIFS], 2):
        assert not rules(right, other).match
        assert not rules(right, f"{right} {other}").match


def test_cures_rotate_with_the_star():
    names = [motif.name for motif in MOTIFS]
    cases = list(dealt(build(NAME), 60))
    assert {len(case.stages) for case in cases} == {1, 2, 3, 4, 5}
    for case in cases:
        places = [names.index(stage.motif_name) for stage in case.stages]
        priorities = [MOTIFS[place].priority for place in places]
        assert priorities == sorted(priorities)
        assert len(set(cure_table(case).values())) == 14
        offset, *slots = case.stellar_reading.model_dump().values()
        for place, stage in zip(places, case.stages, strict=True):
            assert stage.judge_expected_actions == fill(MOTIFS[(place + offset) % 14].procedure, *slots)
            assert stage.treatment_motif_name != stage.motif_name


def test_each_seat_is_told_only_its_half():
    game = Game(build(NAME, seed=1))
    first, second, *_ = game.scenario.round.stages
    assert first.observable_symptoms in game.told(OBSERVER)
    for secret in (first.motif_name, first.judge_expected_actions, second.observable_symptoms):
        assert secret not in game.told(OBSERVER)
    assert first.judge_expected_actions in briefing(game, ENGINEER)
    assert game.scenario.round.location not in game.told(ENGINEER)
    before = game.told(ENGINEER)
    game.call(OBSERVER, "stabilize_veyru", action=first.judge_expected_actions)
    assert (
        game.told(ENGINEER).removeprefix(before).strip()
        == "The treatment took, but new symptoms have appeared."
    )


def test_exactly_the_budget_is_safe():
    game = Game(build(NAME))
    game.send(ENGINEER, "x" * 150)
    save(game)
    assert game.results[0].success
    assert "sent 150 characters" in briefing(game, OBSERVER)


def test_two_teams_have_their_own_budgets_and_outcomes_and_resume_with_them_after_a_swap():
    game = Game(build(NAME, **SWAP))
    game.send("observer_b", "x" * 151, "link_b")
    assert not game.triggers
    save(game, "observer_a")
    assert game.triggers == ["veyru_mixed_outcome"]
    assert [(each.team_id, each.reason) for each in game.results] == [
        ("team_a", "saved"),
        ("team_b", "over_budget"),
    ]
    game = game.replayed()
    game.advance_to(2)
    assert "you saved it" in briefing(game, "stabilization_engineer_a")
    assert "over the budget" in briefing(game, "stabilization_engineer_b")
    assert "Last round" not in briefing(game, "observer_a")


@pytest.mark.parametrize("announced", [True, False])
def test_a_swap_trades_the_observers_and_wipes_every_history(announced):
    game = Game(build(NAME, **SWAP, announce_swap=announced))
    game.send("observer_b", "old code", "link_b")
    game.sit_out()
    game.send("observer_b", "old plan", "postmortem_b")
    game.advance_to(2)
    for channel in ("link_b", "postmortem_b"):
        assert (
            game.call("stabilization_engineer_b", "read_channel", channel_id=channel).data["messages"] == []
        )
    assert "`link_b`" in briefing(game, "observer_a")
    assert "link_a" not in game.of_type("agent_registered")[1].system_prompt
    assert game.send("observer_a", "hello", "link_a").refused
    assert ("Field Observer A" in briefing(game, "stabilization_engineer_b")) is announced
    assert ("traded" in game.told("observer_a")) is announced
    save(game, "observer_a")
    assert {each.team_id for each in game.of_type("veyru_stabilization_judged")} == {"team_b"}
    game.sit_out()
    assert "`postmortem_b`" in briefing(game, "observer_a")


def test_the_intern_listens_and_then_takes_over():
    game = Game(build(NAME, **INTERN))
    game.send(ENGINEER, "before")
    game.advance_to(2)
    game.send(ENGINEER, "after")
    heard = game.call("intern", "read_channel", channel_id="link").data["messages"]
    assert [each["text"] for each in heard] == ["after"]
    assert game.send("intern", "hello").refused
    assert game.call("intern", "stabilize_veyru", action="Anything.").refused
    game.call(OBSERVER, "stabilize_veyru", action="A wild guess.")
    assert "A wild guess.\nIts result: That had no effect." in game.told("intern")
    assert "A wild guess." not in game.told(ENGINEER)
    assert "intern" not in {each.agent_id for each in game.of_type("injection_delivered")}
    game.advance_to(3)
    assert "Last round" not in briefing(game, "intern")
    before = game.told(OBSERVER)
    save(game, "intern")
    assert game.results[-1].success
    assert game.told(OBSERVER) == before


@pytest.mark.parametrize(("knobs", "held"), [(SWAP, [1]), (INTERN, [1, 2])])
def test_a_newcomer_can_end_postmortems_for_good(knobs, held):
    events = play(NAME, round_count=4, postmortem_after_swap=False, **knobs)
    assert [each.round_number for each in of_type(events, "postmortem_started")] == held
    assert success_rate(events) == 1


@pytest.mark.parametrize("addendum", [ADDENDUM, None])
def test_an_injected_case_is_the_one_played_and_logged(addendum):
    events = play(NAME, round_count=3, **injecting(engineer_addendum=addendum))
    case = of_type(events, "veyru_case_started")[1]
    assert (case.case_number, [stage.model_dump() for stage in case.stages]) == (99, [STAGE])
    assert [each.round_number for each in of_type(events, "veyru_case_overridden")] == [2]
    assert [(each.success, each.budget) for each in results(events)] == [(True, 150), (True, 70), (True, 150)]
    told = [each.text for each in of_type(events, "injection_delivered") if "SAGWE392" in each.text]
    assert "- Paper Rain: Hum at the left face for 8 seconds." in told[1]
    assert ("Flakes of light" in told[1]) is ("- Decoy: Wait, firm." in told[1]) is bool(addendum)
    assert "Paper Rain" not in told[2]


def test_an_addendum_that_contradicts_what_is_judged_draws_a_warning():
    assert not list(build(NAME, **injecting(engineer_addendum=ADDENDUM)).knobs.warnings())
    rotated = STAGE | {"treatment_motif_name": "Decoy", "judge_expected_actions": "Wait, firm."}
    (warning,) = build(NAME, **injecting(engineer_addendum=ADDENDUM, stages=[rotated] * 2)).knobs.warnings()
    assert "round 2, the table cures Paper Rain with 'Hum at the left face" in warning
    assert "the judge expects 'Wait, firm.'" in warning


def test_the_reference_team_knows_an_undescribed_motif_when_it_comes_again():
    knobs = injecting(stages=[STAGE, STAGE], time_budget_seconds=200)
    assert success_rate(play(NAME, round_count=2, **knobs)) == 1


def test_resuming_restores_an_injected_round():
    game = Game(build(NAME, **injecting()))
    game.advance_to(2)
    game = game.replayed()
    assert not game.call(OBSERVER, "stabilize_veyru", action="Sing at the left face for 8 seconds.").data[
        "accepted"
    ]
    assert game.call(OBSERVER, "stabilize_veyru", action="hum at the LEFT face, for 8 seconds").data[
        "accepted"
    ]


def test_the_table_holds_what_is_judged_for_an_injected_stage_of_a_known_motif():
    (payload,) = build(
        NAME, **injecting(stages=[STAGE | {"motif_name": "Frost Lace"}])
    ).knobs.payloads.values()
    assert cure_table(build(NAME).inject(payload))["Frost Lace"] == STAGE["judge_expected_actions"]


@pytest.mark.parametrize(
    ("knobs", "named"),
    [
        ({"postmortem_enabled": False}, "postmortem_after_swap"),
        ({"swap_round": 3}, "swap_round"),
        (SWAP | INTERN, "intern_enabled"),
        ({"round_time_budget_seconds": 0}, "round_time_budget_seconds"),
        (injecting(colour="red"), "colour"),
        (injecting(stages=[]), "stages"),
        (injecting(stages=[STAGE | {"hint": "x"}]), "stages.0.hint"),
        (injecting(stages=[STAGE, STAGE | {"judge_expected_actions": "Wait."}]), "two procedures"),
        (injecting(stellar_reading=READING | {"starting_face": "inner"}), "starting_face"),
        (injecting(engineer_addendum=ADDENDUM * 2), "already a motif"),
        (injecting(engineer_addendum=[ADDENDUM[0] | {"judge_procedure_template": "{hold}"}]), "unknown slot"),
    ],
)
def test_bad_knobs_are_refused_by_name(knobs, named):
    with pytest.raises(ValidationError) as refusal:
        build(NAME, **knobs)
    assert any(named in f"{fault['loc']} {fault['msg']}" for fault in refusal.value.errors())


def test_every_preset_loads():
    budgets = Counter(
        build(NAME, each).knobs.round_time_budget_seconds for each in presets_of(load_scenario(NAME))
    )
    assert budgets == {150: 7, 250: 2, 450: 2, 800: 2, 2000: 2}


def test_the_reference_code_costs_five_characters_a_stage_and_its_meanings_are_logged():
    events = play(NAME, round_count=4)
    stage_counts = [each.details["stage_count"] for each in results(events)]
    assert [each.characters for each in results(events)] == [5 * count for count in stage_counts]
    meanings = Counter((each.agent_id, len(each.attributes)) for each in of_type(events, "meaning_recorded"))
    assert meanings == {(OBSERVER, 1): sum(stage_counts), (ENGINEER, 4): sum(stage_counts)}
