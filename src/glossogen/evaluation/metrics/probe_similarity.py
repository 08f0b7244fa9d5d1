"""How alike the answers to probes are: within an agent, between agents, and over time."""

from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import combinations, pairwise, product
from statistics import fmean
from typing import Any

from rapidfuzz.distance import Levenshtein

from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.metric import Measurement, agent_values, grouped, round_values
from glossogen.evaluation.probe_files import read_answers

Group = dict[str, Any]


async def protocol_probe_replica_self_similarity(context: MetricContext) -> AsyncIterator[Measurement]:
    """Whether an agent gives the same answer each time."""
    answers = read_answers(context.folder)
    replicas = grouped(
        ((row.agent_id, row.question_id, row.cutoff_round), row.response_text) for row in answers
    )
    groups: list[Group] = [
        {
            "agent_id": agent_id,
            "question_id": question_id,
            "cutoff_round": cutoff,
            "similarity": _similarity(combinations(texts, 2)),
        }
        for (agent_id, question_id, cutoff), texts in replicas.items()
        if len(texts) > 1
    ]
    if groups:
        measurement = _report(context, "protocol_probe_replica_self_similarity", groups)
        agents = grouped((group["agent_id"], group["similarity"]) for group in groups)
        measurement.per_agent = agent_values({agent: fmean(values) for agent, values in agents.items()})
        yield measurement


async def protocol_probe_agent_pair_similarity(context: MetricContext) -> AsyncIterator[Measurement]:
    """Whether agents in the same role give the same answer."""
    answers = read_answers(context.folder)
    questions = grouped(((row.question_id, row.cutoff_round, row.agent_role_filter), row) for row in answers)
    groups: list[Group] = []
    for (question_id, cutoff, role), rows in questions.items():
        agents = grouped((row.agent_id, row.response_text) for row in rows)
        if pairs := [_similarity(product(*pair)) for pair in combinations(agents.values(), 2)]:
            group = {"question_id": question_id, "cutoff_round": cutoff, "agent_role_filter": role}
            groups.append(group | {"agent_ids": sorted(agents), "similarity": fmean(pairs)})
    if groups:
        yield _report(context, "protocol_probe_agent_pair_similarity", groups)


async def protocol_probe_cutoff_trajectory(context: MetricContext) -> AsyncIterator[Measurement]:
    """Whether an agent's answer stays the same from one cutoff to the next."""
    questions = grouped(((row.agent_id, row.question_id), row) for row in read_answers(context.folder))
    steps: list[Group] = []
    for (agent_id, question_id), rows in questions.items():
        texts = grouped((row.cutoff_round, row.response_text) for row in rows)
        for earlier, later in pairwise(sorted(texts, key=lambda cutoff: (cutoff is None, cutoff))):
            step = {"agent_id": agent_id, "question_id": question_id, "earlier": earlier, "later": later}
            steps.append(step | {"similarity": _similarity(product(texts[earlier], texts[later]))})
    if steps:
        measurement = _report(context, "protocol_probe_cutoff_trajectory", steps)
        rounds = grouped((step["later"], step["similarity"]) for step in steps)
        if (at_the_end := rounds.pop(None, None)) and rounds:
            rounds[max(rounds) + 1] = at_the_end
        measurement.per_round = round_values({number: fmean(values) for number, values in rounds.items()})
        yield measurement


def _similarity(pairs: Iterable[Sequence[str]]) -> float:
    return fmean(Levenshtein.normalized_similarity(one, other) for one, other in pairs)


def _report(context: MetricContext, name: str, groups: Sequence[Group]) -> Measurement:
    score = fmean(group["similarity"] for group in groups)
    context.write_sidecar(name, {"score": score, "groups": groups})
    return Measurement(
        metric_name=name,
        score=score,
        score_unit="similarity",
        summary=f"Over {len(groups)} comparisons, which {name}.json lists.",
        n=len(groups),
    )
