from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from glossogen.authoring import JudgeKnobs, RoundNumbers, Weights, weight_problems
from glossogen.authoring.contest import ContestKnobs
from glossogen.scenarios.spot_the_difference.events import Kind


class Knobs(ContestKnobs, JudgeKnobs):
    grid_size: int = Field(ge=3, le=100, description="The grid's width and height, in cells.")
    object_count_values: list[Annotated[int, Field(ge=1, le=60)]] = Field(
        description="How many objects scene A may have."
    )
    object_count_weights: Weights = Field(description="The weight of each object count.")
    difference_count_values: list[Annotated[int, Field(ge=1, le=10)]] = Field(
        description="How many differences a round may have."
    )
    difference_count_weights: Weights = Field(description="The weight of each difference count.")
    difference_kinds: list[Kind] = Field(min_length=1, description="The kinds of difference to draw from.")
    easy_round_numbers: RoundNumbers = Field(description="Rounds with a single difference.")
    two_teams: bool = Field(default=False, description="Two teams compete on the same scenes.")
    shared_link: bool = Field(default=False, description="Both teams talk on one link, and read each other.")
    all_must_submit: bool = Field(
        default=True, description="Both viewers must answer. Otherwise the first answer is the team's."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        objects, differences = self.object_count_values, self.difference_count_values
        yield from weight_problems("object_count", objects, self.object_count_weights)
        yield from weight_problems("difference_count", differences, self.difference_count_weights)
        if objects and differences:
            if min(objects) < max(differences):
                yield f"object_count_values must be at least the largest difference count, {max(differences)}"
            if self.grid_size**2 < (cells := max(objects) + max(differences) + 1):
                yield f"grid_size must give at least {cells} cells for these counts"
        if self.shared_link and not self.two_teams:
            yield "shared_link needs two_teams"
