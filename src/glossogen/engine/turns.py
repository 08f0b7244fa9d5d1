"""Runs the tool calls of one reply in order, except that a wait always runs last."""

from inspect import isawaitable

from glossogen.authoring.requests import TurnRequest
from glossogen.authoring.table import Turn
from glossogen.authoring.tools import Refused, Tool
from glossogen.engine.lean import quiet_own_notices
from glossogen.engine.seat_state import SeatState, Wait
from glossogen.engine.waking import answer
from glossogen.engine.world import World
from glossogen.models.event import AgentPrompted, LlmResponseReceived, ToolCallInvoked
from glossogen.models.tool_names import READS, SEND, WAIT
from glossogen.models.values import MALFORMED_CALL, ToolCall
from glossogen.support.text import MAX_ARGUMENT_CHARS, clip_arguments, looks_like_tool_call, to_json

MAX_CALLS_A_REPLY = 100

_READY = (str, dict, Wait)  # Checking for these common results first avoids the slow `isawaitable`.
_REMINDER = f"Only tool calls have any effect; nobody reads other text. Call a tool, or {WAIT} to wait."
_MOST_WAITS_CANCELLED_RUNNING = 3  # After this many in a row, an agent that keeps failing is left to wait.
_MOST_MALFORMED_RUNNING = 3
_MALFORMED = "Your last call was malformed or empty, so it did not run. Make it again."
_CALL_AS_TEXT = "That call was written as text, so it did not run. "


async def play_turn(world: World, state: SeatState, request: TurnRequest, reply: LlmResponseReceived) -> None:
    if _is_current(world, request) and world.phase.kind == "round":
        start = world.phase.started_at
        usage = reply.best_known_usage
        turn = Turn(
            request.started_at - start, state.free_at - start, usage.input_tokens, usage.output_tokens
        )
        world.scenario.on_turn(state.seat, turn)
        _end_if_all_closed(world)
    state.malformed_running = state.malformed_running + 1 if reply.stop_reason == MALFORMED_CALL else 0
    if not reply.tool_calls:
        _remind_or_park(world, state, request, reply)
    fell_behind = state.must_read = False
    for place, call in sorted(enumerate(reply.tool_calls), key=lambda each: each[1].tool_name == WAIT):
        fell_behind |= call.tool_name not in READS and not (request.may_act and _is_current(world, request))
        await _run_call(world, state, request, reply, place)
        _end_if_all_closed(world)
    if fell_behind and state.wait is None:
        # The seat tried to act in a phase that is over. Parking it delivers the next briefing, saving a call.
        state.wait = Wait(since=state.free_at)
    _cancel_blind_wait(world, state, request)


def _cancel_blind_wait(world: World, state: SeatState, request: TurnRequest) -> None:
    """Make a wait return at once if another call in the same reply gave a result that the seat must read.

    The agent wrote the wait before it could know of a failure. If it went on waiting, it could lose the round
    by leaving every seat idle.
    """
    can_go_on = request.may_act and _is_current(world, request) and state.seat.status == "playing"
    if world.phase.kind == "round" and world.is_closed(state.seat.team):
        can_go_on = False
    if not (state.wait and state.wait.call and state.must_read and can_go_on):
        state.waits_cancelled_running = 0
    elif state.waits_cancelled_running < _MOST_WAITS_CANCELLED_RUNNING:
        state.waits_cancelled_running += 1
        state.wait = state.wait._replace(cancelled=True)


def _is_current(world: World, request: TurnRequest) -> bool:
    return request.phase == world.phase.index and world.phase.trigger is None


def _end_if_all_closed(world: World) -> None:
    playing = world.phase.kind == "round" and world.phase.trigger is None
    if playing and world.closed and world.closed.issuperset(world.teams):
        world.end_round(world.scenario.closing_trigger())


