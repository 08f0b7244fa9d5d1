"""A run's messages, each beside what its sender had to say."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from glossogen.authoring.meanings import Attributes, Meaning
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.language.symbols import Cut, cut_signals, cut_text, vocabulary_of
from glossogen.evaluation.metric import grouped
from glossogen.evaluation.metrics.speech import primary_messages, signal_of
from glossogen.models import event as events
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording

Thing = Mapping[str, str]
Facts = Mapping[str, Sequence[Thing]]
"""A meaning as named lists of things. Attributes outside any list form one thing, in the list `SINGLE`."""
SINGLE = ""

Guessed = Mapping[str, Sequence[str | None]]
"""The values that a reader gives for each attribute. None stands for an answer that names no value."""


@dataclass(frozen=True)
class Said:
    """A message with its sender's meaning. Messages sent under the same meaning have the same `occasion`."""

    agent_id: str
    team_id: str | None
    round_number: int
    seq: int
    text: str
    arrived: str
    cut: Cut
    facts: Facts
    occasion: int

    def values(self, attribute: str) -> list[str]:
        return [thing[attribute] for things in self.facts.values() for thing in things if attribute in thing]

    def holds(self, attributes: Sequence[str], values: Sequence[str]) -> bool:
        """Whether a single thing in the meaning has all these values."""
        return any(
            thing.get(attributes[0]) == values[0] and list(map(thing.get, attributes)) == list(values)
            for things in self.facts.values()
            for thing in things
        )

    def share_recovered(self, guess: Guessed, attributes: Iterable[str]) -> float:
        """The mean share of an attribute's values that a guess gets right. Absent ones do not count."""
        shares = []
        for attribute in attributes:
            if true := Counter[str | None](self.values(attribute)):
                given = Counter(guess.get(attribute, ()))
                shares.append((true & given).total() / max(true.total(), given.total()))
        return fmean(shares)


@dataclass(frozen=True)
class Corpus:
    """`problem` says why the scenario gave no meanings for some round."""

    messages: list[Said]
    problem: str | None = None


def corpus_of(run: Recording) -> Corpus:
    """Pair each message with its meaning, from the `meanings` hook or else from what `convey` logged."""
    teams = {sent.seq: team for team, messages in primary_messages(run).items() for sent in messages}
    vocabulary = vocabulary_of(_told(run))
    messages: list[Said] = []
    problem = None
    for played in map(run.round, run.round_numbers):
        try:
            meanings = [_timed(each) for each in _derived(run.started.scenario_name, played)]
        except Exception as error:  # The hook is outside code, and old events may not fit its classes.
            meanings, problem = [], f"{type(error).__name__}: {error}".partition("\n")[0]
        meanings = meanings or [_timed(each) for each in _logged(played)]
        meanings.sort(key=lambda each: each[1])
        messages += _paired(played.events, meanings, teams, vocabulary)
    return Corpus(messages, problem)


def facts_of(attributes: Attributes) -> Facts:
    lists = {
        name: [_thing(each if isinstance(each, Mapping) else {name: each}) for each in value]
        for name, value in attributes.items()
        if isinstance(value, list | tuple)
    }
    single = _thing({name: value for name, value in attributes.items() if name not in lists})
    names = dict.fromkeys(name if name in lists else SINGLE for name in attributes)
    return {name: lists.get(name, [single]) for name in names}


def attributes_of(messages: Sequence[Said]) -> dict[str, str]:
    """Every attribute that these messages might carry, with the name of its list."""
    return {
        attribute: name
        for said in messages
        for name, things in said.facts.items()
        for thing in things
        for attribute in thing
    }


def values_of(messages: Sequence[Said], attribute: str) -> set[str]:
    return {value for said in messages for value in said.values(attribute)}


def varying_attributes(messages: Sequence[Said]) -> list[str]:
    return [attribute for attribute in attributes_of(messages) if len(values_of(messages, attribute)) > 1]


def _thing(attributes: Mapping[str, object]) -> Thing:
    return {str(name): readable(value) for name, value in attributes.items() if value is not None}


def readable(value: object) -> str:
    """A value as text, the way the dictionary shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _timed(meaning: Meaning) -> tuple[str, int, Facts]:
    return meaning.seat_id, meaning.since.seq if meaning.since else -1, facts_of(meaning.attributes)


def _derived(scenario_name: str, played: Recording) -> Iterator[Meaning]:
    if scenario_name in scenario_entry_points():
        yield from load_scenario(scenario_name).meanings(played)


def _logged(played: Recording) -> Iterator[Meaning]:
    for event in played.of_type(events.MeaningRecorded):
        numbered = {f"attribute_{number}": value for number, value in enumerate(event.attributes, 1)}
        yield Meaning(event.agent_id, event.named or numbered, event)


def _told(run: Recording) -> Iterator[str]:
    """What the game itself said to the seats."""
    yield from (seat.system_prompt for seat in run.of_type(events.AgentRegistered))
    yield from (briefing.text for briefing in run.of_type(events.InjectionDelivered))
    yield from (notice.text for notice in run.of_type(events.WorldEventDelivered))


def _paired(
    played: Sequence[EventBase],
    meanings: Sequence[tuple[str, int, Facts]],
    teams: Mapping[int, str | None],
    vocabulary: frozenset[str],
) -> list[Said]:
    def said(event: EventBase, agent_id: str, text: str, arrived: str, cut: Cut) -> Said:
        held = [(since, facts) for seat, since, facts in meanings if seat == agent_id and since < event.seq]
        since, facts = held[-1] if held else (-1, {})
        occasion, team = max(since, played[0].seq), teams.get(event.seq)
        return Said(agent_id, team, event.round_number, event.seq, text, arrived, cut, facts, occasion)

    messages, signalled = [], []
    for event in played:
        if isinstance(event, events.MessageSent) and event.seq in teams:
            text, sender = event.pristine_text, event.message.sender_agent_id
            messages.append(said(event, sender, text, event.message.text, cut_text(text, vocabulary)))
        elif signal := signal_of(event):
            signalled.append(said(event, signal[0], signal[1], signal[1], cut_signals([])))
    for signals in grouped(((each.agent_id, each.occasion), each) for each in signalled).values():
        words = [each.text for each in signals]
        text = " ".join(words)
        messages.append(replace(signals[-1], text=text, arrived=text, cut=cut_signals(words)))
    return messages
