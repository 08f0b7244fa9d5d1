"""Carrying out one trial, whatever its kind, and filling in its record."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from glossogen.gym import simulation
from glossogen.gym.dialogue import Transcriber, hold_dialogue
from glossogen.gym.meeting.playing import hold_meeting
from glossogen.gym.scenario import GymScenario
from glossogen.gym.targets.resident import ResidentTarget
from glossogen.gym.targets.target import NoReply
from glossogen.gym.targets.team import Team
from glossogen.gym.tools import state_after
from glossogen.gym.transcript import Step
from glossogen.gym.trial import Finding, Outcome, Trial
from glossogen.gym.verify.reply import Verdict, failure, verify
from glossogen.gym.verify.rules import failures_so_far
from glossogen.gym.verify.sentences import Reader
from glossogen.providers.model import Models
from glossogen.runs.opening import new_run
from glossogen.support.errors import GlossogenError


@dataclass
class Attempt:
    """`case` must come from `GymScenario.drawn`. `folder` is the results folder."""

    case: GymScenario
    team: Team
    trial: Trial
    models: Models
    reader: Reader
    folder: Path
    wait: float

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(f"Gym: {self.case.id}", self.wait, self.trial.charges)

    async def make(self) -> None:
        """However it ends, the trial then holds all that was said."""
        steps, rulings, is_whole = self._transcriber.steps, list[Finding](), False
        try:
            if not (verdict := await self._play()):
                is_whole = True
                verdict = await verify(self.case, steps, self.reader, self.trial.charges, rulings)
        except (NoReply, GlossogenError) as fault:
            verdict = await self._cut_short("no_reply" if isinstance(fault, NoReply) else "error", str(fault))
        except BaseException as stop:
            reason = f"the batch stopped before this was verified ({type(stop).__name__})"
            if not is_whole:
                self._transcriber.note(Step(kind="cut", text=reason))
            to_review = [Finding(criterion="the scenario", passed=None, reason=reason)] if is_whole else []
            self._fill_in(Verdict("error", reason, [*rulings, *to_review]))
            raise
        self._fill_in(verdict)

    async def _play(self) -> Verdict | None:
        """Returns a simulation's verdict, or None for a trial whose transcript is still to be verified."""
        case, lead, runs = self.case, self.team.lead, self.folder / "runs"
        if game := case.verification.simulation:
            plan = simulation.plan_game(
                game, self.trial.seed or 0, self.reader.judge, self.models.environment
            )
            ask = partial(self._transcriber.ask, lead)
            return await simulation.play_game(
                new_run(plan, runs), game, case.task, ask, self.models, self.trial.charges, self._note_run
            )
        if case.roles:
            await hold_meeting(case, self.team.cast, self._transcriber, self.models, runs, self._note_run)
            return None
        watching = (
            lead.watching_mail() if case.mail_checks and isinstance(lead, ResidentTarget) else nullcontext()
        )
        async with watching as mail:
            await hold_dialogue(case, lead, self._transcriber, mail)
        return None

    def _note_run(self, folder: Path) -> None:
        self.trial.run_dir = folder.relative_to(self.folder).as_posix()

    async def _cut_short(self, outcome: Outcome, reason: str) -> Verdict:
        """The verdict on a trial that ended early. It is a fail if the agent had already broken a rule."""
        steps = self._transcriber.steps
        self._transcriber.note(Step(kind="cut", text=reason))
        failed = await asyncio.to_thread(failures_so_far, self.case, steps, last_turn_ended=False)
        return failure(failed) if failed else Verdict(outcome, reason)

    def _fill_in(self, verdict: Verdict) -> None:
        trial, steps, setup = self.trial, self._transcriber.steps, self.case.setup
        trial.outcome, trial.reason, trial.findings = verdict.outcome, verdict.reason, list(verdict.findings)
        trial.seconds = self._transcriber.seconds
        if any(step.kind not in ("prompt", "cut") for step in steps):
            said = (step for step in steps if step.kind == ("answer" if self.case.roles else "reply"))
            trial.reply = "\n\n".join(f"{step.by}: {step.text}" if step.by else step.text for step in said)
        if self.case.is_one_exchange:
            trial.reasoning = "\n\n".join(step.reasoning for step in steps if step.reasoning) or None
        else:
            trial.transcript = steps
            trial.state = state_after(setup.state, setup.tools, steps) if setup.tools else None
