"""Shortens tool results for models under `lean_results`, since every later request resends each result."""

from collections.abc import Sequence
from typing import Any

from glossogen.authoring.requests import Briefing
from glossogen.engine.seat_state import Notice, Pending, SeatState

_PLAIN_FROM_THE_NEWS = {"next_round", "new_message", "new_notification"}
_NEVER_NEEDED = ("token_count", "message_id")


def lean_send(result: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in result.items() if name not in _NEVER_NEEDED and value != []}
    if kept["status"] == "sent":
        del kept["detail"]
    return lean_messages(kept, "new_messages")


def lean_wake(result: dict[str, Any]) -> dict[str, Any]:
    kept = result | {
        "wake_reasons": [each for each in result["wake_reasons"] if each not in _PLAIN_FROM_THE_NEWS]
    }
    kept = {name: value for name, value in kept.items() if name != "type" and value != []}
    return lean_messages(kept, "notifications")


def lean_messages(result: dict[str, Any], field: str) -> dict[str, Any]:
    """Drop each message's `type`, which its `sender` implies, and its `round` if that is the current one."""
    obvious = (("type", "message"), ("round", result["current_round"]))
    if field not in result:
        return result
    return result | {
        field: [dict(pair for pair in item.items() if pair not in obvious) for item in result[field]]
    }


def without_repeats(pending: Sequence[Pending]) -> list[Pending]:
    """Drop each notice whose exact text is in a briefing that is delivered with it."""
    briefings = [item.text for item in pending if isinstance(item, Briefing)]
    return [
        item
        for item in pending
        if not (isinstance(item, Notice) and any(item.text in briefing for briefing in briefings))
    ]


def quiet_own_notices(state: SeatState, inbox_before: Sequence[Pending], result: str) -> None:
    """Stop the notices that a seat's own call caused from waking it. Drop any that the result quotes."""
    earlier = set(map(id, inbox_before))
    inbox: list[Pending] = []
    for item in state.inbox:
        if id(item) in earlier or not isinstance(item, Notice) or item.urgent:
            inbox.append(item)
        elif item.text not in result:
            inbox.append(item._replace(is_quiet=True))
    state.inbox = inbox


def wake_for_quiet_notices(state: SeatState) -> None:
    """Let quiet notices wake the seat before a phase ends idle, since they may say more than the result."""
    state.inbox = [
        item._replace(is_quiet=False) if isinstance(item, Notice) else item for item in state.inbox
    ]
