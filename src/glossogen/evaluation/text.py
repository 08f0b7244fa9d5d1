"""Metrics of what was written on the primary channels."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from glossogen.evaluation.metric import Measurement, RoundValue, for_team
from glossogen.models.event import MessageSent
from glossogen.models.recording import Recording


def primary_texts(run: Recording) -> dict[str | None, dict[int, list[str]]]:
    """What senders wrote, before noise, by team and round. Direct messages count too."""
    teams = {channel.channel_id: channel.team_id for channel in run.started.primary_channels}
    texts: defaultdict[str | None, defaultdict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sent in run.of_type(MessageSent):
        channel_id = sent.message.channel_id
        if sent.pristine_text and (channel_id in teams or channel_id.startswith("dm:")):
            texts[teams.get(channel_id, sent.team_id)][sent.round_number].append(sent.pristine_text)
    return {team: dict(texts[team]) for team in sorted(texts, key=lambda team: team or "")}


def mean_chars_per_round(run: Recording) -> Iterator[Measurement]:
    """Characters sent in a round, averaged over the rounds that have messages."""
    for team, rounds in primary_texts(run).items():
        per_round = [
            RoundValue(round_number=number, value=sum(map(len, texts))) for number, texts in rounds.items()
        ]
        yield Measurement(
            metric_name=for_team("mean_chars_per_round", team),
            score=fmean(each.value for each in per_round),
            score_unit="chars/round",
            summary=f"Over {len(rounds)} rounds with messages.",
            per_round=per_round,
        )


def mean_chars_per_message(run: Recording) -> Iterator[Measurement]:
    """The mean length of a message, all rounds pooled."""
    for team, rounds in primary_texts(run).items():
        lengths = [len(text) for texts in rounds.values() for text in texts]
        yield Measurement(
            metric_name=for_team("mean_chars_per_message", team),
            score=fmean(lengths),
            score_unit="chars/message",
            summary=f"Over {len(lengths)} messages.",
            per_round=[
                RoundValue(round_number=number, value=fmean(map(len, texts)))
                for number, texts in rounds.items()
            ],
        )
