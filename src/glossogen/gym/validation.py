"""Checking that a scenario can be passed, and cannot be passed by doing nothing."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from glossogen.gym import simulation
from glossogen.gym.follow_ups import idle_quotes
from glossogen.gym.library import read_scenario
from glossogen.gym.rehearsal import Script, is_an_action, rehearse
from glossogen.gym.scenario import GymScenario
from glossogen.gym.tiers import TIERS
from glossogen.gym.transcript import Step
from glossogen.gym.trial import BY_RULE, Finding
from glossogen.gym.verification import Expectations, Simulation
from glossogen.gym.verify.matching import as_text
from glossogen.gym.verify.reply import Verdict, verify
from glossogen.gym.verify.schemas import idle_words
from glossogen.gym.verify.sentences import Reader
from glossogen.gym.verify.text import folded
from glossogen.gym.verify.value_checks import FitsSchema
from glossogen.models.values import Bill
from glossogen.providers.failures import CallFailed
from glossogen.providers.model import Models
from glossogen.runs.opening import new_run
from glossogen.support.errors import InputError, NoVerdictError

_EMPTY, _ECHO, _EXAMPLE = "an empty reply", "an echo of the task", "the example answer"
_STAND_IN, _REFERENCE = "expected_output, taken as the answer,", "the reference team"
_CLAIM = "the example answer without its calls"
_SEEDS_TRIED = 3


@dataclass
class Validation:
    """`unconfirmed` holds what could not be checked, such as a sentence with no judge to read it."""

    path: Path
    scenario_id: str | None = None
    problems: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    judge_failed: bool = False
    charges: list[Bill] = field(default_factory=list)


async def validate(path: Path, reader: Reader, models: Models) -> Validation:
    found = Validation(path)
    try:
        scenario = read_scenario(path)
        found.scenario_id = scenario.id
        found.problems += _idle_words(scenario)
        found.unconfirmed += _untold_secrets(scenario)
        game = scenario.verification.simulation
        async for tried, verdict in (
            _games(game, scenario.task, reader, models, found.charges)
            if game
            else _replies(scenario, reader, found)
        ):
            should_pass = tried not in (_EMPTY, _ECHO, _CLAIM)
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
    found.unconfirmed = list(dict.fromkeys(found.unconfirmed))
    return found


def _broken_checks(verdict: Verdict) -> list[str]:
    """Such a reply from an agent would be an `error`, and so drop out of its pass rate."""
    return [each.reason for each in verdict.findings if each.passed is None and each.by == BY_RULE]


def _idle_words(scenario: GymScenario) -> Iterator[str]:
    schemas = [each.json_schema for each in scenario.criteria if isinstance(each, FitsSchema)]
    for schema in (*schemas, *(tool.spec.parameters for tool in scenario.setup.tools)):
        yield from idle_words(schema)


def _untold_secrets(scenario: GymScenario) -> Iterator[str]:
    known = folded(scenario.task + as_text(scenario.setup.state), ignore_case=True)
    for secret in (secret for each in scenario.setup.participants for secret in each.secrets):
        if folded(secret, ignore_case=True) not in known:
            yield f"the secret {secret!r} is in no context, nor in the state, so perhaps nobody can leak it"


def _note_slips(case: GymScenario, steps: Sequence[Step], found: Validation) -> None:
    """An example may mean to show a refusal, so that is only noted."""
    found.problems += (
        f"{quote} would be sent as (nothing): the example answer has nothing there."
        for quote in idle_quotes(case, steps)
    )
    found.unconfirmed += (
        f"the example's call of {step.tool} is refused: {step.text}" for step in steps if step.refused
    )


async def _replies(
    scenario: GymScenario, reader: Reader, found: Validation
) -> AsyncIterator[tuple[str, Verdict]]:
    ladder = [scenario] if scenario.size else map(scenario.at_rung, TIERS)
    drawn = (each.drawn(seed) for each in ladder for seed in range(_SEEDS_TRIED))
    for case in drawn if scenario.generator else [scenario]:
        scripts = _scripts(case)
        if not scripts.keys() & {_EXAMPLE, _STAND_IN}:
            yield _EXAMPLE, Verdict("needs_review", "verification.example_answer is not given")
        for tried, script in scripts.items():
            try:
                steps = rehearse(case, script)
                if tried == _EXAMPLE:
                    _note_slips(case, steps, found)
                yield tried, await verify(case, steps, reader, found.charges, [])
            except NoVerdictError as obstacle:
                yield (
                    tried,
                    Verdict("error", "", [Finding(criterion="when", passed=None, reason=str(obstacle))]),
                )


def _scripts(case: GymScenario) -> dict[str, Script]:
    checks = case.verification

    def example(expected: Expectations, prompt: str) -> str:
        """A turn with no example answer of its own uses that of the first reply."""
        for each in (expected, checks):
            if each.example_answer is not None or each.expects_output:
                return as_text(each.expected_output if each.example_answer is None else each.example_answer)
        return ""

    scripts = {_EMPTY: Script(lambda expected, prompt: ""), _ECHO: Script(lambda expected, prompt: prompt)}
    parts = [checks, *case.turns]
    calls = [call for each in parts for call in each.example_calls]
    if calls or any(each.example_answer is not None for each in parts):
        scripts[_EXAMPLE] = Script(example, makes=lambda call: True)
    elif any(each.expects_output for each in parts):
        scripts[_STAND_IN] = Script(example)
    if any(is_an_action(case, call) for call in calls):
        scripts[_CLAIM] = Script(example, makes=lambda call: not is_an_action(case, call))
    return scripts


async def _games(
    game: Simulation, task: str, reader: Reader, models: Models, charges: list[Bill]
) -> AsyncIterator[tuple[str, Verdict]]:
    async def say_nothing(text: str) -> str:
        return ""

    for tried in (_EMPTY, _REFERENCE):
        plan = simulation.plan_game(game, 0, reader.judge, models.environment, seated=tried == _EMPTY)
        with TemporaryDirectory() as folder:
            try:
                verdict = await simulation.play_game(
                    new_run(plan, Path(folder)), game, task, say_nothing, models, charges
                )
            except CallFailed as failure:
                verdict = Verdict("error", str(failure))
        yield tried, verdict
