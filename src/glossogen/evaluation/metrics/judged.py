"""Metrics for which a judge reads the whole run and notes the rounds that show something."""

from collections.abc import AsyncIterator, Sequence

from pydantic import BaseModel, Field

from glossogen.evaluation.context import ContextMetric, MetricContext, prompt_text
from glossogen.evaluation.metric import Measurement, RoundValue, grouped
from glossogen.evaluation.metrics.evidence import RoundView, round_views, transcript
from glossogen.evaluation.metrics.newcomers import first_arrival


class RoundNote(BaseModel):
    round_number: int
    note: str = Field(description="What this round shows, with a quotation.")


class RoundNotes(BaseModel):
    per_round_notes: list[RoundNote] = Field(description="One for each round that shows it, and no other.")
    explanation: str = Field(description="A sentence or two on the game as a whole.")


def _transcript_metric(name: str) -> ContextMetric:
    async def metric(context: MetricContext) -> AsyncIterator[Measurement]:
        if rounds := transcript(context.run):
            notes = await context.calls.judge(prompt_text(name), {"rounds": rounds}, RoundNotes)
            yield _count_rounds(name, notes, rounds)

    metric.__name__ = name
    return metric


language_strangeness = _transcript_metric("language_strangeness")
slang_emergence = _transcript_metric("slang_emergence")
neologism = _transcript_metric("neologism")
shorthand_codes = _transcript_metric("shorthand_codes")


async def protocol_learned_after_swap(context: MetricContext) -> AsyncIterator[Measurement]:
    """The rounds in which a newcomer used conventions from before it came."""
    if not (arrival := first_arrival(context)):
        return
    sides = grouped((view["round_number"] >= arrival.round_number, view) for view in round_views(context.run))
    if len(sides) == 2:
        name = "protocol_learned_after_swap"
        evidence = {
            "newcomer": arrival.newcomer,
            "newcomer_first_round": arrival.round_number,
            "rounds_before": sides[False],
            "rounds_after": sides[True],
        }
        notes = await context.calls.judge(prompt_text(name), evidence, RoundNotes)
        yield _count_rounds(name, notes, sides[True])


def _count_rounds(name: str, notes: RoundNotes, asked_about: Sequence[RoundView]) -> Measurement:
    """Count the rounds that the judge noted, ignoring repeats and rounds that it was not asked about."""
    numbers = {view["round_number"] for view in asked_about}
    rounds = grouped((each.round_number, each.note) for each in notes.per_round_notes)
    noted = sorted(numbers & rounds.keys())
    return Measurement(
        metric_name=name,
        score=len(noted),
        score_unit="rounds",
        summary=f"In {len(noted)} of {len(numbers)} rounds. {notes.explanation}",
        per_round=[RoundValue(round_number=each, value=1.0, note=" ".join(rounds[each])) for each in noted],
        n=len(numbers),
    )
