"""The ceiling under noise, and the floor."""

from random import Random
from statistics import fmean

import pytest

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.engine.channels import PRINTABLE_ASCII, corrupt
from glossogen.players.redundancy import recover
from glossogen.runs.baselines import Baselines
from glossogen.runs.rehearsal import rehearse
from tests.support.game import build, of_type, play, results

TEXTCRAFT = "textcraft_shared_workspace"
TALKING = sorted(set(scenario_entry_points()) - {"signal_game", "prisoners_dilemma"})
NOISES = {
    "mask": {"noise_replacement_mode": "mask"},
    "letters": {"noise_replacement_mode": "random_letter"},
    "ascii": {"noise_replacement_mode": "random_letter", "message_alphabet": "printable_ascii"},
}


def played(name, team, seeds, preset="knobs_default", **knobs):
    return [each for seed in seeds for each in results(play(name, team, preset, seed=seed, **knobs))]


def share_won(*arguments, **knobs):
    return fmean(each.success for each in played(*arguments, **knobs))


@pytest.mark.slow
@pytest.mark.parametrize("name", TALKING)
def test_the_robust_team_wins_nine_rounds_in_ten_under_noise(name, request):
    seeds = range(1, request.config.getoption("seeds") + 1)
    split = {"recipe_holders": 2} if name == TEXTCRAFT else {}
    for noise in NOISES.values():
        assert share_won(name, "robust", seeds, channel_noise_level=0.1, **noise, **split) >= 0.9


def test_the_robust_team_fills_the_budget_and_wins_where_the_reference_team_loses():
    knobs = {"channel_noise_level": 0.1, "noise_replacement_mode": "random_letter"}
    robust = played("container_yard_stacking", "robust", [1], **knobs)

    assert all(each.success for each in robust)
    assert max(each.characters for each in robust) == 120  # Five copies of 24; six would reach the 140.
    assert share_won("container_yard_stacking", "reference", [1], **knobs) < 0.5


@pytest.mark.parametrize("knobs", [{}, {"channel_noise_level": 0.1, "round_time_budget_seconds": 30}])
def test_with_no_noise_or_no_room_the_robust_team_is_the_reference_team(knobs):
    robust, reference = (
        [
            each.pristine_text
            for each in of_type(play("container_yard_stacking", team, **knobs), "message_sent")
        ]
        for team in ("robust", "reference")
    )
    assert robust == reference


@pytest.mark.parametrize("noise", NOISES)
def test_nine_copies_recover_any_message(noise):
    knobs, rng = build("veyru", channel_noise_level=0.1, **NOISES[noise]).knobs, Random(noise)
    for _ in range(100):
        text = "".join(rng.choices(PRINTABLE_ASCII, k=rng.randint(1, 12)))
        assert recover(corrupt(text * 9, knobs, rng), 9, knobs) == text
    assert recover("from a model", 9, knobs) == "from a model"


@pytest.mark.parametrize(
    ("noise", "teams"), [(0, ["reference", "silent"]), (0.1, ["reference", "robust", "silent"])]
)
def test_the_robust_team_stands_beside_noisy_runs_alone(noise, teams, cli):
    knobs = ["round_count=2", f"channel_noise_level={noise}"]
    run = cli("run", "container_yard_stacking", "--config", "knobs_default", *knobs, "--json")

    assert list(run.json["teams"][0]["baselines"]) == teams


@pytest.mark.parametrize(
    ("name", "seeds", "least"),
    [("spillway_release", 10, 0.7), ("satellite_contact_window", 5, 0.1)],
)
def test_the_silent_team_wins_what_can_be_won_without_talk(name, seeds, least):
    assert share_won(name, "silent", range(1, seeds + 1)) >= least


@pytest.mark.parametrize("preset", ["knobs_default", "knobs_strict"])
@pytest.mark.parametrize("knobs", [{}, {"craft_duration_s": 5}, {"pool_agent_count": 5}])
def test_silent_crafters_take_turns_and_craft_nothing_twice(preset, knobs):
    rounds = played(TEXTCRAFT, "silent", range(1, 5), preset, recipe_holders=2, **knobs)

    assert {(each.success, each.details["actions"]) for each in rounds} == {(True, 8)}


def test_runs_with_the_same_knobs_share_their_baselines_and_others_do_not(monkeypatch):
    rehearsed = []

    def counting(scenario, team, **options):
        rehearsed.append((scenario.knobs.seed, team))
        return rehearse(scenario, team, **options)

    monkeypatch.setattr("glossogen.runs.baselines.rehearse", counting)
    name, seeds = "container_yard_stacking", (101, 101, 102)
    ahead, behind, _ = [Baselines(build(name, seed=seed, round_count=3), None) for seed in seeds]
    own = results(play(name, "reference", seed=101, round_count=3))

    first, second = ([note for result in own for note in each.beside(result)] for each in (ahead, behind))

    assert rehearsed == [(seed, team) for seed in (101, 102) for team in ("reference", "silent")]
    assert first == second
    assert [note.characters for note in first if note.program == "reference"] == [
        result.characters for result in own
    ]
