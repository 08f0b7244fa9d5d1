"""A seat's conversations in the Agent Trajectory Interchange Format, which Harbor and Inspect Scout read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from glossogen.journal.conversation import Conversation, events_before, follow_seat, require_cutoff
from glossogen.journal.manifests import read_manifest
from glossogen.models.conversation import ChatTurn
from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    AgentSwappedMidRun,
    ContextCompacted,
    LlmResponseReceived,
    MemoryTrimmed,
    RunForked,
    SimulationStarted,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, Bill, ToolCall
from glossogen.support.errors import InputError

SCHEMA_VERSION = "ATIF-v1.7"

Fields = dict[str, Any]

_NOTES = (
    "The totals leave out copied steps. They take in summaries, and failed attempts that were charged for, "
    "so they can exceed the sum of the steps' metrics."
)


def trajectories(
    run: Recording, folder: Path, agent_id: str, before_round: int | None = None
) -> list[Fields]:
    """One trajectory for each occupant of the seat, in the order in which they came."""
    require_cutoff(run, before_round)
    copied_events, every_round = _copied_events(run, folder), range(run.events[-1].round_number + 1)
    occupants: list[_Occupant] = []
    for event, conversation in follow_seat(events_before(run, before_round), agent_id, every_round):
        if not occupants or isinstance(event, AgentSwappedMidRun):
            occupants.append(_Occupant(conversation, event.round_number if occupants else 0, copied_events))
        # A request can outlast its round, and so its reply can come after a newcomer has the seat.
        next(each for each in reversed(occupants) if each.first_round <= event.round_number).follow(event)
    return [each.trajectory(run.started, number) for number, each in enumerate(occupants, 1)]


def trajectory(
    run: Recording, folder: Path, agent_id: str, before_round: int | None, generation: int | None
) -> Fields:
    """The trajectory of one occupant. `generation` counts from 1, and None means the latest."""
    found = trajectories(run, folder, agent_id, before_round)
    if generation is not None and not 1 <= generation <= len(found):
        raise InputError(f"generation is {generation}: for this seat it must be from 1 to {len(found)}.")
    return found[(generation or len(found)) - 1]


def occupant_name(agent_id: str, generation: int) -> str:
    return agent_id if generation == 1 else f"{agent_id}.gen{generation}"


def _copied_events(run: Recording, folder: Path) -> int:
    """How many of its first events a fork took from its source."""
    if forks := run.of_type(RunForked):
        return forks[-1].seq
    manifest = read_manifest(folder)
    return len(events_before(run, manifest.round_start)) if manifest else 0


class _Occupant:
    """Records each turn of one occupant's conversation as a step, even if the turn is later cut."""

    def __init__(self, conversation: Conversation, first_round: int, copied_events: int) -> None:
        self.first_round = first_round
        self._conversation = conversation
        self._copied_events = copied_events
        self._steps: list[Fields] = []
        self._callers: dict[str, Fields] = {}
        self._spend = Spend()
        self._system_prompt: str | None = None
        self._turns_before = len(conversation.turns)
        self._first_turn: ChatTurn | None = None

    def follow(self, event: EventBase) -> None:
        """The conversation has taken the event in already, or has passed over one that came too late."""
        turns, system_prompt = self._conversation.turns, self._conversation.registered.system_prompt
        was_taken_in = len(turns) > self._turns_before
        if system_prompt != self._system_prompt:
            self._system_prompt = system_prompt
            self._add(event, "system", system_prompt)
        if not self._is_copied(event):
            self._spend.add(event)
        match event:
            case AgentSwappedMidRun():
                self._add_copies(event, turns)
            case LlmResponseReceived():
                self._add_reply(event, is_late=not was_taken_in)
            case ToolResultReceived() if was_taken_in and turns[-1].call:
                self._add_result(event.call_id, event.result, is_error=event.is_error)
            case AgentPrompted() | ToolResultReceived() if was_taken_in:
                self._add(event, "user", turns[-1].text)
            case MemoryTrimmed():
                self._begin_again(event, "pruning", f"Rounds before {event.first_round} are forgotten.")
            case ContextCompacted(turns_replaced=0):  # GlossoGen does not log what a summary replaced.
                self._add(event, "system", event.summary_text)
            case ContextCompacted() if turns[0] is not self._first_turn:
                self._begin_again(event, "compaction", event.summary_text)
        self._turns_before, self._first_turn = len(turns), next(iter(turns), None)

    def trajectory(self, started: SimulationStarted, generation: int) -> Fields:
        seat = self._conversation.registered
        return {
            "schema_version": SCHEMA_VERSION,
            "session_id": started.run_id,
            "trajectory_id": f"{started.run_id}/{occupant_name(seat.agent_id, generation)}",
            "agent": _agent(seat, started.package_version),
            "steps": self._steps,
            "notes": _NOTES,
            "final_metrics": _totals(self._spend) | {"total_steps": len(self._steps)},
            "extra": {"scenario": started.scenario_name, "agent_id": seat.agent_id, "generation": generation},
        }

    def _is_copied(self, event: EventBase) -> bool:
        return event.seq < self._copied_events

    def _add(self, event: EventBase, source: str, message: str, *, is_copy: bool = False) -> Fields:
        step = {
            "step_id": len(self._steps) + 1,
            "timestamp": event.timestamp.isoformat(),
            "source": source,
            "message": message,
            "extra": {"round_number": event.round_number},
        }
        if is_copy or self._is_copied(event):
            step["is_copied_context"] = True
        self._steps.append(step)
        return step

    def _add_reply(self, reply: LlmResponseReceived, *, is_late: bool) -> None:
        """Record the reply as it was written. The conversation has only a stand-in for an oversized call."""
        step = self._add(reply, "agent", reply.text or "")
        step |= _known(model_name=reply.model or None, reasoning_content=reply.thinking)
        step["extra"] |= _known(stop_reason=reply.stop_reason, late=is_late or None)
        self._add_calls(step, reply.tool_calls)
        if reply.provider == BUILTIN:
            step["llm_call_count"] = 0
        elif not self._is_copied(reply) and (metrics := _metrics(reply)):
            step["metrics"] = metrics

    def _add_calls(self, step: Fields, calls: Sequence[ToolCall]) -> None:
        if calls:
            step["tool_calls"] = [_tool_call(call) for call in calls]
            self._callers |= {call.call_id: step for call in calls}

    def _add_result(self, call_id: str, text: str, *, is_error: bool) -> None:
        """A wait runs last wherever it was listed, but results go back in the order of their calls."""
        step = self._callers[call_id]
        results = step.setdefault("observation", {"results": []})["results"]
        result = {"source_call_id": call_id, "content": text}
        results.append(result | {"extra": {"is_error": True}} if is_error else result)
        places = {call["tool_call_id"]: place for place, call in enumerate(step["tool_calls"])}
        results.sort(key=lambda each: places[each["source_call_id"]])

    def _begin_again(self, event: EventBase, kind: str, message: str) -> None:
        """ATIF takes only the steps after a boundary to be the context, so what is kept is listed again."""
        boundary = self._add(event, "system", message)
        boundary["extra"]["context_management"] = {"type": kind, "boundary": "replace"}
        self._add_copies(event, self._conversation.turns)

    def _add_copies(self, event: EventBase, turns: Sequence[ChatTurn]) -> None:
        for turn in turns:
            if turn.call:
                self._add_result(turn.call.call_id, turn.text, is_error=turn.is_error)
            else:
                step = self._add(event, "agent" if turn.role == "model" else "user", turn.text, is_copy=True)
                thinking = "\n".join(block.content for block in turn.blocks if block.kind == "thinking")
                model = turn.author and turn.author.model
                step |= _known(model_name=model or None, reasoning_content=thinking or None)
                self._add_calls(step, turn.calls)


