"""Which instructions a model judge gets, and the flag for words that a rules judge does not know."""

import pytest

from glossogen.authoring import JudgeKnobs
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.flags import flagged_results
from glossogen.models import event as events
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.scenarios.drive_module_repair import judge as drive
from glossogen.scenarios.spot_the_difference import judge as spot
from glossogen.scenarios.veyru import judge as veyru
from glossogen.scenarios.warehouse_robot_recovery import judge as warehouse

JUDGED = [
    name for name in scenario_entry_points() if issubclass(load_scenario(name).knobs_class(), JudgeKnobs)
]
CURE = (
    "Wrap the stone in the cloth, then press it against the top face with firm force for 10 seconds, "
    "then lift it away quickly."
)
YANKED = CURE.replace("lift", "yank")


@pytest.mark.parametrize("scenario", JUDGED)
def test_presets_revise_the_instructions_and_the_default_does_not(cli, scenario):
    def instructions(*knobs):
        played = cli("run", scenario, "--config", "knobs_default", "round_count=1", *knobs)
        return played.events("judge_asked")[0].instructions

    default, prompts = (
        JudgeKnobs.model_fields["judge_prompt_version"].default,
        load_scenario(scenario).prompts_folder(),
    )
    assert instructions() == (prompts / "judge_v2.jinja").read_text().strip()
    assert instructions(f"judge_prompt_version={default}") == (prompts / "judge.jinja").read_text().strip()


def flags(*actions, player="openai", judge="rules", key=None):
    """Of a round of one stage, which the rules judge decides."""
    log = [
        events.SimulationStarted(
            run_id="veyru/1",
            scenario_name="veyru",
            scenario_config={},
            players={"field_observer": ModelRef(provider=player, model="any")},
        )
    ]
    for action in actions:
        shown, verdict = {"expected": CURE, "action": action}, veyru.rules(CURE, action)
        log += [
            events.JudgeAsked(
                agent_id="field_observer", judge="judge.jinja", instructions="", shown=shown, key=key or {}
            ),
            events.JudgeVerdictReceived(provider=judge, model=judge, verdict=verdict.model_dump()),
        ]
    log.append(events.RoundResultRecorded(success=verdict.match))
    ((result, found),) = flagged_results(Recording(log))
    return result.success, found


@pytest.mark.parametrize("player", ["openai", "external"])
def test_a_round_lost_on_an_unknown_synonym_is_flagged(player):
    assert flags(YANKED, CURE.replace("top", "left"), player=player) == (False, ["unknown_words"])


def test_a_submission_that_todays_judge_cannot_take_is_still_read():
    assert flags(YANKED, key={"from_an_older_version": 1}) == (False, [])


def test_a_win_whose_last_step_an_unknown_word_takes_away_is_flagged():
    assert flags(CURE.replace("lift", "postpone lifting")) == (True, ["unknown_words"])


def test_rounds_that_known_words_decided_are_not_flagged():
    assert flags(CURE.replace("top", "left")) == (False, [])
    assert flags(
        YANKED, "I wrap the stone in the cloth, push it on the top firmly for 10s, and pull it away fast."
    ) == (True, [])


def test_programs_and_model_judges_get_no_such_flag():
    assert flags(YANKED, player="builtin") == flags(YANKED, judge="openai") == (False, [])


def test_the_word_that_the_drives_tool_asks_for_is_known():
    steps = "stator_plate: remove the 4 bolts"
    action = f"On module-2, replace the {steps} gingerly."
    assert drive.JUDGE.unknown_words(expected=f"module-2 {steps}", action=action) == ["gingerly"]


def test_judges_of_other_shapes_name_their_unknown_words():
    procedures = ["1. Wipe the lidar window."]
    assert warehouse.JUDGE.unknown_words(
        action="Robot 47: squeegee the lidar window.", procedures=procedures
    ) == ["squeegee"]
    assert spot.JUDGE.unknown_words(items=[{"text": "The crimson star moved."}]) == ["crimson"]
