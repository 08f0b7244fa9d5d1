"""Qualitative coding of how a team communicated: first with free labels, then against an ontology."""

from collections.abc import AsyncIterator
from typing import Any

from pydantic import BaseModel, Field, create_model

from glossogen.evaluation.context import MetricContext, prompt_text
from glossogen.evaluation.metric import Measurement, Unavailable
from glossogen.evaluation.metrics.evidence import round_views
from glossogen.evaluation.ontology import OPEN_CODING, Ontology, OpenCoding, newest_ontology
from glossogen.support.user_files import read_as

_PRESENCE = "communication_feature_presence"
_THRESHOLD = 0.5


class Presence(BaseModel):
    justification: str
    confidence: float = Field(ge=0, le=1)


async def communication_open_coding(context: MetricContext) -> AsyncIterator[Measurement]:
    """The labels that a judge gives, in its own words, to the team's ways of communicating."""
    if not (rounds := round_views(context.run)):
        return
    coding = await context.calls.judge(prompt_text(OPEN_CODING), {"rounds": rounds}, OpenCoding)
    context.write_sidecar(OPEN_CODING, {**_provenance(context), **coding.model_dump()})
    yield Measurement(
        metric_name=OPEN_CODING,
        score=len(coding.labels),
        score_unit="labels",
        summary=f"Model-labelled: {'; '.join(label.text for label in coding.labels) or 'nothing'}.",
    )


async def communication_feature_presence(context: MetricContext) -> AsyncIterator[Measurement]:
    """The categories of an ontology that a judge finds in the run."""
    if not (rounds := round_views(context.run)):
        return
    if not (path := context.options.ontology_path or newest_ontology(context.folder.resolve().parent)):
        raise Unavailable("needs --ontology-path, or an ontology made by glossogen ontology.")
    categories = read_as(Ontology, path).categories
    # The verdict has a field for each category, so a reply that skips one is retried instead of read as
    # "absent".
    fields: dict[str, Any] = {
        f"category_{index}": (Presence, Field(alias=category.id)) for index, category in enumerate(categories)
    }
    evidence = {"categories": [category.model_dump() for category in categories], "rounds": rounds}
    verdict = await context.calls.judge(prompt_text(_PRESENCE), evidence, create_model("Presences", **fields))
    scores = [{"category_id": each, **score} for each, score in verdict.model_dump(by_alias=True).items()]
    context.write_sidecar(_PRESENCE, {**_provenance(context), "ontology": path.name, "scores": scores})
    present = [score["category_id"] for score in scores if score["confidence"] >= _THRESHOLD]
    yield Measurement(
        metric_name=_PRESENCE,
        score=len(present),
        score_unit="categories",
        summary=f"Of the {len(categories)} in {path.name}: {', '.join(present) or 'none'}.",
        n=len(categories),
    )


def _provenance(context: MetricContext) -> dict[str, object]:
    return {"run_id": context.run.started.run_id, "judge": context.calls.judge_ref}
