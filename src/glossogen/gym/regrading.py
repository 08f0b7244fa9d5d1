"""Verifying stored replies again, with today's checks and judge. No agent is asked anything."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from glossogen.gym.results import Results
from glossogen.gym.review import is_open
from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import one_exchange
from glossogen.gym.trial import BY_RULE, Finding, Outcome, Trial
from glossogen.gym.verify.reply import Verdict, is_a_ruling, verify
from glossogen.gym.verify.sentences import Reader


@dataclass(frozen=True)
class Overturned:
    trial_id: str
    agent: str
    scenario_id: str
    before: Outcome
    after: Outcome
    reason: str


@dataclass
class Regrading:
    """`left` counts the skipped trials by reason, and `unjudged` those on which the judge failed."""

    verified: int = 0
    unjudged: int = 0
    obstacle: str | None = None
    changes: list[Overturned] = field(default_factory=list)
    left: Counter[str] = field(default_factory=Counter)


async def regrade(
    trials: Iterable[Trial], scenarios: Sequence[GymScenario], reader: Reader, results: Results | None
) -> Regrading:
    """Each trial that changes is stored at once, with its earlier verdict. With no `results`, nothing is."""
    found = Regrading()
    for trial, case in _cases(trials, scenarios, found.left):
        stored, before = trial.model_copy(deep=True), trial.outcome
        steps = trial.transcript or one_exchange(trial.task, trial.reply or "")
        standing = _standing_rulings(trial, reader)
        rulings = [*standing]
        try:
            verdict = await verify(case.drawn, steps, reader, trial.charges, rulings)
            if _judge_failed(verdict):
                found.unjudged += 1
                found.obstacle = next(
                    each.reason for each in reversed(verdict.findings) if each.passed is None
                )
            else:
                found.verified += 1
                _take(trial, verdict, case.digest)
        finally:  # The judge may have been paid, whatever came of it.
            spare = (*trial.unused_rulings, *rulings[len(standing) :])
            trial.unused_rulings = [each for each in spare if each not in trial.findings]
            if results and trial != stored:
                results.supersede(trial)
        if trial.outcome != before:
            found.changes.append(
                Overturned(
                    trial.trial_id, trial.agent, trial.scenario_id, before, trial.outcome, trial.reason
                )
            )
    return found


@dataclass(frozen=True)
class _Case:
    drawn: GymScenario
    digest: str


def _cases(
    trials: Iterable[Trial], scenarios: Sequence[GymScenario], left: Counter[str]
) -> Iterator[tuple[Trial, _Case]]:
    by_id = {scenario.id: scenario for scenario in scenarios}
    for trial in trials:
        if not (scenario := by_id.get(trial.scenario_id)):
            left["their scenario was not named"] += 1
        elif trial.review:
            left["a person has settled them"] += 1
        elif scenario.verification.simulation:
            left["a simulation's verdict is its game's"] += 1
        elif not (trial.has_verdict or is_open(trial)):
            left["they have no whole reply"] += 1
        else:
            drawn = scenario.at_rung(trial.tier, trial.size).drawn(trial.seed or 0)
            if (drawn.task, drawn.script_digest) == (trial.task, trial.script_digest):
                yield trial, _Case(drawn, scenario.digest)
            else:
                left["the scenario no longer sends what they were sent"] += 1


def _standing_rulings(trial: Trial, reader: Reader) -> list[Finding]:
    """The rulings to keep: those of the same judge, or those of any judge if none is named now."""
    rulings = filter(is_a_ruling, (*trial.unused_rulings, *trial.findings))
    return [each for each in rulings if reader.judge is None or each.by == str(reader.judge)]


def _judge_failed(verdict: Verdict) -> bool:
    return verdict.outcome == "error" and any(
        each.passed is None and each.by != BY_RULE for each in verdict.findings
    )


def _take(trial: Trial, verdict: Verdict, digest: str) -> None:
    if (trial.outcome, trial.findings, trial.scenario_digest) != (
        verdict.outcome,
        list(verdict.findings),
        digest,
    ):
        trial.overturn("regrade", verdict.outcome, verdict.reason)
        trial.findings, trial.scenario_digest = list(verdict.findings), digest
