"""Drawing a task: a grid of recipes whose columns may borrow from each other."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import ceil
from random import Random

from glossogen.scenarios.textcraft_shared_workspace.knobs import Knobs
from glossogen.scenarios.textcraft_shared_workspace.task import Card, Recipe, Task


def generate(knobs: Knobs, rng: Random) -> Task:
    width, depth = knobs.crafter_count, knobs.steps_per_agent
    raw_count = knobs.dag_raw_material_count or rng.randint(1, 3)
    ids = (f"r{number:06}" for number in rng.sample(range(10**6), raw_count + width * depth))
    raw = [next(ids) for _ in range(raw_count)]
    layers = [[next(ids) for _ in range(width)] for _ in range(depth)]

    inputs = dict(zip(layers[0], _raw_inputs(knobs, raw, rng), strict=True))
    for below, layer in pairwise(layers):
        for own, item in zip(below, layer, strict=True):
            inputs[item] = _crafted_inputs(knobs, own, below, rng)
    needed: Counter[str] = Counter(layers[-1])
    for each in inputs.values():
        needed.update(each)

    recipes = {item: Recipe(output=item, count=needed[item], inputs=each) for item, each in inputs.items()}
    names = [f"column_{index + 1}" for index in range(width)]
    return Task(
        seed=knobs.seed,
        initial_depot={
            item: needed[item] + ceil(_as_written(knobs.resource_slack_fraction) * needed[item])
            for item in sorted(raw)
        },
        cards={
            name: Card(target=column[-1], recipes=[recipes[item] for item in column])
            for name, column in zip(names, zip(*layers, strict=True), strict=True)
        },
        witness=[
            (name, recipes[item].command) for layer in layers for name, item in zip(names, layer, strict=True)
        ],
    )


def action_allowance(knobs: Knobs, task: Task) -> int:
    width = len(task.cards)
    return width * ceil(_as_written(knobs.actions_per_witness_step) * len(task.witness) / width)


def _raw_inputs(knobs: Knobs, raw: list[str], rng: Random) -> list[dict[str, int]]:
    columns: list[list[str]] = [[] for _ in range(knobs.crafter_count)]
    shuffled = rng.sample(columns, len(columns))
    for index, item in enumerate(raw):
        shuffled[index % len(shuffled)].append(item)
    for kinds in columns:
        missing = rng.randint(1, min(knobs.dag_max_raw_inputs, len(raw))) - len(kinds)
        kinds += rng.sample([item for item in raw if item not in kinds], max(missing, 0))
    return [{item: rng.randint(1, knobs.quantity_scale) for item in sorted(kinds)} for kinds in columns]


def _crafted_inputs(knobs: Knobs, own: str, below: list[str], rng: Random) -> dict[str, int]:
    others = rng.sample([item for item in below if item != own], len(below) - 1)
    borrowed = [item for item in others if rng.random() < knobs.dag_cross_edge_density]
    return dict.fromkeys(sorted([own, *borrowed[: knobs.dag_max_fan_in - 1]]), 1)


def _as_written(number: float) -> Fraction:
    """The exact value of the decimal. In floats, 0.28 * 25 is just above 7, and would round up to 8."""
    return Fraction(str(number))
