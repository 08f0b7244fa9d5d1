"""A privacy audit: checks from the log that no seat was sent anything that was meant only for others."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    AgentSwappedMidRun,
    ChannelHistoryCleared,
    ChannelMembershipChanged,
    InjectionDelivered,
    MemoryTrimmed,
    MessageSent,
    ToolResultReceived,
    WorldEventDelivered,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording


class _Entitlements:
    """Tracks who may see each message, briefing and notice, given the events observed so far."""

    def __init__(self) -> None:
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        self.messages: dict[str, tuple[MessageSent, set[str]]] = {}
        self.by_words: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self.addressees: defaultdict[str, set[str]] = defaultdict(set)
        self.latest_briefing: dict[str, str] = {}

    def observe(self, event: EventBase) -> None:
        match event:
            case AgentRegistered(round_number=0):
                for channel_id in event.channel_ids:
                    self.members[channel_id].add(event.agent_id)
            case ChannelMembershipChanged():
                self.members[event.channel_id] = set(event.member_agent_ids)
            case MessageSent(message=message):
                is_dropped = event.intervention == "drop"
                audience = {message.sender_agent_id} if is_dropped else self.members[message.channel_id]
                self.messages[message.message_id] = event, set(audience)
                for sender in (message.sender_agent_id, message.sender_display_name):
                    for text in {message.text, event.pristine_text}:
                        self.by_words[sender, text].append(message.message_id)
            case ChannelHistoryCleared():
                for sent, readers in self.messages.values():
                    if sent.message.channel_id == event.channel_id:
                        readers.clear()
            case AgentSwappedMidRun(channel_visibility=visibility):
                for sent, readers in self.messages.values():
                    rule = visibility.get(sent.message.channel_id)
                    if rule and not rule.shows(sent.round_number):
                        readers.discard(event.agent_id)
            case MemoryTrimmed():
                for sent, readers in self.messages.values():
                    if sent.round_number < event.first_round:
                        readers.discard(event.agent_id)
            case InjectionDelivered() | WorldEventDelivered():
                self.addressees[event.text].add(event.agent_id)
                if isinstance(event, InjectionDelivered):
                    self.latest_briefing[event.agent_id] = event.text

    def breaches(self, seat_id: str, text: str, message_ids: list[str]) -> Iterator[str]:
        """Describe each thing in a text sent to this seat that the seat was not entitled to see."""
        items = list(_items(text))
        named = [[message_id] for message_id in message_ids if message_id in self.messages]
        quoted = [self.by_words.get((str(item.get("sender")), item["text"]), []) for item in items]
        for candidates in filter(None, named + quoted):
            if not any(seat_id in self.messages[each][1] for each in candidates):
                message = self.messages[candidates[-1]][0].message
                yield f"message {message.message_id} of {message.channel_id}, which it may not read"
        for item, candidates in zip(items, quoted, strict=True):
            if candidates and not any(
                self._version_for(seat_id, each) == item["text"] for each in candidates
            ):
                yield f"message {candidates[-1]} in a version that was not its own"
        for item in items:
            if item.get("type") in ("briefing", "notice") and seat_id not in self.addressees[item["text"]]:
                yield f"a {item['type']} that was not addressed to it"
                return
        own = self.latest_briefing.get(seat_id, "")
        for other, briefing in self.latest_briefing.items():
            is_foreign = seat_id not in self.addressees[briefing] and briefing not in own
            if is_foreign and any(briefing in item["text"] for item in items if "sender" not in item):
                yield f"the briefing of {other}"

    def _version_for(self, seat_id: str, message_id: str) -> str:
        """A sender may see only what it wrote, and anyone else only what arrived."""
        sent = self.messages[message_id][0]
        return sent.pristine_text if sent.message.sender_agent_id == seat_id else sent.message.text


def _items(text: str) -> Iterator[dict[str, Any]]:
    """Yield each piece of text in a tool's result, in a dict with the fields that stand beside it."""
    values: list[Any] = [text]
    with suppress(orjson.JSONDecodeError):
        values = [orjson.loads(text)] if text.startswith("{") else values
    while values:
        match values.pop():
            case {"text": str()} as item:
                yield item
                values += [value for name, value in item.items() if name != "text"]
            case dict() as fields:
                values += fields.values()
            case list() as items:
                values += items
            case str() as leaf:
                yield {"text": leaf}


def privacy_breaches(run: Recording) -> Iterator[str]:
    entitlements = _Entitlements()
    for line, event in enumerate(run.events, start=1):
        entitlements.observe(event)
        if isinstance(event, AgentPrompted | ToolResultReceived):
            text = event.text if isinstance(event, AgentPrompted) else event.result
            for breach in dict.fromkeys(entitlements.breaches(event.agent_id, text, event.message_ids)):
                yield f"line {line}, round {event.round_number}: {event.agent_id} was sent {breach}."
