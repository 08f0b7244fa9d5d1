"""Each agent's pass rates, by scenario, tier and strategy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from glossogen.gym.library import SHIPPED
from glossogen.gym.rates import Rate, by_agent, by_task, grouped, without_probes
from glossogen.gym.skill import HalfSize, half_sizes
from glossogen.gym.trial import Profile, Trial, total_cost
from glossogen.support.statistics import pass_power

VARIES = "Results vary with an agent's context and system prompt. They hold only for those that were in use."
HALF_SIZE = "The 50% size is the size of a generated task at which the agent passes half its trials."
NOMINAL = "The tiers of shipped scenarios are nominal until you calibrate them on your own agents."


@dataclass(frozen=True)
class Cell:
    """`pass_k` is the mean over the scenarios in it, and None unless each has k scored trials."""

    name: str
    rate: Rate
    pass_k: float | None


@dataclass(frozen=True)
class AgentReport:
    target: str
    shown_as: str
    profiles: list[Profile]
    notes: list[str]
    cost_usd: float | None
    overall: Cell
    by_scenario: list[Cell]
    by_tier: list[Cell]
    by_strategy: list[Cell]
    half_sizes: list[HalfSize]


@dataclass(frozen=True)
class Report:
    k: int
    trials: int
    agents: list[AgentReport]
    caveats: list[str]


def build_report(trials: Sequence[Trial], k: int = 3) -> Report:
    agents = [_agent_report(own, k) for own in by_agent(trials).values()]
    return Report(k, len(trials), agents, list(_caveats(trials, agents)))


def _agent_report(every: Sequence[Trial], k: int) -> AgentReport:
    trials = without_probes(every)
    strategies = dict.fromkeys(
        name for trial in sorted(trials, key=lambda each: each.tier) for name in trial.strategies
    )
    return AgentReport(
        target=every[-1].target,
        shown_as=every[-1].agent,
        profiles=list({trial.profile.model_dump_json(): trial.profile for trial in every}.values()),
        notes=list(dict.fromkeys(trial.note for trial in every if trial.note)),
        cost_usd=total_cost(every),
        overall=_cell("all", trials, k),
        by_scenario=[_cell(" ".join(task), own, k) for task, own in by_task(trials).items()],
        by_tier=[_cell(tier, own, k) for tier, own in grouped(trials, lambda trial: str(trial.tier)).items()],
        by_strategy=[
            _cell(name, [each for each in trials if name in each.strategies], k) for name in strategies
        ],
        half_sizes=half_sizes(every),
    )


def _cell(name: str, trials: Sequence[Trial], k: int) -> Cell:
    rates = [rate for rate in map(Rate.of, by_task(trials).values()) if rate.scored]
    powers = [power for rate in rates if (power := pass_power(rate.passed, rate.scored, k)) is not None]
    return Cell(name, Rate.of(trials), fmean(powers) if powers and len(powers) == len(rates) else None)


def _caveats(trials: Sequence[Trial], agents: Sequence[AgentReport]) -> Iterator[str]:
    yield VARIES
    for agent in agents:
        if len(agent.profiles) > 1:
            yield f"{agent.target} is pooled over {len(agent.profiles)} setups. Use --label to see one."
    if any(trial.outcome == "needs_review" for trial in trials):
        yield "Some trials need review. Rates may be too low until then, since failures are settled sooner."
    yield from edited_scenarios(trials)
    if any(trial.scenario_id in SHIPPED for trial in trials):
        yield NOMINAL


def edited_scenarios(trials: Sequence[Trial]) -> Iterator[str]:
    for (_, scenario_id), own in by_task(trials).items():
        if len({trial.scenario_digest for trial in own}) > 1:
            yield f"{scenario_id} was edited between these trials, so they did not all meet the same task."
