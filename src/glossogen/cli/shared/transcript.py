"""Events as lines to read, for a live run and a recorded one alike."""

from collections.abc import Iterator
from textwrap import indent

from glossogen.models import event as events
from glossogen.models.event_base import EventBase
from glossogen.support.text import to_json

Line = tuple[str, str]
"""Text and its style."""

_BRIEF = 300
_NEVER_IN_BRIEF = {"llm_response_received", "injection_delivered"}
_SHOWN_ELSEWHERE = {
    "send_message",
    "read_notifications",
    "read_channel",
    "list_channels",
    "get_channel_members",
}


def _is_routine(event: EventBase) -> bool:
    """Most events have no line in a brief transcript, and this spares them the search for one."""
    if type(event) is events.ToolResultReceived:
        return not event.is_error
    if type(event) is events.ToolCallInvoked:
        return event.tool_name in _SHOWN_ELSEWHERE
    return event.event_type in _NEVER_IN_BRIEF or event.event_type not in events.PLATFORM_EVENTS


def _is_same_notice(first: events.WorldEventDelivered, second: events.WorldEventDelivered) -> bool:
    """A notice on a channel is logged once for each member, with nothing in between."""
    is_next = second.seq == first.seq + 1 and second.channel_id is not None
    return is_next and (first.channel_id, first.text) == (second.channel_id, second.text)


class Transcript:
    """`full` adds prompts, reasoning, waits and the scenario's own events. `clip` shortens long texts."""

    def __init__(self, *, full: bool, clip: bool) -> None:
        self._full = full
        self._clip = clip
        self._last_notice: events.WorldEventDelivered | None = None

    def lines(self, event: EventBase) -> list[Line]:
        if type(event) is events.WorldEventDelivered:
            last, self._last_notice = self._last_notice, event
            if last and _is_same_notice(last, event):
                return []
        if not self._full and _is_routine(event):
            return []
        lines = list(self._play(event)) or list(self._trouble(event))
        return [*lines, *self._behind_the_scenes(event)] if self._full else lines

    def _entry(self, lead: str, text: str, style: str = "") -> Line:
        """Later lines are indented, so that an agent's text cannot pass for an entry."""
        if self._clip and len(text) > _BRIEF:
            text = f"{text[:_BRIEF]}... ({len(text):,} characters)"
        indented = text if text.isprintable() else indent(text, " " * 6)
        return f"  {lead} {indented.lstrip(' ')}".rstrip(), style

    def _play(self, event: EventBase) -> Iterator[Line]:
        match event:
            case events.RoundAdvanced():
                yield f"\nRound {event.round_number}", "bold"
            case events.PostmortemStarted():
                yield "  Postmortem", "bold dim"
            case events.MessageSent(message=message):
                meter = f" ({event.characters_used}/{event.budget})" if event.budget else ""
                yield self._entry(
                    f"[{message.message_id}] {message.sender_agent_id}{meter}:", event.pristine_text, "cyan"
                )
                if event.intervention == "drop":
                    yield "      dropped: nobody got it", "magenta"
                elif message.text != event.pristine_text:
                    cause = f" ({event.intervention})" if event.intervention else ""
                    yield self._entry(f"    arrived{cause} as:", message.text, "magenta")
            case events.WorldEventDelivered():
                yield self._entry(
                    f"[{event.channel_id or 'to ' + event.agent_id}] notice:", event.text, "dim"
                )
            case events.ToolCallInvoked():
                arguments = ", ".join(f"{name}={to_json(value)}" for name, value in event.arguments.items())
                yield self._entry(event.agent_id, f"{event.tool_name}({arguments})")
            case events.ToolResultReceived(is_error=True):
                yield self._entry(
                    f"  {event.agent_id}'s {event.tool_name[:40]!r} was refused:", event.result, "yellow"
                )
            case events.JudgeVerdictReceived():
                verdict = "; ".join(f"{name}: {value}" for name, value in event.verdict.items())
                yield self._entry("  judge:", verdict, "dim")
            case events.RoundResultRecorded():
                team = f"{event.team_id}: " if event.team_id else ""
                outcome, style = ("SUCCESS", "bold green") if event.success else ("FAILURE", "bold red")
                yield self._entry(team + outcome, event.reason, style)
            case events.ChannelHistoryCleared():
                yield self._entry(f"[{event.channel_id}] history cleared:", event.reason, "dim")
            case events.ChannelMembershipChanged():
                yield self._entry(
                    f"[{event.channel_id}] members:", ", ".join(event.member_agent_ids) or "none", "dim"
                )

    def _trouble(self, event: EventBase) -> Iterator[Line]:
        match event:
            case events.AgentRunCycleFailed():
                then = (
                    "" if event.retry_in_seconds is None else f", retrying in {event.retry_in_seconds:.0f} s"
                )
                yield self._entry(f"{event.agent_id or 'judge'}: call failed{then}:", event.message, "yellow")
            case events.AgentPrompted(reason="reminder"):
                yield self._entry(event.agent_id, "made no call, and was reminded", "yellow")
            case events.RunFlagged():
                yield self._entry("warning:", event.detail, "bold yellow")
            case events.ContextCompacted():
                yield self._entry(f"{event.agent_id}'s history was summarised:", event.summary_text, "dim")
            case events.AgentSwappedMidRun():
                yield self._entry(f"{event.agent_id} is now", str(event.player), "bold yellow")
            case events.MemoryTrimmed() if self._full:
                yield self._entry(event.agent_id, f"now sees nothing before round {event.first_round}", "dim")
            case events.Reconfigured():
                for name, (old, new) in event.changes.items():
                    yield self._entry(f"{name} changed:", f"{to_json(old)} to {to_json(new)}", "yellow")
            case events.RunPaused():
                yield self._entry("Paused:", event.cause, "yellow")
            case events.RunResumed():
                yield self._entry("Resumed", f"in round {event.round_number}", "yellow")

    def _behind_the_scenes(self, event: EventBase) -> Iterator[Line]:
        match event:
            case events.AgentRegistered():
                yield self._entry(f"System prompt of {event.agent_id}:", f"\n{event.system_prompt}", "dim")
            case events.InjectionDelivered():
                yield self._entry(f"Briefing for {event.agent_id}:", f"\n{event.text}", "dim")
            case events.LlmResponseReceived():
                for verb, text in (("thinks", event.thinking), ("says to nobody", event.text)):
                    if text:
                        yield self._entry(f"{event.agent_id} {verb}:", text, "italic dim")
            case events.ToolResultReceived(is_error=False):
                yield self._entry(f"  {event.agent_id} gets:", event.result, "dim")
            case _ if event.event_type not in events.PLATFORM_EVENTS:
                fields = event.model_dump(mode="json", exclude=set(EventBase.model_fields))
                yield self._entry(f"{event.event_type}:", to_json(fields), "dim")
