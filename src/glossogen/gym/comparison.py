"""Testing a batch against a baseline: scenario by scenario, and across them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from glossogen.gym.drop_tests import drop_p_values
from glossogen.gym.rates import Rate, by_agent, by_task, without_probes
from glossogen.gym.report import VARIES, edited_scenarios
from glossogen.gym.trial import Trial

Status = Literal["regression", "lower", "not_lower", "no_verdict"]
ALL = "all"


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
    size: int | None = None


@dataclass(frozen=True)
class Comparison:
    """`changes` has the single scenarios. `overall` takes them together, if there are several."""

    alpha: float
    changes: list[Change]
    caveats: list[str]
    overall: list[Change]

    @property
    def exit_code(self) -> int:
        statuses = {change.status for change in (*self.changes, *self.overall)}
        return 1 if "regression" in statuses else 3 if "no_verdict" in statuses or not statuses else 0


@dataclass(frozen=True, eq=False)
class _Pair:
    """One agent's trials of one task on each side. `agent` is empty if the sides share no agent."""

    agent: str
    before: Sequence[Trial]
    after: Sequence[Trial]


def compare(baseline: Sequence[Trial], batch: Sequence[Trial], alpha: float = 0.05) -> Comparison:
    """Each agent is set against itself. If the two share no agent, each side is taken as a whole."""
    baseline, batch = without_probes(baseline), without_probes(batch)
    shared = {trial.target for trial in baseline} & {trial.target for trial in batch}
    before, after = (
        by_task(each for each in side if each.target in shared or not shared) for side in (baseline, batch)
    )
    tasks = sorted(before.keys() & after.keys())
    pairs = {task: _pairs(before[task], after[task], by_name=bool(shared)) for task in tasks}
    single = [
        (_change(last.scenario_id, last.tier, agent, own, last.size), own)
        for task in tasks
        for last in after[task][-1:]
        for agent, own in _groups(pairs[task])
    ]
    every = [pair for own in pairs.values() for pair in own]
    across = [(_change(ALL, ALL, agent, own), own) for agent, own in _groups(every) if len(tasks) > 1]
    _test([*single, *across], every, alpha)
    caveats = list(_caveats(baseline, batch, shared, before, after))
    return Comparison(alpha, [change for change, _ in single], caveats, [change for change, _ in across])


def _pairs(old: Sequence[Trial], new: Sequence[Trial], *, by_name: bool) -> list[_Pair]:
    if not by_name:
        return [_Pair("", old, new)]
    earlier = by_agent(old)
    return [
        _Pair(own[-1].agent, earlier[name], own) for name, own in by_agent(new).items() if name in earlier
    ]


def _groups(pairs: Sequence[_Pair]) -> Iterator[tuple[str | None, Sequence[_Pair]]]:
    agents = sorted({pair.agent for pair in pairs})
    if len(agents) != 1:
        yield None, pairs
    for agent in agents:
        yield agent or None, [pair for pair in pairs if pair.agent == agent]


def _change(
    scenario_id: str, tier: str, agent: str | None, pairs: Sequence[_Pair], size: int | None = None
) -> Change:
    before = Rate.of(trial for pair in pairs for trial in pair.before)
    after = Rate.of(trial for pair in pairs for trial in pair.after)
    status: Status
    # The trials that lost their verdict may be the very ones that would have failed.
    if before.rate is None or after.rate is None or after.share_unscored > before.share_unscored:
        status = "no_verdict"
    else:
        status = "lower" if after.rate < before.rate else "not_lower"
    return Change(scenario_id, tier, agent, before, after, status, size=size)


def _test(rows: Sequence[tuple[Change, Sequence[_Pair]]], pairs: Sequence[_Pair], alpha: float) -> None:
    counts = {pair: (Rate.of(pair.before).counts, Rate.of(pair.after).counts) for pair in pairs}
    strata = {pair: sides for pair, sides in counts.items() if all(side.trials for side in sides)}
    places = {pair: place for place, pair in enumerate(strata)}
    groups = [[places[pair] for pair in own if pair in places] for _, own in rows]
    for (change, _), p in zip(rows, drop_p_values(list(strata.values()), groups, alpha), strict=True):
        change.p = p
        if p is not None and p <= alpha:
            change.status = "regression"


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
