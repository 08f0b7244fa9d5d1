"""The four kinds of day, and the knobs under which each of them can always be drawn and won."""

import json
from collections.abc import Iterator
from math import floor
from pathlib import Path
from random import Random
from typing import Annotated, get_args

from pydantic import Field

from glossogen.authoring import BaseKnobs, RoundNumbers
from glossogen.scenarios.spillway_release.events import Archetype, Case

ARCHETYPES: tuple[Archetype, ...] = get_args(Archetype)
FORECASTS = json.loads(Path(__file__).with_name("forecasts.json").read_bytes())
HOURS: dict[Archetype, range] = {
    "hold": range(6, 11),
    "time_it": range(6, 10),
    "keep_closed": range(9, 14),
    "evacuate": range(9, 14),
}
VISITORS = {"hold": (30, 200), "time_it": (50, 200), "keep_closed": (80, 300), "evacuate": (150, 400)}
EARLIEST_OPENING = 6
HOURS_UNTIL_OPENING = range(2, 5)
LARGEST_EXCESS = 48


def lowest_flood_level(min_level: int) -> int:
    """The lowest starting level of a day that needs a release."""
    return max(min_level + 25, 55)


class Knobs(BaseKnobs):
    round_time_budget_seconds: int = Field(
        ge=1, le=10**9, description="The team fails on reaching this many characters in a round."
    )
    easy_round_numbers: RoundNumbers = Field(description="Rounds that are `hold`, and need no release.")
    gate_count: int = Field(ge=1, le=1000, description="How many gates the dam has.")
    release_per_gate_per_hour: int = Field(
        ge=1, le=1000, description="The points of level that one gate sheds in an hour."
    )
    max_level: int = Field(le=10_000, description="Above this level the dam collapses.")
    min_level: int = Field(ge=0, description="Below this level there is a shortage.")
    day_end_hours: float = Field(gt=0, le=24, description="The hour at which the day ends.")
    archetype_weights: list[Annotated[int, Field(ge=0, le=10**9)]] = Field(
        min_length=4, max_length=4, description="How likely hold, time_it, keep_closed and evacuate are."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if not any(self.archetype_weights):
            yield "archetype_weights must not all be zero"
        has_easy_round = any(number <= self.round_count for number in self.easy_round_numbers)
        for archetype, weight in zip(ARCHETYPES, self.archetype_weights, strict=True):
            if weight or (archetype == "hold" and has_easy_round):
                yield from self._range_problems(archetype)

    def _range_problems(self, archetype: Archetype) -> Iterator[str]:
        if not (levels := self.start_levels(archetype)):
            needed = self.max_level + levels.start - levels.stop + 1
            yield f"max_level must be at least {needed} for {archetype} rounds, given min_level"
        # The latest start, with the soonest opening, leaves the least time for a release.
        now = HOURS[archetype][-1]
        opens = self.later_opening(now, HOURS_UNTIL_OPENING[0])
        if self.day_end_hours <= now:
            yield f"day_end_hours must be above {now}, the latest hour at which {archetype} rounds begin"
        elif archetype != "hold" and not self.excesses(archetype, now, opens):
            yield (
                f"gate_count, release_per_gate_per_hour or day_end_hours is too low for {archetype} rounds: "
                f"the gates cannot shed enough in one that begins at hour {now}"
            )

    def start_levels(self, archetype: Archetype) -> range:
        lowest = max(self.min_level + 10, 40) if archetype == "hold" else lowest_flood_level(self.min_level)
        headroom = 20 if archetype in ("hold", "time_it") else 18
        return range(lowest, self.max_level - headroom + 1)

    def later_opening(self, now: int, hours: int) -> float:
        return min(now + hours, self.day_end_hours - 1)

    def excesses(self, archetype: Archetype, now: int, opens: float) -> range:
        """How far the inflow may overfill the reservoir: never by more than the gates can shed in time."""
        rate = self.gate_count * self.release_per_gate_per_hour
        if archetype == "time_it":
            return range(8, min(floor(rate * (opens - now)), LARGEST_EXCESS) + 1)
        return range(10, min(floor(rate * (self.day_end_hours - now)) - 5, 45) + 1)


def draw_case(rng: Random, knobs: Knobs, archetype: Archetype) -> Case:
    now = rng.choice(HOURS[archetype])
    start = rng.choice(knobs.start_levels(archetype))
    headroom = knobs.max_level - start
    earlier, wait = max(now - rng.randint(1, 3), EARLIEST_OPENING), rng.choice(HOURS_UNTIL_OPENING)
    opens: float | None
    if archetype == "hold":
        opens = rng.choice([None, earlier, now + wait])
        inflow = rng.randint(0, min(headroom - 5, 25))
    else:
        opens = knobs.later_opening(now, wait) if archetype == "time_it" else earlier
        inflow = headroom + rng.choice(knobs.excesses(archetype, now, opens))
    closable = rng.random() < 0.5 if archetype in ("hold", "time_it") else archetype == "keep_closed"
    visitors = 0 if opens is None else rng.randint(*VISITORS[archetype])
    band = next(band for band in reversed(FORECASTS) if inflow >= band["from_inflow"])
    return Case(
        archetype=archetype,
        now=now,
        start_level=start,
        inflow=inflow,
        forecast=rng.choice(band["phrasings"]),
        park_opens_at=opens,
        park_closable=closable,
        visitors=visitors,
    )
