"""The parts of a run that a judge is shown. They never name the models that played."""

from collections import defaultdict
from typing import Any

from glossogen.evaluation.metric import grouped
from glossogen.evaluation.metrics.speech import primary_messages, signal_of
from glossogen.models.event import (
    InjectionDelivered,
    MeaningRecorded,
    MessageSent,
    RoundEnded,
    RoundResultRecorded,
)
from glossogen.models.recording import Recording

RoundView = dict[str, Any]


def transcript(run: Recording) -> list[RoundView]:
    """The messages of every channel as they were written, before noise, round by round."""
    sent = (each for each in run.of_type(MessageSent) if each.pristine_text)
    rounds = grouped((each.round_number, _message(each)) for each in sent)
    return [{"round_number": number, "messages": rounds[number]} for number in sorted(rounds)]


def round_views(run: Recording) -> list[RoundView]:
    """For each round with messages or signals, what the seats knew and what they sent.

    Postmortems are left out.
    """
    primary = {id(sent) for messages in primary_messages(run).values() for sent in messages}
    views: defaultdict[int, RoundView] = defaultdict(
        lambda: {"briefings": [], "to_convey": [], "messages": [], "outcomes": []}
    )
    traces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    ended: set[int] = set()
    for event in run.events:
        view = views[event.round_number]
        if isinstance(event, RoundEnded):
            ended.add(event.round_number)
        elif isinstance(event, InjectionDelivered) and event.round_number not in ended:
            view["briefings"].append({"agent": event.agent_id, "text": event.text})
        elif isinstance(event, MeaningRecorded):
            view["to_convey"].append({"agent": event.agent_id, "attributes": event.attributes})
        elif isinstance(event, MessageSent) and id(event) in primary:
            view["messages"].append(_message(event))
        elif isinstance(event, RoundResultRecorded):
            view["outcomes"].append({"team": event.team_id, "success": event.success, "reason": event.reason})
        elif signal := signal_of(event):
            traces[event.round_number, signal[0]].append(signal[1])
    for (number, agent_id), trace in traces.items():
        views[number]["messages"].append({"sender": agent_id, "text": " ".join(trace)})
    return [
        {"round_number": number, **views[number]} for number in sorted(views) if views[number]["messages"]
    ]


def _message(sent: MessageSent) -> dict[str, str]:
    message = sent.message
    return {"channel": message.channel_id, "sender": message.sender_agent_id, "text": sent.pristine_text}
