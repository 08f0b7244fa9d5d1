"""Checking that a scenario can be passed, and cannot be passed by doing nothing."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from glossogen.gym import simulation
from glossogen.gym.library import read_scenario
from glossogen.gym.scenario import GymScenario, Simulation
from glossogen.gym.tiers import TIERS
from glossogen.gym.trial import BY_RULE
from glossogen.gym.verify.matching import as_text
from glossogen.gym.verify.reply import Verdict, verify
from glossogen.gym.verify.sentences import Reader
from glossogen.providers.model import Models
from glossogen.runs.opening import new_run
from glossogen.support.errors import InputError

_EMPTY, _ECHO, _EXAMPLE = "an empty reply", "an echo of the task", "the example answer"
_STAND_IN, _REFERENCE = "expected_output, taken as the answer,", "the reference team"
_SEEDS_TRIED = 3


@dataclass
class Validation:
    """`unconfirmed` holds what could not be checked, such as a sentence with no judge to read it."""

    path: Path
    scenario_id: str | None = None
    problems: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    judge_failed: bool = False


async def validate(path: Path, reader: Reader, models: Models) -> Validation:
    found = Validation(path)
    try:
        scenario = read_scenario(path)
        found.scenario_id = scenario.id
        game = scenario.verification.simulation
        async for tried, verdict in (
            _games(game, scenario.task, reader, models) if game else _replies(scenario, reader)
        ):
            should_pass = tried not in (_EMPTY, _ECHO)
            if verdict.outcome == "pass" and not should_pass:
                found.problems.append(f"{tried} would pass. Check something that it lacks.")
            elif verdict.outcome == "fail" and should_pass:
                (found.unconfirmed if tried == _STAND_IN else found.problems).append(
                    f"{tried} fails: {verdict.reason}"
                )
            elif verdict.outcome == "error" and (broken := _broken_checks(verdict)):
                found.problems += (f"a check breaks on {tried}: {each}" for each in broken)
            elif verdict.outcome not in ("pass", "fail"):
                found.judge_failed |= verdict.outcome == "error"
                found.unconfirmed.append(f"{tried} has no verdict: {verdict.reason}")
    except InputError as error:
        found.problems += error.problems
    found.problems = list(dict.fromkeys(found.problems))
    return found


def _broken_checks(verdict: Verdict) -> list[str]:
    """Such a reply from an agent would be an `error`, and so drop out of its pass rate."""
    return [each.reason for each in verdict.findings if each.passed is None and each.by == BY_RULE]


async def _replies(scenario: GymScenario, reader: Reader) -> AsyncIterator[tuple[str, Verdict]]:
    ladder = (scenario.at_rung(tier).drawn(seed) for tier in TIERS for seed in range(_SEEDS_TRIED))
    for case in ladder if scenario.generator else [scenario]:
        checks = case.verification
        replies = {_EMPTY: "", _ECHO: case.task}
        if checks.example_answer is not None:
            replies[_EXAMPLE] = as_text(checks.example_answer)
        elif checks.expects_output:
            replies[_STAND_IN] = as_text(checks.expected_output)
        else:
            yield _EXAMPLE, Verdict("needs_review", "verification.example_answer is not given")
        for tried, reply in replies.items():
            yield tried, await verify(case, reply, reader, [])


async def _games(
    game: Simulation, task: str, reader: Reader, models: Models
) -> AsyncIterator[tuple[str, Verdict]]:
    async def say_nothing(text: str) -> str:
        return ""

    for tried in (_EMPTY, _REFERENCE):
        plan = simulation.plan_game(game, 0, reader.judge, models.environment, seated=tried == _EMPTY)
        with TemporaryDirectory() as folder:
            verdict = await simulation.play_game(
                new_run(plan, Path(folder)), game, task, say_nothing, models, []
            )
        yield tried, verdict
