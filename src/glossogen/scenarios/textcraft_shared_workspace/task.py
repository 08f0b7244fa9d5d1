"""A round's task: its recipes, the proof that it can be done, and who is shown which recipe."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from glossogen.authoring import KnobGroup

Item = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,64}$")]
Quantity = Annotated[int, Field(ge=1, le=10_000)]


class Recipe(KnobGroup):
    output: Item
    count: Quantity
    inputs: dict[Item, Quantity] = Field(min_length=1)

    @property
    def command(self) -> str:
        inputs = ", ".join(f"{count} {item}" for item, count in sorted(self.inputs.items()))
        return f"craft {self.count} {self.output} using {inputs}"


class Card(KnobGroup):
    """One column of the grid."""

    target: Item
    recipes: list[Recipe]


class Task(KnobGroup):
    """`witness` is one solution, as (column, command) pairs."""

    schema_version: Literal[1] = 1
    family: Literal["layered"] = "layered"
    seed: int = Field(ge=-(2**63), lt=2**63)
    initial_depot: dict[Item, Quantity]
    cards: dict[str, Card]
    witness: list[tuple[str, str]]

    @property
    def id(self) -> str:
        return sha256(json.dumps(self.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()[:16]

    @property
    def targets(self) -> list[str]:
        return sorted(card.target for card in self.cards.values())

    @property
    def recipes(self) -> list[Recipe]:
        """Sorted, so that their order tells nothing of columns or layers."""
        recipes = (recipe for card in self.cards.values() for recipe in card.recipes)
        return sorted(recipes, key=lambda recipe: recipe.command)

    def problems(self, width: int) -> Iterator[str]:
        """Yield one line for each way in which the task fails certification."""
        if len(self.cards) != width or len(set(self.targets)) != width:
            yield f"it needs {width} cards with distinct targets, as crafter_count says"
        makers = Counter(recipe.output for recipe in self.recipes)
        yield from (f"{item} has {count} recipes" for item, count in makers.items() if count > 1)
        yield from (f"{item} is in stock but is not raw" for item in makers if item in self.initial_depot)
        yield from (f"no recipe makes the target {item}" for item in self.targets if item not in makers)
        yield from self._witness_problems()

    def _witness_problems(self) -> Iterator[str]:
        known = {(name, each.command): each for name, card in self.cards.items() for each in card.recipes}
        stock = Counter(self.initial_depot)
        for number, step in enumerate(self.witness, 1):
            if (recipe := known.get(step)) is None:
                yield f"witness step {number} is not a recipe of the column that it names"
                return
            if any(stock[item] < count for item, count in recipe.inputs.items()):
                yield f"witness step {number} lacks its inputs"
                return
            stock.subtract(recipe.inputs)
            stock[recipe.output] += recipe.count
        yield from (f"the witness does not leave {item}" for item in self.targets if not stock[item])

    def hands(self, seat_ids: Sequence[str], holders: int) -> dict[str, list[Recipe]]:
        """Deal each recipe to the `holders` emptiest hands."""
        # Keyed by the task and not by seed or round, so that a manifest's task is dealt alike in every run.
        rng = Random(f"{self.id}/{holders}/{len(seat_ids)}")
        recipes = self.recipes
        held: dict[str, list[int]] = {seat_id: [] for seat_id in seat_ids}
        for index in rng.sample(range(len(recipes)), len(recipes)):
            for hand in sorted(held.values(), key=lambda hand: (len(hand), rng.random()))[:holders]:
                hand.append(index)
        return {seat_id: [recipes[index] for index in sorted(hand)] for seat_id, hand in held.items()}
