"""Testing a batch against a baseline, scenario by scenario."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from glossogen.gym.rates import Rate, by_agent, by_task
from glossogen.gym.report import VARIES, edited_scenarios
from glossogen.gym.trial import Trial
from glossogen.support.statistics import adjust_for_many_tests, exact_drop_test

Status = Literal["regression", "lower", "not_lower", "no_verdict"]
Pair = tuple[Sequence[Trial], Sequence[Trial]]


@dataclass
class Change:
    """`agent` is None for all the agents together. `p` is adjusted, and None if the counts allow no test."""

    scenario_id: str
    tier: str
    agent: str | None
    before: Rate
    after: Rate
    status: Status
    p: float | None = None


@dataclass(frozen=True)
class Comparison:
    alpha: float
    changes: list[Change]
    caveats: list[str]

    @property
    def exit_code(self) -> int:
        statuses = {change.status for change in self.changes}
        return 1 if "regression" in statuses else 3 if "no_verdict" in statuses or not statuses else 0


def compare(baseline: Sequence[Trial], batch: Sequence[Trial], alpha: float = 0.05) -> Comparison:
    """Each agent is set against itself. If the two share no agent, each side is taken as a whole."""
    shared = {trial.target for trial in baseline} & {trial.target for trial in batch}
    before, after = (
        by_task(each for each in side if each.target in shared or not shared) for side in (baseline, batch)
    )
    changes: list[Change] = []
    tested: list[tuple[Change, float]] = []
    for tier, scenario_id in sorted(before.keys() & after.keys()):
        for agent, pairs in _groups(before[tier, scenario_id], after[tier, scenario_id], shared=bool(shared)):
            rates = [Rate.of(trial for pair in pairs for trial in pair[side]) for side in (0, 1)]
            change = Change(scenario_id, tier, agent, rates[0], rates[1], _direction(*rates))
            changes.append(change)
            strata = [(Rate.of(old).counts, Rate.of(new).counts) for old, new in pairs]
            test = exact_drop_test([(old, new) for old, new in strata if old.trials and new.trials])
            if test.smallest_p <= alpha:  # One that could never be significant would only blunt the others.
                tested.append((change, test.p))
    for (change, _), p in zip(tested, adjust_for_many_tests([p for _, p in tested]), strict=True):
        change.p, change.status = p, "regression" if p <= alpha else change.status
    return Comparison(alpha, changes, list(_caveats(baseline, batch, shared, before, after)))


def _groups(
    old: Sequence[Trial], new: Sequence[Trial], *, shared: bool
) -> Iterator[tuple[str | None, list[Pair]]]:
    earlier, later = by_agent(old), by_agent(new)
    pairs: dict[str, Pair] = {
        own[-1].agent: (earlier[name], own) for name, own in later.items() if name in earlier
    }
    if len(pairs) != 1:
        yield None, list(pairs.values()) if shared else [(old, new)]
    for agent, pair in pairs.items():
        yield agent, [pair]


def _direction(before: Rate, after: Rate) -> Status:
    if before.rate is None or after.rate is None:
        return "no_verdict"
    return "lower" if after.rate < before.rate else "not_lower"


def _caveats(
    baseline: Sequence[Trial],
    batch: Sequence[Trial],
    shared: set[str],
    before: Mapping[tuple[str, str], object],
    after: Mapping[tuple[str, str], object],
) -> Iterator[str]:
    if lone_tasks := sorted(before.keys() ^ after.keys()):
        yield f"Run on one side only, and left out: {', '.join(map(' '.join, lone_tasks))}."
    if not shared:
        yield "The two share no agent, so each side's agents are pooled."
    elif lone_agents := sorted({trial.target for trial in (*baseline, *batch)} - shared):
        yield f"On one side only, and left out: {', '.join(lone_agents)}."
    earlier, later = by_agent(baseline), by_agent(batch)
    for name in sorted(shared):
        old, new = (side[name][-1].profile.system_prompt or "unknown" for side in (earlier, later))
        if old != new:
            yield f"The system prompt of {name} changed, from {old} to {new}."
    yield from edited_scenarios([*baseline, *batch])
    yield VARIES
