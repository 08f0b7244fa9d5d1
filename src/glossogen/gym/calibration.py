"""Whether each scenario is as hard as its tier says."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import mean
from typing import Literal

from glossogen.gym.rates import Rate, by_agent, grouped
from glossogen.gym.results import Results
from glossogen.gym.tiers import Tier, shifted
from glossogen.gym.trial import Trial
from glossogen.support.statistics import trials_to_separate
from glossogen.support.text import counted

RAISE_FROM, LOWER_FROM = Fraction(4, 5), Fraction(1, 5)

Advice = Literal["raise", "lower", "keep", "review_first", "no_evidence"]


@dataclass(frozen=True)
class Calibration:
    """`share` is the share of agents that pass a trial: each weighs the same, however often it was tried.

    The evidence is thin while the interval holds a threshold. `trials_to_settle` is about how many trials in
    all would end that if the rate held, and None if the rate is too near the threshold for any number to do.
    """

    scenario_id: str
    tier: Tier
    band: tuple[float, float]
    is_generated: bool
    agents: int
    programs: int
    rate: Rate
    share: float | None = None
    in_band: bool | None = None
    advice: Advice = "no_evidence"
    next_tier: Tier | None = None
    is_thin: bool = True
    trials_to_settle: int | None = None

    @property
    def advice_in_words(self) -> str:
        if self.next_tier:
            return f"{self.advice} to {self.next_tier}"
        return {
            "raise": "too easy, but at the top",
            "lower": "too hard, but at the bottom",
            "keep": "keep",
            "review_first": "review first",
            "no_evidence": "-",
        }[self.advice]

    @property
    def evidence_in_words(self) -> str:
        if self.share is None:
            return ""
        if not self.is_thin:
            return "enough"
        if self.trials_to_settle is None:
            return "thin: on the threshold, which more trials at this rate cannot settle"
        return (
            f"thin: about {counted(self.trials_to_settle - self.rate.scored, 'more trial')} would settle it"
        )


def calibrate(trials: Sequence[Trial]) -> list[Calibration]:
    """Each scenario as it was last run: trials of an earlier rung or wording say nothing about it."""
    found = []
    for own in grouped(trials, lambda trial: trial.scenario_id).values():
        # The gate always runs a scenario's nominal tier, so it does not show which rung is current.
        last = next((trial for trial in reversed(own) if not trial.gate), own[-1])
        current = [
            each for each in own if (each.tier, each.scenario_digest) == (last.tier, last.scenario_digest)
        ]
        found.append(_calibrate(last, current))
    return sorted(found, key=lambda each: each.tier)


def apply_moves(calibrations: Sequence[Calibration], results: Results) -> dict[str, Tier]:
    """A move is from the rung that was measured, so applying it twice moves it once."""
    moves = {
        each.scenario_id: each.next_tier for each in calibrations if each.is_generated and each.next_tier
    }
    if moves:
        results.move_rungs(moves)
    return moves


def _calibrate(last: Trial, trials: Sequence[Trial]) -> Calibration:
    agents = by_agent(trial for trial in trials if trial.has_verdict).values()
    rate, programs = Rate.of(trials), sum(own[-1].profile.is_program for own in agents)
    known = last.scenario_id, last.tier, last.band, bool(last.generator), len(agents), programs, rate
    if not agents:
        return Calibration(*known)
    if "needs_review" in rate.unscored:
        # Rules can fail a reply that only a person can pass, so until then the rate is too low.
        return Calibration(*known, advice="review_first")
    share = mean(Fraction(each.passed, each.scored) for each in map(Rate.of, agents))
    advice: Advice = "raise" if share >= RAISE_FROM else "lower" if share <= LOWER_FROM else "keep"
    next_tier = shifted(last.tier, {"raise": 1, "lower": -1, "keep": 0}[advice])
    pooled = Fraction(rate.passed, rate.scored)
    # Trials spread unevenly over the agents can point one way while the agents point another.
    low, high = min(rate.interval.low, float(share)), max(rate.interval.high, float(share))
    in_doubt = [threshold for threshold in (LOWER_FROM, RAISE_FROM) if low <= threshold <= high]
    needed = [trials_to_separate(float(pooled), float(threshold)) for threshold in in_doubt]
    enough = max(filter(None, needed), default=0)
    return Calibration(
        *known,
        share=float(share),
        in_band=last.band[0] <= float(share) <= last.band[1],
        advice=advice,
        next_tier=next_tier if next_tier != last.tier else None,
        is_thin=bool(in_doubt),
        trials_to_settle=max(enough, rate.scored + 1) if in_doubt and None not in needed else None,
    )
