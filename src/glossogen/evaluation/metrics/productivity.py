"""Whether a pair can say what it has never said: one seat encodes a meaning, and the other decodes it."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from random import Random
from statistics import fmean

from pydantic import BaseModel

from glossogen.evaluation.calls import Calls, each_answer
from glossogen.evaluation.context import MetricContext, prompt_text
from glossogen.evaluation.language.corpus import Thing, attributes_of, varying_attributes
from glossogen.evaluation.language.dictionary import decipher
from glossogen.evaluation.language.language import Language
from glossogen.evaluation.language.reading import Reader
from glossogen.evaluation.metric import Measurement, agent_values, for_team, grouped, in_team_order
from glossogen.evaluation.metrics.choices import Choices, coded_attributes
from glossogen.evaluation.questioning import FrozenAgent, frozen_agents
from glossogen.journal.conversation import events_before
from glossogen.models.event import AgentPrompted, MessageSent, ToolResultReceived
from glossogen.models.recording import Recording
from glossogen.providers.failures import CallFailed
from glossogen.support.text import json_objects_in

_TRIALS = 12
"""How many new combinations each sender is tested on. It gets as many that it has sent before."""
_MOST_LISTED = 5_000


class Trial(BaseModel):
    """`is_predicted` is null where the sender has no dictionary."""

    team_id: str | None
    sender: str
    receiver: str
    replica: int
    is_new: bool
    meaning: dict[str, str]
    message: str
    decoded: dict[str, str | None]
    is_predicted: bool | None

    @property
    def is_right(self) -> bool:
        return self.decoded == self.meaning


@dataclass(frozen=True)
class _Pair:
    sender: FrozenAgent
    receiver: FrozenAgent
    language: Language
    attributes: Sequence[str]
    choices: Choices
    reader: Reader | None

    async def attempt(self, calls: Calls, thing: Thing, is_new: bool, replica: int) -> Trial:
        told = {attribute: self.choices.words[attribute][value] for attribute, value in thing.items()}
        encode = prompt_text("encode", receiver=self.receiver.agent_id, meaning=told)
        try:
            message = await self.sender.ask(calls, encode, replica)
        except CallFailed:
            if calls.pool.planned is None:
                raise
            message = " ".join(thing.values())  # A dry run has no message, and must still price its reading.
        options = self.choices.options(self.attributes)
        decode = prompt_text("decode", sender=self.sender.agent_id, message=message, options=options)
        answers = json_objects_in(await self.receiver.ask(calls, decode, replica))
        answer: dict[str, object] = next(
            (each for each in reversed(list(answers)) if each.keys() & options.keys()), {}
        )
        meaning = {attribute: thing[attribute] for attribute in self.attributes}
        return Trial(
            team_id=self.language.messages[0].team_id,
            sender=self.sender.agent_id,
            receiver=self.receiver.agent_id,
            replica=replica,
            is_new=is_new,
            meaning=meaning,
            message=message,
            decoded={each: self.choices.value_of(each, answer.get(each)) for each in self.attributes},
            is_predicted=_reads_as(self.reader, message, meaning) if self.reader else None,
        )


async def productivity(context: MetricContext) -> AsyncIterator[Measurement]:
    """The share of combinations that were never sent which the receiver decodes in full."""
    asking = [
        pair.attempt(context.calls, thing, is_new, replica)
        for pair in _pairs(context)
        for thing, is_new in _things_to_say(pair)
        for replica in range(context.options.probe_replicas or 1)
    ]
    trials = [trial for trial in await each_answer(asking) if trial]
    if trials:
        context.write_sidecar("productivity", {"trials": trials})
    teams = grouped((trial.team_id, trial) for trial in trials)
    for team in in_team_order(teams):
        for measurement in _measurements(teams[team], len(asking) - len(trials)):
            yield measurement.model_copy(update={"metric_name": for_team(measurement.metric_name, team)})


def _measurements(trials: Sequence[Trial], unanswered: int) -> Iterator[Measurement]:
    new = [(each.sender, each.is_right) for each in trials if each.is_new]
    sent = [(each.sender, each.is_right) for each in trials if not each.is_new]
    predicted = [
        (each.sender, each.is_predicted) for each in trials if each.is_new and each.is_predicted is not None
    ]
    if not (new and sent):
        return
    control = _share("productivity_control", sent, "combinations that had been sent were decoded in full")
    headline = _share("productivity", new, "new combinations were decoded in full")
    tested = "; ".join(dict.fromkeys(f"{each.sender}: {', '.join(each.meaning)}" for each in trials))
    lost = f" {unanswered} trials got no usable answer, and are left out." if unanswered else ""
    headline.baseline = control.score
    headline.summary += f" {control.summary} Tested: {tested}.{lost}"
    yield from (headline, control)
    if predicted:
        yield _share("productivity_predicted_form", predicted, "new messages follow the sender's dictionary")


def _share(name: str, outcomes: Sequence[tuple[str, bool]], of_what: str) -> Measurement:
    hits = sum(is_hit for _, is_hit in outcomes)
    return Measurement(
        metric_name=name,
        score=hits / len(outcomes),
        score_unit="fraction",
        summary=f"{hits} of {len(outcomes)} {of_what}.",
        per_agent=agent_values({sender: fmean(own) for sender, own in grouped(outcomes).items()}),
        n=len(outcomes),
    )


def _pairs(context: MetricContext) -> Iterator[_Pair]:
    cutoff = context.options.probe_round
    agents = {each.agent_id: each for each in frozen_agents(context.run, context.calls, cutoff)}
    if len(agents) < 2:
        return
    run = Recording(events_before(context.run, cutoff)) if cutoff else context.run
    for seat, language in decipher(run).languages.items():
        attributes, receiver = _combined_attributes(language), _usual_receiver(run, seat)
        if attributes and seat in agents and receiver in agents:
            reader = Reader(language) if language.entries else None
            choices = Choices.among(language.messages, context)
            yield _Pair(agents[seat], agents[receiver], language, attributes, choices, reader)


def _combined_attributes(language: Language) -> list[str]:
    """Two or more attributes of one thing to combine: those in the dictionary, or else all that vary."""
    lists = attributes_of(language.messages)
    for candidates in (coded_attributes(language), varying_attributes(language.messages)):
        together = max(grouped((lists[each], each) for each in candidates).values(), key=len, default=[])
        if len(together) > 1:
            return together
    return []


def _usual_receiver(run: Recording, sender: str) -> str | None:
    """The seat that was shown most of the sender's messages. A tie goes to a seat that also speaks."""
    messages = run.of_type(MessageSent)
    own = {sent.message.message_id for sent in messages if sent.message.sender_agent_id == sender}
    shown: list[ToolResultReceived | AgentPrompted] = [
        *run.of_type(ToolResultReceived),
        *run.of_type(AgentPrompted),
    ]
    read = {
        (each.agent_id, message_id) for each in shown for message_id in each.message_ids if message_id in own
    }
    counts = Counter(seat for seat, _ in sorted(read) if seat != sender)
    speakers = {sent.message.sender_agent_id for sent in messages}
    return max(counts, key=lambda seat: (counts[seat], seat in speakers), default=None)