def _agent(seat: AgentRegistered, version: str) -> Fields:
    settings = seat.model_settings.given if seat.model_settings else None
    return {
        "name": seat.agent_id,
        "version": version,
        "model_name": seat.model,
        "tool_definitions": [{"type": "function", "function": tool.model_dump()} for tool in seat.tools],
        "extra": _known(
            role_name=seat.role_name, team_id=seat.team_id, provider=seat.provider, model_settings=settings
        ),
    }


def _tool_call(call: ToolCall) -> Fields:
    unreadable = None if call.raw_arguments is None else {"raw_arguments": call.raw_arguments}
    return _known(
        tool_call_id=call.call_id, function_name=call.tool_name, arguments=call.arguments, extra=unreadable
    )


def _metrics(bill: Bill) -> Fields | None:
    """None for no tokens, which is how GlossoGen logs a call that it counts with a later one."""
    if not (bill.usage and bill.usage.total):
        return None
    usage = bill.usage
    others = _known(
        cache_creation_input_tokens=usage.cache_creation_input_tokens or None,
        reasoning_tokens=usage.reasoning_tokens or None,
    )
    return _known(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cached_tokens=usage.cache_read_input_tokens,
        cost_usd=bill.cost_usd,
        extra=others or None,
    )


def _totals(spend: Spend) -> Fields:
    if not spend.usage.total:
        return {}
    return _known(
        total_prompt_tokens=spend.usage.input_tokens,
        total_completion_tokens=spend.usage.output_tokens,
        total_cached_tokens=spend.usage.cache_read_input_tokens,
        total_cost_usd=spend.cost,
    )


def _known(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}
