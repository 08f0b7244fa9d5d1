"""When a parked seat wakes, and what it is then told."""

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.programs import Answer
from glossogen.authoring.requests import Briefing
from glossogen.authoring.table import Wake
from glossogen.engine.channels import listed
from glossogen.engine.lean import lean_wake, without_repeats
from glossogen.engine.seat_state import Delivery, Notice, Pending, SeatState, Wait
from glossogen.engine.world import World
from glossogen.models.event import AgentPrompted, ToolResultReceived
from glossogen.models.values import ToolCall
from glossogen.support.text import to_json


def reasons_to_wake(world: World, state: SeatState, wait: Wait) -> list[str]:
    wait_for = wait.wait_for
    # An earlier call in the reply may have returned messages. The seat cannot read them until its wait ends.
    took_messages = bool(wait.call and state.heard) and wait_for != "next_round"
    reasons = ["result_to_read"] if wait.cancelled or took_messages else []
    for item in state.inbox:
        if isinstance(item, Notice):
            if item.urgent or (wait_for == "any" and not item.is_quiet):
                reasons.append("new_notification")
        elif isinstance(item, Briefing):
            reasons.append("next_round")
        elif wait_for != "next_round":
            reasons.append("new_message")
    hears_news = wait_for == "any" and world.phase.kind == "round" and state.seat.status == "playing"
    if hears_news and (news := world.scenario.wake_reason(state.seat)):
        reasons.append(news)
    return list(dict.fromkeys(reasons)) if reasons else []


def wake(world: World, state: SeatState, wait: Wait, reasons: list[str], now: float) -> None:
    pending = without_repeats(state.take_all()) if state.is_lean else state.take_all()
    state.wait = None
    world.phase.unsent.pop(state.seat.id, None)
    state.free_at = max(state.free_at, now)
    if wait.call is None and len(pending) == 1 and isinstance(pending[0], Briefing):
        text = pending[0].text
    else:
        text = to_json(_wake_result(world, state, pending, reasons, state.free_at - wait.since))
    if wait.call:
        answer(world, state, wait.call, text)
    else:
        state.repetition.see(text)
        world.emit(
            AgentPrompted(
                agent_id=state.seat.id, reason="notifications", text=text, message_ids=state.take_shown_ids()
            )
        )


def recall_unsent(world: World) -> None:
    """Wake each seat that waited right after its message was held back, since it may not know that."""
    for seat_id, channel_id in world.phase.unsent.items():
        text = f"Your last message on {channel_id} was held back, and nobody has it. Send it again, or wait."
        world.notify(seat_id, text, urgent=True)
    world.phase.unsent.clear()


def answer(world: World, state: SeatState, call: ToolCall, result: str, *, is_error: bool = False) -> None:
    state.answers.append(Answer(result, is_error))
    state.repetition.see(result, call)
    world.emit(
        ToolResultReceived(
            agent_id=state.seat.id,
            call_id=call.call_id,
            tool_name=call.tool_name,
            arguments=call.arguments,
            result=result,
            is_error=is_error,
            message_ids=state.take_shown_ids(),
        )
    )


def _wake_result(
    world: World, state: SeatState, pending: list[Pending], reasons: list[str], waited: float
) -> dict[str, object]:
    news = Wake(
        reasons=reasons,
        waited_seconds=round(waited, 3),
        briefings=[item.text for item in pending if isinstance(item, Briefing)],
        notices=[item.text for item in pending if isinstance(item, Notice)],
        messages=[item.message for item in pending if isinstance(item, Delivery)],
    )
    stamp = {"current_round": world.scenario.round_number}
    if own := world.scenario.wake_result(state.seat, news):
        return own | stamp
    notifications = [shown(item, world.knobs) for item in pending]
    result: dict[str, object] = {
        "type": "wake",
        "wake_reasons": reasons,
        "notifications": notifications,
        **stamp,
    }
    return lean_wake(result) if state.is_lean else result


def shown(item: Pending, knobs: BaseKnobs) -> dict[str, object]:
    if isinstance(item, Delivery):
        return {"type": "message", **listed(item.message, knobs)}
    if isinstance(item, Briefing):
        return {"type": "briefing", "text": item.text}
    return {"type": "notice", "text": item.text}
