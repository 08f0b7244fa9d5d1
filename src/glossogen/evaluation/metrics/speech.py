"""What the agents said to each other, as the metrics read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from glossogen.evaluation.metric import grouped, in_team_order
from glossogen.models.event import PLATFORM_EVENTS, MeaningRecorded, MessageSent
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import DIRECT_PREFIX


def primary_messages(run: Recording) -> dict[str | None, list[MessageSent]]:
    """Each team's messages on primary channels and in direct messages. Empty ones are left out."""
    teams = {channel.channel_id: channel.team_id for channel in run.started.primary_channels}
    by_team = grouped(
        (teams.get(sent.message.channel_id, sent.team_id), sent)
        for sent in run.of_type(MessageSent)
        if sent.pristine_text
        if sent.message.channel_id in teams or sent.message.channel_id.startswith(DIRECT_PREFIX)
    )
    return {team: by_team[team] for team in in_team_order(by_team)}


def signal_of(event: EventBase) -> tuple[str, str] | None:
    """The seat and its wordless signal, if this is a scenario's event with `agent_id` and `signal`."""
    agent_id, signal = getattr(event, "agent_id", None), getattr(event, "signal", None)
    if event.event_type not in PLATFORM_EVENTS and isinstance(agent_id, str) and isinstance(signal, str):
        return agent_id, signal
    return None


@dataclass
class Utterance:
    """All that a seat sent while it had one thing to convey."""

    agent_id: str
    meaning: tuple[str, ...]
    team_id: str | None = None
    texts: list[str] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)

    @property
    def symbols(self) -> Sequence[str]:
        return " ".join(self.texts) or self.signals


def utterances(run: Recording) -> list[Utterance]:
    """Pair each logged meaning with what its seat sent until its next meaning or the end of the round.

    A meaning under which nothing was sent is left out.
    """
    teams = {id(sent): team for team, messages in primary_messages(run).items() for sent in messages}
    opened: list[Utterance] = []
    current: dict[tuple[str, int], Utterance] = {}
    for event in run.events:
        if isinstance(event, MeaningRecorded):
            opened.append(Utterance(event.agent_id, tuple(event.attributes)))
            current[event.agent_id, event.round_number] = opened[-1]
        elif isinstance(event, MessageSent) and id(event) in teams:
            if utterance := current.get((event.message.sender_agent_id, event.round_number)):
                utterance.team_id = teams[id(event)]
                utterance.texts.append(event.pristine_text)
        elif (signal := signal_of(event)) and (utterance := current.get((signal[0], event.round_number))):
            utterance.signals.append(signal[1])
    return [each for each in opened if each.symbols]
