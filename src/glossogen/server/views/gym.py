"""Everything that the gym's dashboard shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from glossogen.gym.calibration import calibrate
from glossogen.gym.gate import gate_statuses
from glossogen.gym.rates import Rate, by_agent, grouped
from glossogen.gym.report import Cell, build_report
from glossogen.gym.review import review_queue
from glossogen.gym.trial import Trial

_BATCHES_IN_A_TREND = 12


@dataclass(frozen=True)
class Attempt:
    """How one agent did in one batch."""

    name: str
    at: datetime
    rate: Rate


class GymView:
    def __init__(self, trials: Sequence[Trial], k: int = 3) -> None:
        self.trials = trials
        self.report = build_report(trials, k)
        self.calibrations = calibrate(trials)
        self.gates = {status.target: status for status in gate_statuses(trials)}
        self.queue = review_queue(trials)
        self.trends = {target: _trend(own) for target, own in by_agent(trials).items()}

    def matrix(self, breakdown: str) -> dict[str, dict[str, Cell]]:
        """The cells of `by_scenario`, `by_tier` or `by_strategy`: by name, then by agent."""
        rows: dict[str, dict[str, Cell]] = {}
        for agent in self.report.agents:
            for cell in getattr(agent, breakdown):
                rows.setdefault(cell.name, {})[agent.target] = cell
        return rows if breakdown == "by_strategy" else dict(sorted(rows.items()))


def _trend(trials: Sequence[Trial]) -> list[Attempt]:
    batches = grouped(trials, lambda trial: trial.batch_id).values()
    attempts = [Attempt(own[0].label or own[0].batch_id, own[0].started_at, Rate.of(own)) for own in batches]
    return sorted(attempts, key=lambda attempt: attempt.at)[-_BATCHES_IN_A_TREND:]
