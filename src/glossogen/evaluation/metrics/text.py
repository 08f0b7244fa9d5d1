"""Statistics of what was written on the primary channels."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import log2
from statistics import fmean

from glossogen.evaluation.metric import Measurement, agent_values, for_team, grouped, round_values
from glossogen.evaluation.metrics.speech import primary_messages
from glossogen.models.event import MessageSent
from glossogen.models.recording import Recording


def two_level_mean(name: str, unit: str, values: Iterable[tuple[int, float]]) -> Iterator[Measurement]:
    """Given a round and a value for each message, average within each round, and then over the rounds."""
    rounds = grouped(values)
    if means := {number: fmean(each) for number, each in rounds.items()}:
        yield Measurement(
            metric_name=name,
            score=fmean(means.values()),
            score_unit=unit,
            summary=f"Over {sum(map(len, rounds.values()))} messages in {len(rounds)} rounds.",
            per_round=round_values(means),
        )


def score_messages(
    run: Recording, name: str, unit: str, score: Callable[[str], float | None]
) -> Iterator[Measurement]:
    """Score each message as it was written, and average for each team. A score of None is left out."""
    for team, messages in primary_messages(run).items():
        scores = ((sent.round_number, score(sent.pristine_text)) for sent in messages)
        scored = ((number, value) for number, value in scores if value is not None)
        yield from two_level_mean(for_team(name, team), unit, scored)


def mean_chars_per_round(run: Recording) -> Iterator[Measurement]:
    """Characters sent in a round, averaged over the rounds that have messages."""
    return _mean_per_round(run, "mean_chars_per_round", "chars/round", lambda sent: len(sent.pristine_text))


def mean_bits_per_round(run: Recording) -> Iterator[Measurement]:
    """Bits of UTF-8 sent in a round. A character outside ASCII counts two to four times as much."""
    return _mean_per_round(
        run, "mean_bits_per_round", "bits/round", lambda sent: 8 * len(sent.pristine_text.encode())
    )


def _mean_per_round(
    run: Recording, name: str, unit: str, size: Callable[[MessageSent], int]
) -> Iterator[Measurement]:
    for team, messages in primary_messages(run).items():
        rounds = grouped((sent.round_number, size(sent)) for sent in messages)
        agents = grouped((sent.message.sender_agent_id, size(sent)) for sent in messages)
        yield Measurement(
            metric_name=for_team(name, team),
            score=fmean(map(sum, rounds.values())),
            score_unit=unit,
            summary=f"Over {len(rounds)} rounds with messages.",
            per_round=round_values({number: sum(lengths) for number, lengths in rounds.items()}),
            per_agent=agent_values({agent: sum(lengths) / len(rounds) for agent, lengths in agents.items()}),
        )


def mean_chars_per_message(run: Recording) -> Iterator[Measurement]:
    """The mean length of a message, all rounds pooled."""
    for team, messages in primary_messages(run).items():
        rounds = grouped((sent.round_number, len(sent.pristine_text)) for sent in messages)
        agents = grouped((sent.message.sender_agent_id, len(sent.pristine_text)) for sent in messages)
        yield Measurement(
            metric_name=for_team("mean_chars_per_message", team),
            score=fmean(len(sent.pristine_text) for sent in messages),
            score_unit="chars/message",
            summary=f"Over {len(messages)} messages.",
            per_round=round_values({number: fmean(lengths) for number, lengths in rounds.items()}),
            per_agent=agent_values({agent: fmean(lengths) for agent, lengths in agents.items()}),
        )


def message_entropy(run: Recording) -> Iterator[Measurement]:
    """The entropy of a message's own character frequencies."""

    def bits(text: str) -> float:
        return sum(count / len(text) * log2(len(text) / count) for count in Counter(text).values())

    return score_messages(run, "message_entropy", "bits/char", bits)


def gzip_compression_ratio(run: Recording) -> Iterator[Measurement]:
    """A message's size under raw DEFLATE over its size in UTF-8."""

    def ratio(text: str) -> float:
        return len(zlib.compress(text.encode(), level=9, wbits=-15)) / len(text.encode())

    return score_messages(run, "gzip_compression_ratio", "compressed/original", ratio)