def _remind_or_park(world: World, state: SeatState, request: TurnRequest, reply: LlmResponseReceived) -> None:
    can_go_on = request.may_act and _is_current(world, request)
    if can_go_on and 0 < state.malformed_running <= _MOST_MALFORMED_RUNNING:
        world.emit(AgentPrompted(agent_id=state.seat.id, reason="reminder", text=_MALFORMED))
        return
    if state.reminded or state.malformed_running or not can_go_on:
        state.wait = Wait(since=state.free_at)
        return
    state.reminded = True
    text = (_CALL_AS_TEXT if looks_like_tool_call(reply.text) else "") + _REMINDER
    world.emit(AgentPrompted(agent_id=state.seat.id, reason="reminder", text=text))


async def _run_call(
    world: World, state: SeatState, request: TurnRequest, reply: LlmResponseReceived, place: int
) -> None:
    call, inbox_before, began_at = reply.tool_calls[place], list(state.inbox), state.free_at
    arguments = clip_arguments(call.arguments)
    logged = call if arguments is call.arguments else call.model_copy(update={"arguments": arguments})
    world.emit(
        ToolCallInvoked(
            agent_id=state.seat.id, call_id=call.call_id, tool_name=call.tool_name, arguments=arguments
        )
    )
    try:
        if logged is not call:
            raise Refused(f"Too long: a call's arguments may have at most {MAX_ARGUMENT_CHARS:,} characters.")
        if place >= MAX_CALLS_A_REPLY and world.engine_version >= 2:
            raise Refused(f"Only the first {MAX_CALLS_A_REPLY} calls of a reply run.")
        chosen = _tool_for(world, state, reply, call)
        if call.tool_name not in READS:
            _check_may_act(world, state, request, call)
        result = chosen.run(state.seat, **chosen.parse(call.arguments, strict=world.engine_version >= 2))
        if not isinstance(result, _READY) and isawaitable(result):
            result = await result
    except Refused as refusal:
        state.must_read |= call.tool_name != WAIT
        answer(world, state, logged, str(refusal) or "Refused.", is_error=True)
        return
    if not world.outputs or not isinstance(world.outputs[-1], ToolCallInvoked):
        state.repetition.note_effect()  # The call logged an event of its own, or awaited something.
    if isinstance(result, Wait):
        state.wait = result._replace(call=call)
        return
    text = (result or "Done.") if result is None or isinstance(result, str) else to_json(result)
    if state.is_lean and state.free_at == began_at:  # If time passed, other seats may have caused notices.
        quiet_own_notices(state, inbox_before, text)
    answer(world, state, call, text)


def _tool_for(world: World, state: SeatState, reply: LlmResponseReceived, call: ToolCall) -> Tool:
    if reply.stop_reason == "max_tokens" and call is reply.tool_calls[-1]:
        raise Refused("Your reply hit its length limit during this call, so it did not run. Be briefer.")
    if world.scenario.one_call_per_reply and call is not reply.tool_calls[0]:
        raise Refused("Only the first call of a reply runs. Make one call at a time.")
    if call.tool_name not in state.tools:
        raise Refused(f"You have no tool called {call.tool_name[:80]!r}. Yours: {', '.join(state.tools)}.")
    if call.raw_arguments is not None:
        raise Refused("The arguments could not be read as one JSON object, so the call did not run.")
    if state.wait:
        raise Refused("One wait is enough for a reply.")
    return state.tools[call.tool_name]


def _check_may_act(world: World, state: SeatState, request: TurnRequest, call: ToolCall) -> None:
    if state.seat.status != "playing":
        raise Refused("You are not playing in this round, so you cannot act.")
    if not _is_current(world, request):
        raise Refused("Too late: the phase that this call was meant for has ended.")
    if not request.may_act:
        raise Refused("A new phase has begun, so this call did not run. Read its briefing first.")
    if call.tool_name == SEND:
        return
    if world.phase.kind == "postmortem":
        raise Refused("The round is over, and nothing can be done during the discussion.")
    if world.is_closed(state.seat.team):
        raise Refused("Your team's round is over. Wait for the next briefing.")
