"""Everything that the gym's dashboard shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import log
from urllib.parse import urlencode

from glossogen.gym.calibration import calibrate
from glossogen.gym.families.family import MAX_SIZE
from glossogen.gym.gate import gate_statuses
from glossogen.gym.rates import Rate, by_agent, by_task, grouped, task_name, without_probes
from glossogen.gym.report import HALF_SIZE, Cell, build_report
from glossogen.gym.review import review_queue
from glossogen.gym.skill import HalfSize
from glossogen.gym.trial import Trial
from glossogen.gym.verify.matching import as_text

_BATCHES_IN_A_TREND = 12
_PASS_RATE, _HALF_SIZE = "pass rate", "50% size"


@dataclass(frozen=True)
class Attempt:
    """How one agent did in one batch."""

    name: str
    at: datetime
    rate: Rate


class GymView:
    about_half_sizes, max_size = HALF_SIZE, MAX_SIZE
    as_text, task_name = staticmethod(as_text), staticmethod(task_name)

    def __init__(
        self,
        trials: Sequence[Trial],
        every: Sequence[Trial],
        label: str = "",
        scenario_ids: Sequence[str] = (),
        k: int = 3,
    ) -> None:
        """`trials` are those of `every` that have the label and scenarios. A gate is never filtered."""
        self.trials, self.label, self.scenario_ids = trials, label, scenario_ids
        self.drawn_at = datetime.now(UTC)
        self.report = build_report(trials, k)
        self.calibrations = calibrate(trials)
        self.gates = {status.target: status for status in gate_statuses(every)}
        self.queue = review_queue(trials)
        self.trends = {target: _trend(own) for target, own in by_agent(trials).items()}
        self._one_of_task = {" ".join(task): own[0] for task, own in by_task(trials).items()}
        self.half_sizes: dict[str, dict[str, HalfSize]] = {}
        for agent in self.report.agents:
            for half in agent.half_sizes:
                self.half_sizes.setdefault(half.scenario_id, {})[agent.target] = half

    def trials_link(self, use: str = _PASS_RATE, **filters: str) -> str:
        batch = {"label": self.label} if self.label else {}
        return f"?{urlencode(batch | filters | {'use': use})}#trials"

    def half_size_link(self, target: str, scenario_id: str) -> str:
        return self.trials_link(_HALF_SIZE, agent=target, scenario=scenario_id)

    def cell_link(self, target: str, breakdown: str, name: str) -> str:
        if breakdown == "by_scenario":
            trial = self._one_of_task[name]
            size = size_in_words(trial.size)
            return self.trials_link(agent=target, scenario=trial.scenario_id, tier=trial.tier, size=size)
        return self.trials_link(agent=target, **{breakdown.removeprefix("by_"): name})

    def on_size_scale(self, half: HalfSize) -> tuple[float | None, float, float]:
        """The estimate and its interval's ends, from 0 to 1. An open end runs to the edge."""

        def place(size: float) -> float:
            return min(log(max(size, 1), MAX_SIZE), 1)

        return half.size and place(half.size), place(half.low or 1), place(half.high or MAX_SIZE)

    def matrix(self, breakdown: str) -> dict[str, dict[str, Cell]]:
        """The cells of `by_scenario`, `by_tier` or `by_strategy`: by name, then by agent."""
        rows: dict[str, dict[str, Cell]] = {}
        for agent in self.report.agents:
            for cell in getattr(agent, breakdown):
                rows.setdefault(cell.name, {})[agent.target] = cell
        return rows if breakdown == "by_strategy" else dict(sorted(rows.items()))


def uses_of(trial: Trial) -> list[str]:
    """The figures that it counts toward."""
    return [use for use, counts in ((_PASS_RATE, not trial.is_probe), (_HALF_SIZE, trial.size)) if counts]


def size_in_words(size: int | None) -> str:
    return f"size {size}" if size else "no size"


def _trend(trials: Sequence[Trial]) -> list[Attempt]:
    batches = grouped(without_probes(trials), lambda trial: trial.batch_id).values()
    attempts = [Attempt(own[0].label or own[0].batch_id, own[0].started_at, Rate.of(own)) for own in batches]
    return sorted(attempts, key=lambda attempt: attempt.at)[-_BATCHES_IN_A_TREND:]
