import json
from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from pydantic import ValidationError

from glossogen.scenarios.textcraft_shared_workspace.generation import action_allowance, generate
from tests.support.game import build, of_type, play, results

NAME = "textcraft_shared_workspace"
PRESETS = ["knobs_default", "knobs_no_comms", "knobs_recipe_split", "knobs_single_agent"]


def task_for(rng_seed=1, **knobs):
    return generate(build(NAME, **knobs).knobs, Random(rng_seed))


def tasks_played(**options):
    return [each.task for each in of_type(play(NAME, **options), "workspace_task_started")]


@pytest.mark.parametrize("seed", range(5))
def test_a_grid_yields_what_it_consumes_and_stocks_the_slack(seed):
    task = task_for(
        seed,
        crafter_count=6,
        steps_per_agent=4,
        dag_max_fan_in=3,
        quantity_scale=20,
        dag_cross_edge_density=0.5,
    )
    assert not list(task.problems(6))
    assert len(task.witness) == len(task.recipes) == 24
    needed = sum((Counter(recipe.inputs) for recipe in task.recipes), Counter(task.targets))
    assert all(recipe.count == needed[recipe.output] for recipe in task.recipes)
    assert task.initial_depot == {item: -(-needed[item] * 6 // 5) for item in task.initial_depot}
    for card in task.cards.values():
        assert set(card.recipes[0].inputs) <= set(task.initial_depot)
        assert len(card.recipes[0].inputs) <= 2
        for below, recipe in pairwise(card.recipes):
            assert recipe.inputs[below.output] == 1
            assert len(recipe.inputs) <= 3


@pytest.mark.parametrize(("density", "fan_in"), [(0, 1), (1, 3)])
def test_density_decides_how_many_columns_a_recipe_needs(density, fan_in):
    task = task_for(dag_cross_edge_density=density, dag_max_fan_in=3)
    assert {len(card.recipes[1].inputs) for card in task.cards.values()} == {fan_in}


@pytest.mark.parametrize(
    ("knobs", "allowance"),
    [
        ({}, 40),
        ({"actions_per_witness_step": 1.1}, 12),
        ({"actions_per_witness_step": 1.1, "steps_per_agent": 10, "crafter_count": 5}, 55),
    ],
)
def test_the_action_allowance_is_rounded_up_exactly(knobs, allowance):
    assert action_allowance(build(NAME, **knobs).knobs, task_for(**knobs)) == allowance


@pytest.mark.parametrize("holders", [1, 2, 3])
def test_each_recipe_goes_to_as_many_of_the_emptiest_hands(holders):
    hands = task_for().hands(["a", "b", "c"], holders).values()
    assert list(Counter(recipe.output for hand in hands for recipe in hand).values()) == [holders] * 8
    assert max(map(len, hands)) - min(map(len, hands)) <= 1


def test_every_preset_plays_the_same_tasks_and_each_round_its_own():
    first, *others = (tasks_played(preset=preset, round_count=2) for preset in PRESETS)
    assert others == [first] * 3
    assert first[0]["cards"] != first[1]["cards"]


def test_a_manifest_is_kept_as_tasks_and_dealt_alike_whatever_the_seed(tmp_path):
    tasks = tasks_played(round_count=2)
    path = tmp_path / "tasks.json"
    path.write_text(json.dumps(tasks))
    logged = build(NAME, task_manifest=str(path), round_count=2).knobs.model_dump(mode="json")
    path.unlink()
    assert logged["task_manifest"] == tasks
    from_manifest = play(NAME, **logged | {"seed": 7, "recipe_holders": 1})
    generated = play(NAME, round_count=2, recipe_holders=1)
    hands = [
        [each.hands for each in of_type(run, "workspace_recipes_dealt")] for run in (from_manifest, generated)
    ]
    assert hands[0] == hands[1]
    assert [each.success for each in results(from_manifest)] == [True, True]
    with pytest.raises(ValidationError, match="cannot be read"):
        build(NAME, task_manifest=str(path))


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda task, card: task["witness"].reverse(), "step 1 lacks its inputs"),
        (lambda task, card: task["witness"].pop(), "witness does not leave"),
        (lambda task, card: task["witness"].append(["column_1", "dance"]), "step 9 is not a recipe"),
        (lambda task, card: task["initial_depot"].update({card["target"]: 1}), "is not raw"),
        (lambda task, card: card["recipes"].append(card["recipes"][0]), "has 2 recipes"),
        (lambda task, card: card.update(target=task["cards"]["column_2"]["target"]), "distinct targets"),
        (lambda task, card: card.update(target=min(task["initial_depot"])), "no recipe makes the target"),
        (lambda task, card: task.update(schema_version=2), "schema_version"),
    ],
)
def test_a_manifest_is_certified(spoil, problem):
    task = task_for().model_dump(mode="json")
    spoil(task, task["cards"]["column_1"])
    with pytest.raises(ValidationError, match=problem):
        build(NAME, task_manifest=[task])


@pytest.mark.parametrize(
    "knobs",
    [
        {"recipe_holders": 4},
        {"comms_enabled": True, "pool_agent_count": 1},
        {"round_time_budget_seconds": 0},
        {"craft_duration_s": 1, "virtual_clock": False},
        {"postmortem_enabled": True},
        {"task_manifest": []},
        {"agent_model_settings": {"max_tokens": 5, "warmth": 1}},
    ],
)
def test_refused_knobs(knobs):
    with pytest.raises(ValidationError, match=next(iter(knobs))):
        build(NAME, **knobs)


def test_the_reply_limit_may_be_nested_and_the_seats_default_to_the_columns():
    scenario = build(NAME, agent_model_settings={"max_tokens": 500}, pool_agent_count=None)
    assert (scenario.knobs.agent_model_settings.max_tokens, len(scenario.seats())) == (500, 4)


@pytest.mark.parametrize("knobs", [{"craft_duration_s": 1800}, {"actions_per_witness_step": 0.5}])
def test_knobs_that_leave_no_way_to_win_are_warned_of(knobs):
    (warning,) = build(NAME, **knobs).knobs.warnings()
    assert warning.startswith(next(iter(knobs)))


@pytest.mark.parametrize(
    "options",
    [
        *({"preset": preset} for preset in PRESETS),
        {"recipe_holders": 2},
        {"recipe_holders": 5, "pool_agent_count": 12},
        {"recipe_holders": 2, "craft_duration_s": 300},
        {"virtual_clock": False},
    ],
)
def test_the_reference_team_wins_with_one_action_for_each_recipe(options):
    played = results(play(NAME, round_count=3, **options))
    assert [(each.success, each.details["actions"]) for each in played] == [(True, 8)] * 3


@pytest.mark.parametrize("team", ["reference", "silent"])
@pytest.mark.parametrize(
    "knobs",
    [
        {"channel_noise_level": 1, "noise_replacement_mode": "random_letter"},
        {"round_time_budget_seconds": 1},
        {"actions_per_witness_step": 0.1, "craft_duration_s": 5},
    ],
)
def test_the_programs_play_out_a_hopeless_round(team, knobs):
    assert len(results(play(NAME, team, recipe_holders=2, max_round_duration_seconds=30, **knobs))) == 1
