"""Running trials: every scenario on every target, each recorded the moment it ends."""

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random
from time import monotonic

from glossogen.gym import simulation
from glossogen.gym.results import Results
from glossogen.gym.scenario import GymScenario, Simulation
from glossogen.gym.targets.specs import Lineup
from glossogen.gym.targets.target import CutShort, NoReply, Target
from glossogen.gym.trial import Finding, GateTerms, Trial
from glossogen.gym.verify.reply import Verdict, verify
from glossogen.gym.verify.sentences import Reader
from glossogen.runs.opening import new_run
from glossogen.support.errors import GlossogenError, InputError

_SEEDS = 10**9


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
    id: str = field(default_factory=_new_batch_id)
    finished: list[Trial] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.seed is None:
            self.seed = secrets.randbelow(_SEEDS)
        for scenario in self.scenarios:
            if game := scenario.verification.simulation:
                try:
                    simulation.plan_game(game, 0, self.reader.judge, self.lineup.models.environment)
                except InputError as error:
                    raise InputError(*(f"{scenario.id}: {problem}" for problem in error.problems)) from error

    @property
    def size(self) -> int:
        return len(self.scenarios) * self.trials * len(self.lineup.targets)

    @property
    def stopped_because(self) -> str | None:
        """The cap, if it kept any trial from its verdict."""
        is_whole = len(self.finished) == self.size and all(trial.has_verdict for trial in self.finished)
        return None if is_whole else self.lineup.models.gate.cap_reached

    @property
    def exit_code(self) -> int:
        outcomes = {trial.outcome for trial in self.finished}
        return 3 if self.stopped_because else 0 if outcomes == {"pass"} else 1 if "fail" in outcomes else 3

    async def run(self, on_trial: Callable[[Trial], None] = lambda trial: None) -> list[Trial]:
        """The lineup must be connected, and the results prepared."""
        if self.lineup.system_prompt:
            self.results.keep_system_prompt(self.lineup.system_prompt)

        async def work_through(cases: Iterator[tuple[GymScenario, int]], target: Target) -> None:
            for scenario, seed in cases:
                if self.lineup.models.gate.cap_reached:
                    return
                on_trial(await self._try(scenario, seed, target))

        queues = {target: self.cases() for target in self.lineup.targets}
        try:
            async with asyncio.TaskGroup() as workers:
                for target, cases in queues.items():
                    for _ in range(self.open_trials):
                        workers.create_task(work_through(cases, target))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return self.finished

    def cases(self) -> Iterator[tuple[GymScenario, int]]:
        """One of each scenario before a second of any, so that an interrupted batch is still even."""
        for number in range(self.trials):
            for scenario in self.scenarios:
                yield scenario, Random(f"{self.seed} {scenario.id} {number}").randrange(_SEEDS)

    async def _try(self, scenario: GymScenario, seed: int, target: Target) -> Trial:
        case, game = scenario.drawn(seed), scenario.verification.simulation
        trial = Trial(
            trial_id=f"t{secrets.token_hex(6)}",
            batch_id=self.id,
            label=self.label,
            gate=self.gate,
            started_at=datetime.now(UTC),
            scenario_id=scenario.id,
            scenario_digest=scenario.digest,
            tier=scenario.tier,
            band=scenario.band,
            strategies=scenario.strategies,
            generator=scenario.generator,
            seed=seed if scenario.generator or game else None,
            target=target.name,
            profile=target.profile,
            note=self.note,
            task=case.task,
        )
        try:
            if game:
                verdict = await self._play(game, seed, trial, target)
            else:
                reply = await self._ask(trial.task, trial, target)
                verdict = await verify(case, reply, self.reader, trial.charges)
        except NoReply as silence:
            verdict = Verdict("no_reply", str(silence))
        except GlossogenError as obstacle:
            trial.reply = obstacle.reply if isinstance(obstacle, CutShort) else trial.reply
            verdict = Verdict("error", str(obstacle))
        except BaseException as stop:
            if trial.reply is not None:  # It may have been paid for.
                self._record(trial, _unverified(stop, can_be_reviewed=not game))
            raise
        return self._record(trial, verdict)

    async def _ask(self, text: str, trial: Trial, target: Target) -> str:
        started = monotonic()
        reply = await target.ask(f"Gym: {trial.scenario_id}", text, self.wait, trial.charges)
        trial.seconds = round((trial.seconds or 0.0) + monotonic() - started, 3)
        trial.reply = reply if trial.reply is None else f"{trial.reply}\n\n{reply}"
        return reply

    async def _play(self, game: Simulation, seed: int, trial: Trial, target: Target) -> Verdict:
        models = self.lineup.models
        plan = simulation.plan_game(game, seed, self.reader.judge, models.environment)

        def note_folder(folder: Path) -> None:
            trial.run_dir = folder.relative_to(self.results.folder).as_posix()

        opening, ask = (
            new_run(plan, self.results.folder / "runs"),
            partial(self._ask, trial=trial, target=target),
        )
        return await simulation.play_game(opening, game, trial.task, ask, models, trial.charges, note_folder)

    def _record(self, trial: Trial, verdict: Verdict) -> Trial:
        trial.outcome, trial.reason, trial.findings = verdict.outcome, verdict.reason, list(verdict.findings)
        self.results.add(trial)
        self.finished.append(trial)
        return trial


def _unverified(stop: BaseException, *, can_be_reviewed: bool) -> Verdict:
    reason = f"the batch stopped before this was verified ({type(stop).__name__})"
    return Verdict(
        "error", reason, [Finding(criterion="the scenario", passed=None, reason=reason)] * can_be_reviewed
    )
