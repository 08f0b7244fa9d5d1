"""A run's rounds as entries to read, each knowing which seats saw it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from glossogen.authoring.boards import Board
from glossogen.evaluation.metric import grouped
from glossogen.evaluation.metrics.speech import signal_of
from glossogen.models import event as events
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS, SEND
from glossogen.server.views.boards import boards_of
from glossogen.support.text import to_json

_CALL_OR_RESULT = events.ToolCallInvoked, events.ToolResultReceived

Kind = Literal["message", "briefing", "notice", "thought", "call", "judge", "truth", "aside", "phase"]
Stretch = tuple[str, str]
"""Part of a message, as it was written and as it arrived. Noise changed all of it or none."""


@dataclass
class Entry:
    """`seen_by` are the seats whose own view holds it; `overall` is whether the view of everything does."""

    kind: Kind
    seq: int
    text: str = ""
    seat: str | None = None
    seen_by: Sequence[str] = ()
    overall: bool = True
    title: str = ""
    event: EventBase | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    noise: Sequence[Stretch] = ()
    result: events.ToolResultReceived | None = None
    is_trouble: bool = False


@dataclass
class Round:
    number: int
    entries: list[Entry]
    postmortem: list[Entry]
    results: list[events.RoundResultRecorded]
    baselines: list[events.BaselineRecorded]
    trigger: str | None
    is_inherited: bool
    boards: list[Board]
    boards_problem: str | None


class Transcript:
    def __init__(self, run: Recording, first_own_round: int = 1) -> None:
        self._run = run
        self._first_own_round = first_own_round
        self._rounds = grouped((event.round_number, event) for event in run.events)
        self.seats = {seat.agent_id: seat for seat in run.of_type(events.AgentRegistered)}
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        deliveries: list[events.ToolResultReceived | events.AgentPrompted] = [
            *run.of_type(events.ToolResultReceived),
            *run.of_type(events.AgentPrompted),
        ]
        for shown in deliveries:
            for message_id in shown.message_ids:
                self._readers[message_id].add(shown.agent_id)

    @property
    def last_round(self) -> int:
        return max(self._rounds)

    def round(self, number: int) -> Round:
        played = Recording(self._rounds.get(number, []))
        entries: list[Entry] = []
        asked = None
        for event in played.events:
            asked = event if isinstance(event, events.JudgeAsked) else asked
            for entry in (*self._play(event, asked), *_asides(event)):
                if entries and _is_same_notice(entries[-1], entry):
                    entries[-1].seen_by = [*entries[-1].seen_by, *entry.seen_by]
                else:
                    entries.append(entry)
        end = next((index for index, entry in enumerate(entries) if entry.kind == "phase"), len(entries))
        return Round(
            number,
            entries[:end],
            entries[end:],
            played.of_type(events.RoundResultRecorded),
            played.of_type(events.BaselineRecorded),
            next((ended.trigger for ended in played.of_type(events.RoundEnded)), None),
            number < self._first_own_round,
            *boards_of(self._run.started.scenario_name, played),
        )

    def _play(self, event: EventBase, asked: events.JudgeAsked | None) -> Iterator[Entry]:
        seq = event.seq
        match event:
            case events.MessageSent():
                yield from self._message(event)
            case events.InjectionDelivered(agent_id=seat):
                yield Entry("briefing", seq, event.text, seat, [seat])
            case events.WorldEventDelivered(agent_id=seat):
                yield Entry("notice", seq, event.text, seen_by=[seat], title=event.channel_id or "")
            case events.AgentPrompted(agent_id=seat, reason="reminder"):
                yield Entry("aside", seq, event.text, seat, [seat], title="Reminded", is_trouble=True)
            case events.LlmResponseReceived(agent_id=seat):
                for title, text in (("thinks", event.thinking), ("says to nobody", event.text)):
                    if text and text.strip():
                        yield Entry("thought", seq, text, seat, [seat], title=title)
            case events.ToolCallInvoked():
                yield from self._call(event)
            case events.JudgeVerdictReceived():
                yield Entry("judge", seq, title=event.model, fields=event.verdict, event=asked)
            case events.PostmortemStarted():
                yield Entry("phase", seq, "Postmortem", seen_by=list(self.seats))
            case _ if event.event_type not in events.PLATFORM_EVENTS and not signal_of(event):
                fields = event.model_dump(mode="json", exclude=set(EventBase.model_fields))
                name = event.event_type.removeprefix(self._run.started.scenario_name)
                yield Entry("truth", seq, title=name.replace("_", " ").strip(), fields=fields)

    def _message(self, sent: events.MessageSent) -> Iterator[Entry]:
        """A sender knows what it wrote and a receiver what arrived. Neither sees the other's version."""
        message, sender = sent.message, sent.message.sender_agent_id
        readers = self._readers[message.message_id]
        if self._run.started.format_version == 0:  # GlossoGen 0.5 did not log who was shown a message.
            readers = {name for name, seat in self.seats.items() if message.channel_id in seat.channel_ids}
        receivers = sorted(readers - {sender})
        if message.text == sent.pristine_text:
            yield Entry("message", sent.seq, message.text, sender, [sender, *receivers], event=sent)
            return
        yield Entry(
            "message", sent.seq, seat=sender, event=sent, noise=_noise(sent.pristine_text, message.text)
        )
        yield Entry("message", sent.seq, sent.pristine_text, sender, [sender], overall=False, event=sent)
        if sent.intervention != "drop":
            yield Entry("message", sent.seq, message.text, sender, receivers, overall=False, event=sent)

    def _result_of(self, call: events.ToolCallInvoked) -> events.ToolResultReceived | None:
        """The next event with its id. A seat's next occupant may use the same id for another call."""
        key = call.agent_id, call.call_id
        for seq in range(call.seq + 1, len(self._run.events)):
            later = self._run.events[seq]
            if isinstance(later, _CALL_OR_RESULT) and (later.agent_id, later.call_id) == key:
                return later if isinstance(later, events.ToolResultReceived) else None
        return None

    def _call(self, call: events.ToolCallInvoked) -> Iterator[Entry]:
        result = self._result_of(call)
        was_sent = result is None or '"status":"sent"' in result.result.replace(" ", "")
        if call.tool_name == SEND and was_sent:
            return
        refused = bool(result and result.is_error)
        yield Entry(
            "call",
            call.seq,
            ", ".join(f"{name}={to_json(value)}" for name, value in call.arguments.items()),
            call.agent_id,
            [call.agent_id],
            overall=refused or call.tool_name not in READS,
            title=call.tool_name,
            result=result,
            is_trouble=refused,
        )


