"""The five tiers of difficulty. Each adds one strategy to those of the tier before."""

from typing import Literal, get_args

Tier = Literal["t0", "t1", "t2", "t3", "t4"]

TIERS: tuple[Tier, ...] = get_args(Tier)
MULTI_STEP, CONDITIONAL, AMBIGUOUS, COUPLED = range(1, 5)
_STRATEGIES = ("multi_step_reasoning", "conditional_rules", "ambiguity_resolution", "cross_entity_coupling")


def strategies_of(tier: Tier) -> list[str]:
    return list(_STRATEGIES[: TIERS.index(tier)])


def band_of(tier: Tier) -> tuple[float, float]:
    """The lowest and highest pass rate that the tier is meant to have."""
    rung = TIERS.index(tier)
    return (4 - rung) / 5, (5 - rung) / 5


def shifted(tier: Tier, steps: int) -> Tier:
    """The ladder ends at t0 and t4."""
    return TIERS[min(max(TIERS.index(tier) + steps, 0), len(TIERS) - 1)]
