from collections.abc import Iterator
from fractions import Fraction
from math import isqrt
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import Weights, weight_problems
from glossogen.authoring.contest import ContestKnobs
from glossogen.scenarios.spot_the_intersection.boards import Layout

Count = Annotated[int, Field(ge=0, le=1000)]
Share = Annotated[float, Field(gt=0, le=1000)]

_SHARE_STEPS = 1000


class Knobs(ContestKnobs):
    team_size: int = Field(ge=2, le=12, description="Viewers in a team, each with its own board.")
    grid_size: int = Field(ge=3, le=26, description="The grid's width and height, in cells.")
    near_misses: bool = Field(
        description="For each viewer, plant an object on every board but its own, so that all are needed."
    )
    decoy_count_values: list[Count] = Field(description="How many objects may be on some boards but not all.")
    decoy_count_weights: Weights = Field(description="The weight of each decoy count.")
    filler_count_values: list[Count] = Field(
        description="How many objects of its own each board may get, at the least."
    )
    filler_count_weights: Weights = Field(description="The weight of each filler count.")
    two_teams: bool = Field(description="Two teams compete on the same boards.")
    simulated_opponent_ratio: Share | tuple[Share, Share] | None = Field(
        description="Replace Team B with an opponent that is always correct and spends this share of "
        "Team A's characters: a number, or [low, high] to draw one each round."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from weight_problems("decoy_count", self.decoy_count_values, self.decoy_count_weights)
        yield from weight_problems("filler_count", self.filler_count_values, self.filler_count_weights)
        if self.team_size == 2 and any(self.decoy_count_values):
            yield "decoy_count_values must all be 0 when team_size is 2: a decoy is on 2 boards but not all"
        most = max(self.decoy_count_values, default=0), max(self.filler_count_values, default=0)
        largest = self.layout(*most).board_size
        if self.grid_size**2 < 2 * largest:
            needed = isqrt(2 * largest - 1) + 1
            yield f"grid_size must be at least {needed}, so that {largest} objects fill at most half a board"
        ratio = self.simulated_opponent_ratio
        if ratio is not None and not self.two_teams:
            yield "simulated_opponent_ratio needs two_teams"
        if isinstance(ratio, tuple) and ratio[0] > ratio[1]:
            yield "simulated_opponent_ratio must be [low, high], with low at most high"

    def layout(self, decoy_count: int, filler_count: int) -> Layout:
        return Layout(self.team_size, self.grid_size, self.near_misses, decoy_count, filler_count)

    def opponent_share(self, rng: Random) -> Fraction | None:
        """Exact in the decimals as written: in floats, 0.29 of 100 characters would round down to 28."""
        ratio = self.simulated_opponent_ratio
        if ratio is None:
            return None
        low, high = (Fraction(str(end)) for end in (ratio if isinstance(ratio, tuple) else (ratio, ratio)))
        return low + (high - low) * rng.randint(0, _SHARE_STEPS) / _SHARE_STEPS
