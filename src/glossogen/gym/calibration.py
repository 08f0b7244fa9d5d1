"""Whether each scenario is as hard as its tier says."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import attrgetter
from statistics import mean
from typing import Literal

from glossogen.gym.rates import Rate, by_agent, grouped, without_probes
from glossogen.gym.results import Results
from glossogen.gym.tiers import Tier, shifted
from glossogen.gym.trial import Trial
from glossogen.support.statistics import Interval, wilson_around
from glossogen.support.text import counted

RAISE_FROM, LOWER_FROM = Fraction(4, 5), Fraction(1, 5)

_MOST_TRIALS_WORTH_NAMING = 10_000

Advice = Literal["raise", "lower", "keep", "review_first", "no_evidence"]


@dataclass(frozen=True)
class Calibration:
    """`share` is the share of agents that pass a trial: each weighs the same, however often it was tried.

    The evidence is thin while the share's `interval` holds a threshold. `trials_to_settle` is how many trials
    in all would end that if each agent's rate held and the new ones went to the agents tried least. It is
    None if the share is too near the threshold for any number to do.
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
    interval: Interval | None = None
    size: int | None = None

    @property
    def advice_in_words(self) -> str:
        if self.next_tier:
            return f"{self.advice} to {self.next_tier}"
        return {
            "raise": "too easy, but at the top",
            "lower": "too hard, but at the bottom",
            "keep": "keep",
            "review_first": "review first",
            "no_evidence": "too many without a verdict" if self.rate.scored else "-",
        }[self.advice]

    @property
    def evidence_in_words(self) -> str:
        if self.share is None or self.advice == "no_evidence":
            return ""
        if not self.is_thin:
            return "enough"
        if self.trials_to_settle is None:
            return "thin: on the threshold, which more trials at this rate cannot settle"
        more = counted(self.trials_to_settle - self.rate.scored, "more trial")
        return f"thin: about {more}{' of the agents tried least' if self.agents > 1 else ''} would settle it"


def calibrate(trials: Sequence[Trial]) -> list[Calibration]:
    """Each scenario as it was last run: trials of an earlier rung or wording say nothing about it."""
    found = []
    for own in grouped(without_probes(trials), lambda trial: trial.scenario_id).values():
        # The gate always runs a scenario's nominal tier, so it does not show which rung is current.
        last = next((trial for trial in reversed(own) if not trial.gate), own[-1])
        version = attrgetter("tier", "size", "scenario_digest")
        current = [each for each in own if version(each) == version(last)]
        found.append(_calibrate(last, current))
    return sorted(found, key=lambda each: each.tier)


def apply_moves(calibrations: Sequence[Calibration], results: Results) -> dict[str, Tier]:
    """A move is from the rung that was measured, so applying it twice moves it once.

    A scenario with a size moves only to a tier for which a size has been found.
    """
    moves = {
        each.scenario_id: each.next_tier
        for each in calibrations
        if each.is_generated
        and each.next_tier
        and (not each.size or each.next_tier in results.sizes(each.scenario_id))
    }
    if moves:
        results.move_rungs(moves)
    return moves


def _calibrate(last: Trial, trials: Sequence[Trial]) -> Calibration:
    tried = [Rate.of(own) for own in by_agent(trials).values()]
    scored = [each for each in tried if each.scored]
    rate = Rate.of(trials)
    programs = len({trial.target for trial in trials if trial.has_verdict and trial.profile.is_program})
    found = Calibration(
        last.scenario_id,
        last.tier,
        last.band,
        bool(last.generator),
        len(scored),
        programs,
        rate,
        size=last.size,
    )
    if not scored:
        return found
    if "needs_review" in rate.unscored:
        # Rules can fail a reply that only a person can pass, so until then the rate is too low.
        return replace(found, advice="review_first")
    share = mean(Fraction(each.passed, each.scored) for each in scored)
    counts = [each.scored for each in scored]
    found = replace(found, share=float(share), interval=_interval(float(share), counts))
    at_worst = mean(Fraction(each.passed, each.tried) for each in tried)
    at_best = mean(1 - Fraction(each.scored - each.passed, each.tried) for each in tried)
    advice = _advice(share)
    if _advice(at_worst) != _advice(at_best):
        return found
    next_tier = shifted(last.tier, {"raise": 1, "lower": -1, "keep": 0}[advice])
    is_thin = _is_thin(float(share), counts)
    return replace(
        found,
        in_band=last.band[0] <= float(share) <= last.band[1],
        advice=advice,
        next_tier=next_tier if next_tier != last.tier else None,
        is_thin=is_thin,
        trials_to_settle=_trials_to_settle(float(share), counts) if is_thin else None,
    )


def _advice(share: Fraction) -> Advice:
    return "raise" if share >= RAISE_FROM else "lower" if share <= LOWER_FROM else "keep"


def _interval(share: float, counts: Sequence[int]) -> Interval:
    """Wilson's, at Kish's effective number of trials: an agent that is seldom tried keeps it wide."""
    return wilson_around(share, len(counts) ** 2 / sum(1 / count for count in counts))


def _is_thin(share: float, counts: Sequence[int]) -> bool:
    interval = _interval(share, counts)
    return any(interval.low <= threshold <= interval.high for threshold in (LOWER_FROM, RAISE_FROM))


def _trials_to_settle(share: float, counts: Sequence[int]) -> int | None:
    def topped_up(step: int) -> list[int]:
        """Each step raises the least number of trials for one more agent."""
        least, ahead = divmod(step, len(counts))
        return [max(count, least + (place < ahead)) for place, count in enumerate(counts)]

    steps = range(_MOST_TRIALS_WORTH_NAMING)
    step = bisect_left(steps, True, key=lambda step: not _is_thin(share, topped_up(step)))
    return sum(topped_up(step)) if step in steps else None
