"""Choosing the next size to try, until each tier has a size at which these agents land in its band."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy

from glossogen.gym.families.family import MAX_SIZE
from glossogen.gym.skill import Skill
from glossogen.gym.tiers import TIERS, Tier, band_of
from glossogen.support.statistics import CONFIDENCE, Interval

MOST_TRIALS_A_TIER = 59
SIZES: list[int] = sorted({round(size) for size in numpy.geomspace(1, MAX_SIZE, 200)})

_FIRST_SIZE = 8
_FEWEST_TRIALS_NEAR = 12
_AGENTS_A_STEP = 4
_SURE_ENOUGH = 0.98
_SAMPLES = 2_000


@dataclass(frozen=True)
class Landing:
    """The best size for a tier. `rate` is the agents' mean pass rate there, as estimated from all sizes."""

    tier: Tier
    size: int
    rate: float
    interval: Interval
    chance_in_band: float
    trials: int

    @property
    def is_found(self) -> bool:
        return self.chance_in_band >= 0.5


@dataclass(frozen=True)
class Probe:
    tier: Tier
    size: int
    agents: list[str]


class Staircase:
    """Each trial is at the size that now seems to give its tier's rate, and informs every tier."""

    def __init__(self, agents: Sequence[str]) -> None:
        self._skills = {agent: Skill() for agent in agents}
        self._by_agent, self._by_size, self._by_tier = Counter[str](), Counter[int](), Counter[Tier]()

    def observe(self, agent: str, size: int, *, passed: bool) -> None:
        self._skills[agent].observe(size, passed=passed)
        self._by_agent[agent] += 1
        self._by_size[size] += 1

    def probes(self, most_a_tier: int = MOST_TRIALS_A_TIER) -> Iterator[Probe]:
        """Observe each one's trials before asking for the next. The cheap, easy tiers come first."""
        for share in (0.25, 1.0):  # A rough pass over all of them finds the curve's shape.
            for tier in TIERS:
                while (left := int(share * most_a_tier) - self._by_tier[tier]) > 0 and not self._is_settled(
                    tier
                ):
                    agents = sorted(self._skills, key=self._by_agent.__getitem__)[: min(left, _AGENTS_A_STEP)]
                    self._by_tier[tier] += len(agents)
                    yield Probe(tier, self._size_for(tier), agents)

    def landings(self) -> list[Landing]:
        return [self._landing(tier) for tier in TIERS] if self._by_size else []

    def _size_for(self, tier: Tier) -> int:
        """At most twice the largest so far, so that a guess never buys a huge task."""
        largest = 2 * max(self._by_size, default=_FIRST_SIZE // 2)
        sizes, wanted = SIZES[: bisect_left(SIZES, largest) + 1], fmean(band_of(tier))
        first_too_hard = bisect_left(sizes, True, key=lambda size: self._rate_at(size) < wanted)
        beside = sizes[max(first_too_hard - 1, 0) : first_too_hard + 1]
        return min(beside, key=lambda size: abs(self._rate_at(size) - wanted))

    def _rate_at(self, size: int) -> float:
        return fmean(skill.rate_at(size) for skill in self._skills.values())

    def _landing(self, tier: Tier) -> Landing:
        size, rng, (low, high) = self._size_for(tier), numpy.random.default_rng(0), band_of(tier)
        rates = numpy.mean(
            [each.plausible_rates_at(size, rng, _SAMPLES) for each in self._skills.values()], 0
        )
        ends = numpy.quantile(rates, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        chance = float(numpy.mean((low <= rates) & (rates <= high)))
        interval = Interval(float(ends[0]), float(ends[1]))
        return Landing(tier, size, self._rate_at(size), interval, chance, self._by_tier[tier])

    def _is_settled(self, tier: Tier) -> bool:
        """True once enough trials are near the best size, and it is almost surely in or out of the band."""
        landing = self._landing(tier)
        near = sum(count for size, count in self._by_size.items() if 2 / 3 <= size / landing.size <= 3 / 2)
        return (
            near >= _FEWEST_TRIALS_NEAR
            and max(landing.chance_in_band, 1 - landing.chance_in_band) >= _SURE_ENOUGH
        )
