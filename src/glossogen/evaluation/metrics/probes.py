"""Questions put to each seat's own model, over its history, outside the game."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.templates import render
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.calls import each_answer
from glossogen.evaluation.context import MetricContext, prompt_text
from glossogen.evaluation.metric import AgentValue, Measurement, agent_values
from glossogen.evaluation.probe_files import ANSWERS_FILE, BANK_FILE, ProbeAnswer, read_answers, read_bank
from glossogen.evaluation.questioning import FrozenAgent, frozen_agents
from glossogen.models.recording import Recording
from glossogen.support.storage import append_rows, write_rows

_EXPLANATIONS_FILE = "protocol_explanation_responses.jsonl"


@dataclass(frozen=True)
class _Script:
    """A scenario's wording of the questions."""

    prompts: Path
    bank: Path
    roles: dict[str, str]

    def wording(self, agent_id: str, kind: str, inputs: dict[str, Any]) -> str:
        return render(self.prompts, self._templates(agent_id, kind), inputs)

    def has(self, agent_id: str, kind: str) -> bool:
        return any((self.prompts / name).is_file() for name in self._templates(agent_id, kind))

    def _templates(self, agent_id: str, kind: str) -> list[str]:
        return [f"{self.roles.get(agent_id, agent_id)}_{kind}.jinja", f"{kind}.jinja"]


async def protocol_explanation(context: MetricContext) -> AsyncIterator[Measurement]:
    """The agents that described their protocol when asked."""
    if not (subjects := list(frozen_agents(context.run, context.calls, context.options.probe_round))):
        return
    script = _script(context)
    questions = [
        script.wording(each.agent_id, "explain", {})
        if script and script.has(each.agent_id, "explain")
        else prompt_text("explain")
        for each in subjects
    ]
    texts = await each_answer(
        each.ask(context.calls, text) for each, text in zip(subjects, questions, strict=True)
    )
    rows = [
        {
            "agent_id": subject.agent_id,
            **subject.player.model_dump(),
            "cutoff_round": context.options.probe_round,
            "prompt_text": question,
            "description_text": text,
        }
        for subject, question, text in zip(subjects, questions, texts, strict=True)
        if text is not None
    ]
    write_rows(context.folder / _EXPLANATIONS_FILE, rows)
    yield Measurement(
        metric_name="protocol_explanation",
        score=len(rows),
        score_unit="agents",
        summary=f"{len(rows)} of {len(subjects)} answered: see {_EXPLANATIONS_FILE}.",
        per_agent=[
            AgentValue(agent_id=row["agent_id"], value=1.0, note=row["description_text"]) for row in rows
        ],
    )


async def protocol_probe(context: MetricContext) -> AsyncIterator[Measurement]:
    """What each agent says that it would send in the cases of the scenario's question bank."""
    subjects = list(frozen_agents(context.run, context.calls, context.options.probe_round))
    if not (subjects and (script := _script(context)) and script.bank.is_file()):
        return
    asked = list(_blank_answers(context, script, subjects))
    texts = await each_answer(
        each.ask(context.calls, row.prompt_text, row.replica_index) for each, row in asked
    )
    rows = [
        row.model_copy(update={"response_text": text})
        for (_, row), text in zip(asked, texts, strict=True)
        if text is not None
    ]
    if rows:
        append_rows(context.folder / ANSWERS_FILE, rows)
        yield Measurement(
            metric_name="protocol_probe",
            score=len(rows),
            score_unit="responses",
            summary=f"{len(rows)} of {len(asked)} were answered, and added to {ANSWERS_FILE}.",
            per_agent=agent_values(Counter(row.agent_id for row in rows)),
        )


def _blank_answers(
    context: MetricContext, script: _Script, subjects: Sequence[FrozenAgent]
) -> Iterator[tuple[FrozenAgent, ProbeAnswer]]:
    """Yield each question to ask, as a row with no response yet.

    Replica numbers continue from those in the file. Otherwise a cached answer would be added twice, and would
    look like agreement.
    """
    cutoff = context.options.probe_round
    earlier = [row for row in read_answers(context.folder) if row.cutoff_round == cutoff]
    first = max((row.replica_index + 1 for row in earlier), default=0)
    for question, subject in product(read_bank(script.bank), subjects):
        if script.roles.get(subject.agent_id) == question.agent_role_filter:
            for replica in range(first, first + (context.options.probe_replicas or 0)):
                yield (
                    subject,
                    ProbeAnswer(
                        agent_id=subject.agent_id,
                        **subject.player.model_dump(),
                        question_id=question.id,
                        agent_role_filter=question.agent_role_filter,
                        cutoff_round=cutoff,
                        replica_index=replica,
                        prompt_text=script.wording(subject.agent_id, "probe", question.inputs),
                        response_text="",
                    ),
                )


def _script(context: MetricContext) -> _Script | None:
    scenario = context.scenario or _installed_scenario(context.run)
    if scenario is None:
        return None
    roles = {seat.id: seat.role for seat in scenario.seats()}
    return _Script(scenario.prompts_folder(), scenario.folder() / BANK_FILE, roles)


def _installed_scenario(run: Recording) -> AnyScenario | None:
    if run.started.scenario_name not in scenario_entry_points():
        return None
    scenario = load_scenario(run.started.scenario_name)
    knobs = scenario.knobs_class()
    # An older run may have knobs that are gone, and its schedule has no bearing on who sits where.
    kept = knobs.model_fields.keys() - {"scheduled_events"}
    config = run.started.scenario_config
    return scenario(knobs.model_validate({name: config[name] for name in kept & config.keys()}))
