"""The words that a team keeps using: when each came, who took it up, and what it seems to mean."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from glossogen.evaluation.compositionality import mutual_information
from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.language.dictionary import dictionary_of
from glossogen.evaluation.metric import Measurement, RoundValue, agent_values, for_team, grouped
from glossogen.evaluation.metrics.speech import Utterance, primary_messages, utterances
from glossogen.models.event import MessageSent
from glossogen.models.recording import Recording

_TOKEN = re.compile(r"""\w+|[^\w\s.,;:'"()]+""")
_LISTED_IN_A_NOTE = 20
_NO_INFORMATION = 1e-9


class Prediction(BaseModel):
    """What a token seems to mean.

    `precision` is the share of the seat's `uses` that came while `attribute` had `value`.
    """

    agent_id: str
    attribute: int
    value: str
    uses: int
    precision: float
    bits: float


class Entry(BaseModel):
    """`taken_up_by` holds the round in which each other agent first used it."""

    team_id: str | None
    token: str
    messages: int
    first_round: int
    first_used_by: str
    taken_up_by: dict[str, int]
    predicts: Prediction | None


async def lexicon(context: MetricContext) -> AsyncIterator[Measurement]:
    """The tokens that occur in two messages or more."""
    teams = lexicon_of(context.run)
    if teams:
        context.write_sidecar("lexicon", {"tokens": [entry for each in teams.values() for entry in each]})
    for team, entries in teams.items():
        new_tokens = grouped((entry.first_round, entry.token) for entry in entries)
        shared = sum(bool(entry.taken_up_by) for entry in entries)
        yield Measurement(
            metric_name=for_team("lexicon", team),
            score=len(entries),
            score_unit="tokens",
            summary=f"{shared} were taken up by another agent. lexicon.json lists them all.",
            per_round=[
                RoundValue(round_number=number, value=len(tokens), note=" ".join(tokens[:_LISTED_IN_A_NOTE]))
                for number, tokens in sorted(new_tokens.items())
            ],
            per_agent=agent_values(Counter(entry.first_used_by for entry in entries)),
        )


def lexicon_of(run: Recording) -> dict[str | None, list[Entry]]:
    said = utterances(run)
    forms = grouped((entry.agent_id, entry.form) for entry in dictionary_of(run).entries)
    return {
        team: _entries(team, messages, [each for each in said if each.team_id == team], forms)
        for team, messages in primary_messages(run).items()
    }


def _tokens(text: str) -> dict[str, None]:
    return dict.fromkeys(_TOKEN.findall(text))


def _entries(
    team: str | None,
    messages: Sequence[MessageSent],
    said: Sequence[Utterance],
    forms: Mapping[str, list[str]],
) -> list[Entry]:
    """An entry for each token that recurs.

    If a seat has dictionary `forms`, only a token made of the characters of one of them can predict a value.
    """
    uses = grouped((token, sent) for sent in messages for token in _tokens(sent.pristine_text))
    recurring = sorted((token for token in uses if len(uses[token]) > 1), key=lambda token: -len(uses[token]))
    seats = grouped((each.agent_id, each) for each in said).values()
    predictions = grouped(
        (token, prediction)
        for seat in seats
        for token, prediction in _predictions(recurring, seat)
        if any(set(token) == set(form) for form in forms.get(prediction.agent_id, [token]))
    )
    entries = []
    for token in recurring:
        by_agent = grouped((sent.message.sender_agent_id, sent.round_number) for sent in uses[token])
        (first_user, first_round), *others = ((agent, rounds[0]) for agent, rounds in by_agent.items())
        entries.append(
            Entry(
                team_id=team,
                token=token,
                messages=len(uses[token]),
                first_round=first_round,
                first_used_by=first_user,
                taken_up_by=dict(others),
                predicts=max(predictions.get(token, ()), key=lambda each: each.bits, default=None),
            )
        )
    return entries


def _predictions(tokens: Sequence[str], said: Sequence[Utterance]) -> Iterator[tuple[str, Prediction]]:
    """For each token of one seat, the value that it says most about, of those that it makes likelier."""
    facts = list(dict.fromkeys(fact for each in said for fact in enumerate(each.meaning)))
    if not facts:
        return
    holds = np.array([[each.meaning[at : at + 1] == (value,) for each in said] for at, value in facts], int)
    bags = [_tokens(" ".join(each.texts)) for each in said]
    for token in tokens:
        used = np.array([token in bag for bag in bags], int)
        if used.sum() < 2:
            continue
        precision = holds @ used / used.sum()
        is_likelier = precision > holds.mean(axis=1)
        bits = mutual_information(used[None], holds)(np.arange(len(said)))[0] * is_likelier
        if bits[best := int(bits.argmax())] > _NO_INFORMATION:
            attribute, value = facts[best]
            yield (
                token,
                Prediction(
                    agent_id=said[0].agent_id,
                    attribute=attribute,
                    value=value,
                    uses=int(used.sum()),
                    precision=precision[best],
                    bits=bits[best],
                ),
            )