def _things_to_say(pair: _Pair) -> list[tuple[Thing, bool]]:
    """The things to test, each with whether it is new.

    Each value of a new thing has been sent before, but never in this combination.
    """
    things = (thing for said in pair.language.messages for own in said.facts.values() for thing in own)
    sent = {
        tuple(thing[each] for each in pair.attributes): thing
        for thing in things
        if all(each in thing for each in pair.attributes)
    }
    rng = Random(pair.sender.agent_id)
    values = [sorted(set(column)) for column in zip(*sent, strict=True)]
    if prod(map(len, values)) <= _MOST_LISTED:
        combinations = set(product(*values))
    else:
        combinations = {tuple(map(rng.choice, values)) for _ in range(_MOST_LISTED)}
    unsent = sorted(combinations - sent.keys())
    if not (sent and unsent):
        return []
    old = rng.sample(list(sent.values()), min(_TRIALS, len(sent)))
    # What is not tested is filled in from a real case, so that the sender is told as much as usual.
    new = [
        {**rng.choice(old), **dict(zip(pair.attributes, combination, strict=True))}
        for combination in rng.sample(unsent, min(_TRIALS, len(unsent)))
    ]
    return [*((thing, True) for thing in new), *((thing, False) for thing in old)]


def _reads_as(reader: Reader, message: str, meaning: Mapping[str, str]) -> bool:
    found = reader.read(message).found
    read = {pair for each in found for pair in zip(each.slot, each.values, strict=True) if pair[0] in meaning}
    return read == set(meaning.items())
