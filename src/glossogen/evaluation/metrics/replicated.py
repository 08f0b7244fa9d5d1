"""Metrics for which a judge counts or rates, three times over."""

from collections.abc import AsyncIterator, Sequence
from statistics import fmean

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt

from glossogen.evaluation.calls import each_answer
from glossogen.evaluation.context import MetricContext, prompt_text
from glossogen.evaluation.metric import Measurement, for_team, grouped, round_values
from glossogen.evaluation.metrics.evidence import transcript
from glossogen.evaluation.metrics.speech import primary_messages
from glossogen.evaluation.metrics.text import two_level_mean
from glossogen.models.event import MessageSent
from glossogen.support.storage import write_rows

_REPLICAS = 3


class RoundCounts(BaseModel):
    round_number: int
    dialog_count: NonNegativeInt
    retransmission_request_count: NonNegativeInt


class DialogCounts(BaseModel):
    per_round_counts: list[RoundCounts]


class Repetition(BaseModel):
    message_number: int
    repetition_factor: FiniteFloat = Field(description="1 if everything is said once.")


class Repetitions(BaseModel):
    per_message: list[Repetition] = Field(description="One for every message.")

    def by_number(self) -> dict[int, float]:
        return {each.message_number: each.repetition_factor for each in self.per_message}


async def dialog_retransmission(context: MetricContext) -> AsyncIterator[Measurement]:
    """Messages a round that clarify or coordinate, and that ask for something to be sent again."""
    if not (rounds := transcript(context.run)):
        return
    instructions = prompt_text("dialog_retransmission")
    answers = await each_answer(
        context.calls.judge(instructions, {"rounds": rounds}, DialogCounts, replica)
        for replica in range(_REPLICAS)
    )
    replicas = [{each.round_number: each for each in answer.per_round_counts} for answer in answers if answer]
    for name in ("dialog_count", "retransmission_request_count"):
        means = {
            number: fmean(getattr(counts[number], name) if number in counts else 0 for counts in replicas)
            for number in (view["round_number"] for view in rounds)
        }
        yield Measurement(
            metric_name=name,
            score=fmean(means.values()),
            score_unit="messages/round",
            summary=f"Over {len(rounds)} rounds with messages, from {len(replicas)} of {_REPLICAS} replicas.",
            per_round=round_values({number: mean for number, mean in means.items() if mean > 0}),
        )


async def language_repetition(context: MetricContext) -> AsyncIterator[Measurement]:
    """How many times a message encodes its information."""
    teams = primary_messages(context.run)
    rounds = grouped(((team, sent.round_number), sent) for team in teams for sent in teams[team])
    asked = [(messages, replica) for messages in rounds.values() for replica in range(_REPLICAS)]
    instructions = prompt_text("language_repetition")
    answers = await each_answer(
        context.calls.judge(instructions, {"messages": _numbered(messages)}, Repetitions, replica)
        for messages, replica in asked
    )
    factors = grouped(
        (messages[number - 1].seq, max(factor, 1.0))
        for (messages, _), answer in zip(asked, answers, strict=True)
        if answer
        for number, factor in answer.by_number().items()
        if 1 <= number <= len(messages)
    )
    rows = []
    for team, messages in teams.items():
        rated = [sent for sent in messages if sent.seq in factors]
        rows += [_row(sent, factors[sent.seq]) for sent in rated]
        values = ((sent.round_number, fmean(factors[sent.seq])) for sent in rated)
        for measurement in two_level_mean(for_team("language_repetition", team), "encodings/message", values):
            if unrated := len(messages) - len(rated):
                measurement.summary += f" The judge left {unrated} more unrated."
            yield measurement
    if rows:
        write_rows(context.folder / "language_repetition_messages.jsonl", rows)


def _numbered(messages: Sequence[MessageSent]) -> list[dict[str, object]]:
    return [
        {"message_number": number, "sender": sent.message.sender_agent_id, "text": sent.pristine_text}
        for number, sent in enumerate(messages, start=1)
    ]


def _row(sent: MessageSent, factors: Sequence[float]) -> dict[str, object]:
    return sent.message.model_dump(include={"message_id", "channel_id", "sender_agent_id"}) | {
        "round_number": sent.round_number,
        "text": sent.pristine_text,
        "repetition_factor": fmean(factors),
        "replica_factors": factors,
    }
