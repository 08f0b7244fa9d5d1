"""Running trials: every scenario on every target, each recorded the moment it ends."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product
from random import Random

from glossogen.gym import simulation
from glossogen.gym.attempt import Attempt
from glossogen.gym.results import Results
from glossogen.gym.scenario import GymScenario
from glossogen.gym.targets.resident import ResidentTarget
from glossogen.gym.targets.specs import Lineup
from glossogen.gym.targets.target import Target
from glossogen.gym.targets.team import Team
from glossogen.gym.trial import GateTerms, Trial
from glossogen.gym.verify.sentences import Reader
from glossogen.support.errors import InputError, unknown_name

SEEDS = 10**9


def _new_batch_id() -> str:
    return f"b{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


@dataclass
class Batch:
    """Every target meets the same cases. `open_trials` is how many one target has at a time."""

    scenarios: Sequence[GymScenario]
    lineup: Lineup
    reader: Reader
    results: Results
    trials: int = 1
    wait: float = 30.0
    open_trials: int = 1
    seed: int | None = None
    label: str | None = None
    note: str | None = None
    gate: GateTerms | None = None
    are_probes: bool = False
    id: str = field(default_factory=_new_batch_id)
    finished: list[Trial] = field(default_factory=list)
    stop_requested: asyncio.Event = field(default_factory=asyncio.Event)
    """Set it to begin no more trials. Those under way are finished."""

    def __post_init__(self) -> None:
        if self.seed is None:
            self.seed = secrets.randbelow(SEEDS)
        roles = [role for scenario in self.scenarios for role in scenario.roles]
        if self.lineup.cast and not roles:
            raise InputError("--cast would do nothing: none of these scenarios has several live agents.")
        misnamed = [
            each.name
            for each in self.lineup.targets
            if each.name in roles and not isinstance(each, ResidentTarget)
        ]
        if misnamed and all(scenario.roles for scenario in self.scenarios):
            raise InputError(
                f"--target {misnamed[0]}=... only names a target, which would play every role. "
                f"To give it that role, write --cast {misnamed[0]}=..."
            )
        if unknown := [role for role in self.lineup.cast if role not in roles]:
            raise InputError(*(f"--cast: {unknown_name('role', role, set(roles))}" for role in unknown))
        for scenario in self.scenarios:
            with _problems_of(scenario):
                self._check(scenario)

    def _check(self, scenario: GymScenario) -> None:
        if not self.lineup.teams_for(scenario.roles):
            uncast = ", ".join(role for role in scenario.roles if role not in self.lineup.cast)
            raise InputError(f"nobody plays {uncast or 'it'}. Give --target{' or --cast' if uncast else ''}.")
        if game := scenario.verification.simulation:
            simulation.plan_game(game, 0, self.reader.judge, self.lineup.models.environment)
        for target in self.lineup.targets if scenario.mail_checks else ():
            if not isinstance(target, ResidentTarget):
                raise InputError(f"it checks mail on the bus, and {target.name} is not a resident.")

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Raises `InputError`, before any trial, if the bus cannot show what a scenario checks."""
        async with self.lineup.connected() as targets:
            for scenario, target in product(self.scenarios, targets):
                if (checks := scenario.mail_checks) and isinstance(target, ResidentTarget):
                    with _problems_of(scenario):
                        await target.require_visible_mail({each.to for each in checks if each.to})
            yield

    @property
    def size(self) -> int:
        return self.trials * sum(len(self.lineup.teams_for(each.roles)) for each in self.scenarios)

    @property
    def reason_to_stop(self) -> str | None:
        return (
            "It was asked to stop." if self.stop_requested.is_set() else self.lineup.models.gate.cap_reached
        )

    @property
    def stopped_because(self) -> str | None:
        """The cap or the request to stop, if it kept any trial from its verdict."""
        is_whole = len(self.finished) == self.size and all(trial.has_verdict for trial in self.finished)
        return None if is_whole else self.reason_to_stop

    @property
    def exit_code(self) -> int:
        outcomes = {trial.outcome for trial in self.finished}
        return 3 if self.stopped_because else 0 if outcomes == {"pass"} else 1 if "fail" in outcomes else 3

    async def run(self, on_trial: Callable[[Trial], None] = lambda trial: None) -> list[Trial]:
        """Call it inside `connected`, and after `Results.prepare`."""
        if self.lineup.system_prompt:
            self.results.keep_system_prompt(self.lineup.system_prompt)
        try:
            await self._run_trials(on_trial)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return self.finished

    async def _run_trials(self, on_trial: Callable[[Trial], None]) -> None:
        async def work_through(cases: Iterator[tuple[GymScenario, int, Team]]) -> None:
            for scenario, seed, team in cases:
                if self.reason_to_stop:
                    return
                on_trial(await self._try(scenario, seed, team))

        async with asyncio.TaskGroup() as workers:
            for cases in map(self.cases_led_by, self.lineup.everyone):
                for _ in range(self.open_trials):
                    workers.create_task(work_through(cases))

    def cases_led_by(self, target: Target) -> Iterator[tuple[GymScenario, int, Team]]:
        """One of each scenario before a second of any, so that an interrupted batch is still even."""
        teams = [(each, team) for each in self.scenarios for team in self.lineup.teams_for(each.roles)]
        own = [(scenario, team) for scenario, team in teams if team.lead is target]
        for number in range(self.trials if own else 0):
            for scenario, team in own:
                yield scenario, Random(f"{self.seed} {scenario.id} {number}").randrange(SEEDS), team

    async def _try(self, scenario: GymScenario, seed: int, team: Team) -> Trial:
        # A large case takes a second to draw, which other trials' clocks must not count.
        case = await asyncio.to_thread(scenario.drawn, seed) if scenario.size else scenario.drawn(seed)
        trial = Trial(
            trial_id=f"t{secrets.token_hex(6)}",
            batch_id=self.id,
            label=self.label,
            gate=self.gate,
            started_at=datetime.now(UTC),
            scenario_id=scenario.id,
            scenario_digest=scenario.digest,
            script_digest=scenario.script_digest,
            tier=scenario.tier,
            size=scenario.size,
            is_probe=self.are_probes,
            band=scenario.band,
            strategies=scenario.strategies,
            generator=scenario.generator,
            seed=seed if scenario.generator or scenario.verification.simulation else None,
            target=team.name,
            profile=team.profile,
            cast={role: target.name for role, target in team.cast.items()},
            note=self.note,
            task=case.task,
        )
        try:
            await Attempt(
                case, team, trial, self.lineup.models, self.reader, self.results.folder, self.wait
            ).make()
        except BaseException:
            if trial.reply is not None or trial.charges:  # It may have been paid for.
                self._record(trial)
            raise
        return self._record(trial)

    def _record(self, trial: Trial) -> Trial:
        self.results.add(trial)
        self.finished.append(trial)
        return trial


@contextmanager
def _problems_of(scenario: GymScenario) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{scenario.id}: {problem}" for problem in error.problems)) from error
