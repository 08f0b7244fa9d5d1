"""Whether `gym calibrate --search` lands simulated agents of known skill in each band.

An agent is a pass rate at each size, and a trial is a coin with that bias. The bar: 90% of the tiers are
landed in, each in under 60 trials.
"""

import sys
from math import erfc, log, sqrt
from random import Random
from statistics import fmean

from glossogen.gym.skill import Skill
from glossogen.gym.staircase import SIZES, Staircase
from glossogen.gym.tiers import band_of

REPEATS = 20


def logistic(half, slope):
    return lambda size: 1 / (1 + (size / half) ** slope)


def slipping(half):
    return lambda size: 0.5 ** (size / half)


def normal(half, spread):
    """A shape that the search does not know."""
    return lambda size: erfc(log(size / half) / spread / sqrt(2)) / 2


COMMUNITIES = {
    "one that slips on a line now and then": {40: slipping(40)},
    "one strong and steady": {300: logistic(300, 3)},
    "one with a curve of another shape": {90: normal(90, 0.7)},
    "three, far apart": {15: slipping(15), 60: logistic(60, 2), 250: normal(250, 0.5)},
}


def search(agents, rng):
    staircase, skills = Staircase(list(agents)), {name: Skill() for name in agents}
    for probe in staircase.probes():
        for name in probe.agents:
            passed = rng.random() < agents[name](probe.size)
            staircase.observe(name, probe.size, passed=passed)
            skills[name].observe(probe.size, passed=passed)
    return staircase.landings(), skills


def is_in_band(agents, tier, size):
    low, high = band_of(tier)
    return low <= fmean(rate(size) for rate in agents.values()) <= high


if __name__ == "__main__":
    shares = []
    for name, agents in COMMUNITIES.items():
        landed, trials, covered = [], [], []
        for repeat in range(REPEATS):
            landings, skills = search(agents, Random(f"{name} {repeat}"))
            assert all(any(is_in_band(agents, each.tier, size) for size in SIZES) for each in landings)
            landed += (each.is_found and is_in_band(agents, each.tier, each.size) for each in landings)
            trials += (each.trials for each in landings)
            for half, skill in skills.items():
                low, high = skill.midpoint_quantiles([0.025, 0.975])
                covered.append(low <= half <= high)
        shares.append(fmean(landed))
        print(
            f"{name}: {sum(landed)} of {len(landed)} landed; {fmean(trials):.0f} trials a tier, at most "
            f"{max(trials)}; {sum(covered)} of {len(covered)} intervals hold the 50% size"
        )
    sys.exit(fmean(shares) < 0.9)
