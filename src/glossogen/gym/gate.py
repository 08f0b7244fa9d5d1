"""The onboarding gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from glossogen.gym.rates import Rate, by_agent
from glossogen.gym.trial import GateTerms, Trial
from glossogen.support.statistics import wilson

Answer = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True)
class GateStatus:
    target: str
    shown_as: str
    kind: str
    answer: Answer
    reason: str
    batch_id: str
    attempts: int
    threshold: float
    rate: Rate
    by_scenario: dict[str, Rate]


def gate_statuses(trials: Sequence[Trial]) -> list[GateStatus]:
    """Each agent's latest attempt."""
    statuses = []
    for target, own in by_agent(trial for trial in trials if trial.gate).items():
        last = own[-1]
        assert last.gate
        latest = [trial for trial in own if trial.batch_id == last.batch_id]
        rate = Rate.of(latest)
        scenarios = {
            name: Rate.of(each for each in latest if each.scenario_id == name)
            for name in last.gate.scenario_ids
        }
        answer, reason = _decide(last.gate, rate, scenarios)
        attempts = len({trial.batch_id for trial in own})
        statuses.append(
            GateStatus(
                target,
                last.agent,
                last.profile.kind,
                answer,
                reason,
                last.batch_id,
                attempts,
                last.gate.threshold,
                rate,
                scenarios,
            )
        )
    return statuses


def can_be_passed(terms: GateTerms) -> bool:
    planned = terms.trials * len(terms.scenario_ids)
    return wilson(planned, planned).low >= terms.threshold


def _decide(terms: GateTerms, overall: Rate, scenarios: dict[str, Rate]) -> tuple[Answer, str]:
    """An answer must hold however the trials without a verdict would have gone, so silence gains nothing."""
    planned, bar = terms.trials * len(terms.scenario_ids), f"{terms.threshold:.0%}"

    def at_best(rate: Rate, trials: int) -> float:
        return wilson(trials - (rate.scored - rate.passed), trials).high

    if at_best(overall, planned) < terms.threshold:
        return "fail", f"its pass rate is below {bar}"
    if weak := [name for name, rate in scenarios.items() if at_best(rate, terms.trials) < terms.threshold]:
        return "fail", f"its pass rate is below {bar} on {', '.join(weak)}"
    unproven = [name for name, rate in scenarios.items() if 2 * rate.passed <= terms.trials]
    if wilson(overall.passed, planned).low >= terms.threshold and not unproven:
        return "pass", f"its pass rate is at least {bar}"
    if overall.scored < planned:
        return "inconclusive", f"{planned - overall.scored} of {planned} trials have no verdict"
    doubt = (
        f"it passed at most half of {', '.join(unproven)}"
        if unproven
        else f"its pass rate may be below {bar}"
    )
    return "inconclusive", f"{doubt}; more --trials would tell"
