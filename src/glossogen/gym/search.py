"""A batch that looks for each tier's size, where an ordinary one runs a fixed list of cases."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from glossogen.gym.batch import SEEDS, Batch
from glossogen.gym.scenario import GymScenario
from glossogen.gym.staircase import MOST_TRIALS_A_TIER, Landing, Staircase
from glossogen.gym.targets.team import Team
from glossogen.gym.tiers import TIERS
from glossogen.gym.trial import Trial

_MOST_LOST_STEPS = 3


@dataclass(frozen=True)
class Sizing:
    """What the search found for one scenario."""

    scenario_id: str
    landings: list[Landing]
    earlier_trials: int
    stopped_because: str | None


@dataclass
class Search(Batch):
    """`trials` is the most for each tier, over all the targets. Their earlier sized trials count too."""

    are_probes: bool = True
    trials: int = MOST_TRIALS_A_TIER
    earlier: list[Trial] = field(default_factory=list)
    sizings: list[Sizing] = field(default_factory=list)

    @property
    def size(self) -> int:
        """The most trials that the search may run."""
        return len(self.scenarios) * len(TIERS) * self.trials

    @property
    def stopped_because(self) -> str | None:
        return next((each.stopped_because for each in self.sizings if each.stopped_because), None)

    @property
    def exit_code(self) -> int:
        is_found = all(landing.is_found for each in self.sizings for landing in each.landings)
        return 3 if self.stopped_because else 0 if is_found else 1

    async def _run_trials(self, on_trial: Callable[[Trial], None]) -> None:
        for scenario in self.scenarios:
            sizing = await self._search(scenario, on_trial)
            self.sizings.append(sizing)
            if found := {each.tier: each.size for each in sizing.landings if each.is_found}:
                self.results.save_sizes(scenario.id, found, keep_others=bool(sizing.stopped_because))

    async def _search(self, scenario: GymScenario, on_trial: Callable[[Trial], None]) -> Sizing:
        targets = {target.name: target for target in self.lineup.targets}
        staircase = Staircase(list(targets))
        same_task = scenario.id, scenario.digest
        earlier = [
            trial
            for trial in self.results.trials()
            if (trial.scenario_id, trial.scenario_digest) == same_task
            and (trial.size and trial.has_verdict and trial.target in targets)
            and trial.profile == targets[trial.target].profile
        ]
        for trial in earlier:
            _tell(staircase, trial)
        self.earlier += earlier
        lost_running = dict.fromkeys(targets, 0)
        stopped_because = None
        for probe in staircase.probes(self.trials):
            if stopped_because := self.reason_to_stop:
                break
            seed = Random(f"{self.seed} {scenario.id} {len(earlier)} {len(self.finished)}").randrange(SEEDS)
            sized = scenario.at_rung(probe.tier, probe.size)
            async with asyncio.TaskGroup() as group:
                tries = [
                    group.create_task(self._try(sized, seed, Team(targets[each], {})))
                    for each in probe.agents
                ]
            for trial in (each.result() for each in tries):
                on_trial(trial)
                lost_running[trial.target] = 0 if _tell(staircase, trial) else lost_running[trial.target] + 1
                if lost_running[trial.target] == _MOST_LOST_STEPS:
                    stopped_because = (
                        f"{trial.target} had no verdict {_MOST_LOST_STEPS} times running, last at size "
                        f"{trial.size}: {trial.reason}"
                    )
            if stopped_because:
                break
        return Sizing(scenario.id, staircase.landings(), len(earlier), stopped_because)


def _tell(staircase: Staircase, trial: Trial) -> bool:
    """Passes the outcome to the staircase. Returns False if the trial has no size or no verdict."""
    if not (trial.size and trial.has_verdict):
        return False
    staircase.observe(trial.target, trial.size, passed=trial.outcome == "pass")
    return True