def _asides(event: EventBase) -> Iterator[Entry]:
    """What the platform did, or had done to it."""

    def aside(title: str, text: str, *, is_trouble: bool = False) -> Entry:
        seat = getattr(event, "agent_id", None)
        return Entry("aside", event.seq, text, seat, title=title, is_trouble=is_trouble)

    match event:
        case events.AgentRunCycleFailed():
            yield aside("Call failed", event.message, is_trouble=True)
        case events.RunFlagged():
            yield aside("Flagged", event.detail, is_trouble=True)
        case events.RunPaused():
            yield aside("Paused", event.detail, is_trouble=True)
        case events.RunResumed():
            yield aside("Resumed", "")
        case events.ContextCompacted():
            yield Entry(
                "aside", event.seq, event.summary_text, event.agent_id, [event.agent_id], title="Summarised"
            )
        case events.AgentSwappedMidRun():
            yield aside("Swapped", f"now played by {event.player}")
        case events.MessageSent(intervention=str(action)):
            yield aside("Intervened", f"{event.message.message_id}: {action}")
        case events.MemoryTrimmed():
            yield aside("Memory", f"sees nothing before round {event.first_round}")
        case events.ChannelHistoryCleared():
            yield aside("History cleared", f"{event.channel_id}: {event.reason}")
        case events.ChannelMembershipChanged():
            yield aside("Members", f"{event.channel_id}: {', '.join(event.member_agent_ids) or 'none'}")
        case events.Reconfigured():
            if isinstance(event, events.RunForked):
                place = (
                    f"at {event.edited_message_id}"
                    if event.edited_message_id
                    else f"before round {event.round_start}"
                )
                yield aside("Forked", f"from {event.source_run_id}, {place}")
            for name, (old, new) in event.changes.items():
                yield aside("Changed", f"{name}: {to_json(old)} to {to_json(new)}")


def _is_same_notice(first: Entry, second: Entry) -> bool:
    return first.kind == second.kind == "notice" and (first.title, first.text) == (second.title, second.text)


def _noise(pristine: str, arrived: str) -> list[Stretch]:
    """Noise replaces characters one for one. Any other change marks the whole message."""
    if len(pristine) != len(arrived):
        return [(pristine, arrived)]
    stretches = []
    for _, pairs in groupby(zip(pristine, arrived, strict=True), key=lambda pair: pair[0] != pair[1]):
        before, after = zip(*pairs, strict=True)
        stretches.append(("".join(before), "".join(after)))
    return stretches
