"""A run's rounds as entries to read: all that happened, whoever saw it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from glossogen.authoring.boards import Board
from glossogen.evaluation.metrics.speech import signal_of
from glossogen.models import event as events
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS, SEND, send_status
from glossogen.server.views.boards import boards_of
from glossogen.support.text import json_objects_in, to_json

_CALL_OR_RESULT = events.ToolCallInvoked, events.ToolResultReceived

Kind = Literal[
    "message", "unsent", "signal", "briefing", "notice", "thought", "call", "judge", "truth", "aside", "phase"
]
Stretch = tuple[str, str]
"""Part of a message, as it was written and as it arrived. Noise changed all of it or none."""


@dataclass
class Entry:
    kind: Kind
    seq: int
    text: str = ""
    seat: str | None = None
    addressees: Sequence[str] = ()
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
        self.seats = {seat.agent_id: seat for seat in run.of_type(events.AgentRegistered)}

    @property
    def last_round(self) -> int:
        return max(self._run.round_numbers)

    def round(self, number: int) -> Round:
        played = self._run.round(number)
        entries: list[Entry] = []
        asked = None
        for event in played.events:
            asked = event if isinstance(event, events.JudgeAsked) else asked
            for entry in (*self._play(event, asked), *_asides(event)):
                if entries and _is_same_notice(entries[-1], entry):
                    entries[-1].addressees = [*entries[-1].addressees, *entry.addressees]
                elif entries and _is_same_signal(entries[-1], entry):
                    entries[-1].text += f" {entry.text}"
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
                arrived, wrote = event.message.text, event.pristine_text
                noise = _noise(wrote, arrived) if arrived != wrote else ()
                yield Entry("message", seq, arrived, event.message.sender_agent_id, event=event, noise=noise)
            case events.InjectionDelivered(agent_id=seat):
                yield Entry("briefing", seq, event.text, seat)
            case events.WorldEventDelivered(agent_id=seat):
                yield Entry("notice", seq, event.text, addressees=[seat], title=event.channel_id or "")
            case events.AgentPrompted(agent_id=seat, reason="reminder"):
                yield Entry("aside", seq, event.text, seat, title="Reminded", is_trouble=True)
            case events.LlmResponseReceived(agent_id=seat):
                for title, text in (("thinks", event.thinking), ("says to nobody", event.text)):
                    if text and text.strip():
                        yield Entry("thought", seq, text, seat, title=title)
            case events.ToolCallInvoked():
                yield from self._call(event)
            case events.JudgeVerdictReceived():
                yield Entry("judge", seq, title=event.model, fields=event.verdict, event=asked)
            case events.PostmortemStarted():
                yield Entry("phase", seq, "Postmortem")
            case _ if signal := signal_of(event):
                yield Entry("signal", seq, signal[1], signal[0])
            case _ if event.event_type not in events.PLATFORM_EVENTS:
                fields = event.model_dump(mode="json", exclude=set(EventBase.model_fields))
                name = event.event_type.removeprefix(self._run.started.scenario_name)
                yield Entry("truth", seq, title=name.replace("_", " ").strip(), fields=fields)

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
        refused = bool(result and result.is_error)
        if call.tool_name == SEND and result and send_status(SEND, result.result) not in (None, "sent"):
            why = next(json_objects_in(result.result)).get("detail", "")
            yield Entry("unsent", call.seq, str(call.arguments.get("text", "")), call.agent_id, title=why)
        elif refused or call.tool_name not in (*READS, SEND):
            text = ", ".join(f"{name}={to_json(value)}" for name, value in call.arguments.items())
            title = f"not sent: {SEND}" if call.tool_name == SEND else call.tool_name
            yield Entry("call", call.seq, text, call.agent_id, title=title, result=result, is_trouble=refused)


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
            yield aside("Summarised", event.summary_text)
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


def _is_same_signal(first: Entry, second: Entry) -> bool:
    return first.kind == second.kind == "signal" and first.seat == second.seat


def _noise(pristine: str, arrived: str) -> list[Stretch]:
    """Noise replaces characters one for one. Any other change marks the whole message."""
    if len(pristine) != len(arrived):
        return [(pristine, arrived)]
    stretches = []
    for _, pairs in groupby(zip(pristine, arrived, strict=True), key=lambda pair: pair[0] != pair[1]):
        before, after = zip(*pairs, strict=True)
        stretches.append(("".join(before), "".join(after)))
    return stretches
