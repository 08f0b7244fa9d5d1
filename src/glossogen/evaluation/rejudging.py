"""Putting a run's recorded submissions to another judge."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from glossogen.authoring.judging import Judge
from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.calls import Calls, each_answer
from glossogen.journal.legacy import LEGACY_FORMAT
from glossogen.models.event import JudgeAsked, JudgeVerdictReceived
from glossogen.models.recording import Recording
from glossogen.models.values import RULES
from glossogen.support.errors import InputError, unknown_name

_PROSE = (str, list[str])


@dataclass(frozen=True)
class Comparison:
    """`again` is None if the new judge gave no verdict. `differs_on` leaves out fields of free text."""

    round_number: int
    agent_id: str
    shown: dict[str, Any]
    recorded_by: str
    recorded: dict[str, Any]
    again: dict[str, Any] | None
    differs_on: list[str]


async def rejudge(run: Recording, calls: Calls, instructions: str | None = None) -> list[Comparison]:
    """A model reads what the first judge read, unless `instructions` replace the recorded ones."""
    if run.started.format_version == LEGACY_FORMAT:
        raise InputError("GlossoGen 0.5 recorded this run, and did not log what its judge was shown.")
    if not (submissions := list(_submissions(run))):
        raise InputError(f"{run.started.run_id} holds no judged submission.")
    judges = _judges_of(run.started.scenario_name)
    if gone := {question.judge for question, _ in submissions} - judges.keys():
        raise InputError(
            *(f"{run.started.scenario_name}: {unknown_name('judge', each, judges)}" for each in gone)
        )

    async def ask(question: JudgeAsked) -> BaseModel:
        judge = judges[question.judge]
        if calls.judge_ref and calls.judge_ref.provider == RULES:
            return judge.rules(**question.shown, **question.key)
        return await calls.judge(instructions or question.instructions, question.shown, judge.verdict)

    verdicts = await each_answer(ask(question) for question, _ in submissions)
    return [
        Comparison(
            round_number=question.round_number,
            agent_id=question.agent_id,
            shown=question.shown,
            recorded_by=recorded.model,
            recorded=recorded.verdict,
            again=verdict.model_dump(mode="json") if verdict else None,
            differs_on=list(_differences(recorded.verdict, verdict)) if verdict else [],
        )
        for (question, recorded), verdict in zip(submissions, verdicts, strict=True)
    ]


def _submissions(run: Recording) -> Iterator[tuple[JudgeAsked, JudgeVerdictReceived]]:
    """The engine has one question open at a time."""
    question = None
    for event in run.events:
        if isinstance(event, JudgeAsked):
            question = event
        elif isinstance(event, JudgeVerdictReceived) and question:
            yield question, event


def _judges_of(scenario_name: str) -> dict[str, Judge[BaseModel]]:
    """By template: those that the scenario's class, or a module of its package, has a name for."""
    classes = load_scenario(scenario_name).__mro__
    packages = {each.__module__.rpartition(".")[0] or each.__module__ for each in classes}
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name in packages or name.rpartition(".")[0] in packages
    ]
    named = (value for owner in (*modules, *reversed(classes)) for value in vars(owner).values())
    return {value.template: value for value in named if isinstance(value, Judge)}


def _differences(recorded: dict[str, Any], verdict: BaseModel) -> Iterator[str]:
    again = verdict.model_dump(mode="json")
    fields = type(verdict).model_fields
    decisive = [name for name, field in fields.items() if field.annotation not in _PROSE] or list(fields)
    return (name for name in decisive if _in_any_order(recorded.get(name)) != _in_any_order(again[name]))


def _in_any_order(value: object) -> object:
    return set(map(repr, value)) if isinstance(value, list) else value
