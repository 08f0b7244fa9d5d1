"""How often `gym compare` raises the alarm. The bar: 80% for a fall from 95% to 70%, and 5% for no fall.

The design is that of the example workflow: one agent, four scenarios, ten trials of each on each side.
"""

import sys
from datetime import UTC, datetime
from random import Random

from glossogen.gym.comparison import compare
from glossogen.gym.trial import Profile, Trial

SCENARIOS, TRIALS, REPEATS = 4, 10, 1000
USUAL = {
    **dict.fromkeys(["trial_id", "batch_id", "scenario_digest", "target", "task"], ""),
    **{"tier": "t0", "band": (0.8, 1.0), "strategies": [], "profile": Profile(kind="program")},
    "started_at": datetime.now(UTC),
}


def batch(rng, rates):
    return [
        Trial(scenario_id=str(number), outcome="pass" if rng.random() < rate else "fail", **USUAL)
        for number, rate in enumerate(rates)
        for _ in range(TRIALS)
    ]


def alarms(before, after):
    rng = Random(f"{before} {after}")
    share = (
        sum(compare(batch(rng, before), batch(rng, after)).exit_code == 1 for _ in range(REPEATS)) / REPEATS
    )
    print(f"{before} to {after}: exit 1 in {share:.1%} of {REPEATS:,} comparisons")
    return share


if __name__ == "__main__":
    power = alarms([0.95] * SCENARIOS, [0.7] * SCENARIOS)
    alarms([0.95] * SCENARIOS, [0.2, 0.95, 0.95, 0.95])
    false_alarms = [alarms([rate] * SCENARIOS, [rate] * SCENARIOS) for rate in (0.95, 0.7, 0.5)]
    sys.exit(power < 0.8 or max(false_alarms) > 0.05)
