"""Putting a run's recorded submissions, or labelled pairs, to a judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from glossogen.authoring.judging import Judge
from glossogen.authoring.staged import StagedScenario, Verdict
from glossogen.authoring.templates import render
from glossogen.catalog.judges import judges_of
from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.calls import Calls, each_answer
from glossogen.evaluation.labelled_pairs import LabelledPair
from glossogen.evaluation.submissions import submissions
from glossogen.journal.legacy import LEGACY_FORMAT, recorder
from glossogen.models.recording import Recording
from glossogen.models.values import RULES
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.statistics import cohens_kappa

V = TypeVar("V", bound=BaseModel)

_PROSE = (str, list[str])


@dataclass(frozen=True)
class Comparison:
    """A recorded verdict beside a new one, `again`, which is None if the new judge gave none.

    `compared_on` names the verdict's fields other than free text, and `differs_on` those that changed.
    """

    round_number: int
    agent_id: str
    shown: dict[str, Any]
    recorded_by: str
    recorded: dict[str, Any]
    again: dict[str, Any] | None
    compared_on: list[str]
    differs_on: list[str]


async def rejudge(run: Recording, calls: Calls, instructions: str | None = None) -> list[Comparison]:
    """Judge a run's submissions again. A model gets the recorded instructions, unless others are given."""
    if run.started.format_version == LEGACY_FORMAT:
        program = recorder(run.started.package_version)
        raise InputError(f"{program} recorded this run, and did not log what its judge was shown.")
    if not (judged := list(submissions(run))):
        raise InputError(f"{run.started.run_id} holds no judged submission.")
    judges = judges_of(load_scenario(run.started.scenario_name))
    if gone := {question.judge for question, _ in judged} - judges.keys():
        raise InputError(
            *(f"{run.started.scenario_name}: {unknown_name('judge', each, judges)}" for each in gone)
        )

    verdicts = await each_answer(
        _ask(calls, judges[each.judge], instructions or each.instructions, each.shown, each.key)
        for each, _ in judged
    )
    return [
        Comparison(
            round_number=question.round_number,
            agent_id=question.agent_id,
            shown=question.shown,
            recorded_by=recorded.model,
            recorded=recorded.verdict,
            again=verdict.model_dump(mode="json") if verdict else None,
            compared_on=_compared_fields(judges[question.judge].verdict),
            differs_on=list(_differences(recorded.verdict, verdict)) if verdict else [],
        )
        for (question, recorded), verdict in zip(judged, verdicts, strict=True)
    ]


async def judge_pairs(
    scenario_name: str, pairs: Sequence[LabelledPair], calls: Calls, instructions: str | None = None
) -> list[Verdict | None]:
    """Judge labelled pairs. A model gets the scenario's latest instructions, unless others are given."""
    scenario = load_scenario(scenario_name)
    if not issubclass(scenario, StagedScenario):
        raise InputError(f"{scenario_name} has no judge that compares an action with an expected procedure.")
    judge = scenario.action_judge
    text = instructions or render(scenario.prompts_folder(), [judge.revised or judge.template], {})
    shown = ({"expected": pair.expected, "action": pair.action} for pair in pairs)
    return await each_answer(_ask(calls, judge, text, each, {}) for each in shown)


async def _ask(
    calls: Calls, judge: Judge[V], instructions: str, shown: Mapping[str, Any], key: Mapping[str, Any]
) -> V:
    if calls.judge_ref and calls.judge_ref.provider == RULES:
        return judge.rules(**shown, **key)
    return await calls.judge(instructions, shown, judge.verdict)


def kappa_of(comparisons: Sequence[Comparison]) -> float | None:
    """Cohen's kappa of the two judges. Verdicts that differ only in free text fall in one category."""

    def category(verdict: Mapping[str, Any], fields: Sequence[str]) -> str:
        return repr([_in_any_order(verdict.get(name)) for name in fields])

    return cohens_kappa(
        [
            (category(each.recorded, each.compared_on), category(each.again, each.compared_on))
            for each in comparisons
            if each.again is not None
        ]
    )


def _compared_fields(verdict: type[BaseModel]) -> list[str]:
    fields = verdict.model_fields
    return [name for name, field in fields.items() if field.annotation not in _PROSE] or list(fields)


def _differences(recorded: dict[str, Any], verdict: BaseModel) -> Iterator[str]:
    again = verdict.model_dump(mode="json")
    for name in _compared_fields(type(verdict)):
        if _in_any_order(recorded.get(name)) != _in_any_order(again[name]):
            yield name


def _in_any_order(value: object) -> object:
    return sorted(set(map(repr, value))) if isinstance(value, list) else value
