"""Whether a model that was never in the game can follow the task channel, after reading some of it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

from glossogen.evaluation.calls import each_answer
from glossogen.evaluation.context import MetricContext, prompt_text
from glossogen.evaluation.language.corpus import Guessed, Said, varying_attributes
from glossogen.evaluation.language.dictionary import decipher
from glossogen.evaluation.metric import (
    Measurement,
    agent_values,
    for_team,
    grouped,
    in_team_order,
    round_values,
)
from glossogen.evaluation.metrics.choices import Choices, coded_attributes

_NAME = "outsider_decodability"
_ROUNDS_READ = (0, 1, 2, 5, 10, 20)
_MOST_TEST_ROUNDS = 5

_Scalar = str | int | float | bool


class _Answer(BaseModel):
    question: int
    values: dict[str, list[_Scalar] | _Scalar | None]


class _Decoding(BaseModel):
    answers: list[_Answer]


@dataclass(frozen=True)
class _Talk:
    """One team's messages by round, and the attributes that each of its seats is asked about."""

    rounds: Mapping[int, Sequence[Said]]
    attributes: Mapping[str, Sequence[str]]
    choices: Choices

    def occasions(self, round_number: int) -> list[list[Said]]:
        """A round's messages in the groups that are decoded together: one for each seat and meaning."""
        messages = self.rounds[round_number]
        groups = grouped(((said.agent_id, said.occasion), said) for said in messages).values()
        return [own for own in groups if any(map(own[0].values, self.attributes[own[0].agent_id]))]

    def recovered(self, guess: Guessed, meant: Said) -> float:
        return meant.share_recovered(guess, self.attributes[meant.agent_id])


async def outsider_decodability(context: MetricContext) -> AsyncIterator[Measurement]:
    """The share of attributes that the judge recovers from the last rounds, having read k rounds before."""
    languages = decipher(context.run).languages
    attributes = {
        seat: coded_attributes(each) or varying_attributes(each.messages) for seat, each in languages.items()
    }
    everything = sorted(
        (said for each in languages.values() for said in each.messages), key=lambda said: said.seq
    )
    teams = grouped((said.team_id, said) for said in everything)
    plans, asking = [], []
    for team in in_team_order(teams):
        rounds = grouped((said.round_number, said) for said in teams[team])
        talk = _Talk(rounds, attributes, Choices.among(teams[team], context))
        numbers = list(rounds)
        split = len(numbers) - min(max(len(numbers) // 3, 1), _MOST_TEST_ROUNDS)
        for k in (each for each in _ROUNDS_READ if split and each <= split):
            for number in filter(talk.occasions, numbers[split:]):
                plans.append((team, talk, k))
                asking.append(_decode(context, talk, numbers[split - k : split], number))
    answers = await each_answer(asking)
    for team in in_team_order(team for team, _, _ in plans):
        own = [
            (talk, k, answer) for (each, talk, k), answer in zip(plans, answers, strict=True) if each == team
        ]
        by_k = grouped((k, pair) for _, k, answer in own for pair in answer or ())
        curve = {k: _measurement(for_team(f"{_NAME}_k{k}", team), own[0][0], by_k[k], k) for k in by_k}
        if curve:
            points = ", ".join(f"{each.score:.2f} after {k}" for k, each in curve.items())
            summary = f"By rounds read: {points}. Chance: {curve[max(curve)].baseline:.2f}."
            yield curve[max(curve)].model_copy(
                update={"metric_name": for_team(_NAME, team), "summary": summary}
            )
        for measurement in curve.values():
            yield measurement


async def _decode(
    context: MetricContext, talk: _Talk, read: Sequence[int], number: int
) -> list[tuple[Said, Guessed]]:
    """Have the judge decode round `number`, given the rounds `read`. A skipped question scores zero."""
    occasions = talk.occasions(number)
    places = {said.seq: place for place, said in enumerate(talk.rounds[number], 1)}
    asked = dict.fromkeys(each for own in occasions for each in talk.attributes[own[0].agent_id])
    evidence = {
        "game": context.run.started.scenario_description,
        "earlier_rounds": [
            [{"sender": said.agent_id, "text": said.text} for said in talk.rounds[each]] for each in read
        ],
        "this_round": [
            {"number": places[said.seq], "sender": said.agent_id, "text": said.text}
            for said in talk.rounds[number]
        ],
        "questions": [
            {
                "question": place,
                "messages": [places[said.seq] for said in own],
                "attributes": talk.attributes[own[0].agent_id],
            }
            for place, own in enumerate(occasions, 1)
        ],
        "options": talk.choices.options(asked),
    }
    decoding = await context.calls.judge(prompt_text(_NAME), evidence, _Decoding)
    guesses = {
        answer.question: {
            attribute: [
                talk.choices.value_of(attribute, each)
                for each in (given if isinstance(given, list) else [given])
            ]
            for attribute, given in answer.values.items()
            if attribute in asked
        }
        for answer in decoding.answers
    }
    return [(own[0], guesses.get(place, {})) for place, own in enumerate(occasions, 1)]


def _measurement(name: str, talk: _Talk, decoded: Sequence[tuple[Said, Guessed]], k: int) -> Measurement:
    """The baseline is how well the same answers fit what their seats meant in other rounds."""
    scores = [(said, talk.recovered(guess, said)) for said, guess in decoded]
    others = [own[0] for number in talk.rounds for own in talk.occasions(number)]
    by_chance = []
    for said, guess in decoded:
        elsewhere = (other for other in others if other.round_number != said.round_number)
        if fits := [talk.recovered(guess, other) for other in elsewhere if other.agent_id == said.agent_id]:
            by_chance.append(fmean(fits))
    by_round = grouped((said.round_number, score) for said, score in scores)
    by_seat = grouped((said.agent_id, score) for said, score in scores)
    return Measurement(
        metric_name=name,
        score=fmean(score for _, score in scores),
        score_unit="share of attributes",
        summary=f"Over {len(scores)} meanings, after reading {k} earlier rounds.",
        per_round=round_values({number: fmean(own) for number, own in by_round.items()}),
        per_agent=agent_values({seat: fmean(own) for seat, own in by_seat.items()}),
        n=len(scores),
        baseline=fmean(by_chance) if by_chance else 0.0,
    )
