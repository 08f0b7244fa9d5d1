"""The names of the tools that the platform gives every seat."""

from glossogen.support.text import json_objects_in

WAIT = "read_notifications"
SEND = "send_message"
READS = frozenset({WAIT, "read_channel", "list_channels", "get_channel_members"})
"""These change nothing in the game, so a seat may call them at any time."""


def send_status(tool_name: str, result: str) -> str | None:
    """`sent`, `conflict` or `rejected`, if that is the result of the platform's own send."""
    fields = next(json_objects_in(result), {}) if tool_name == SEND else {}
    return fields.get("status")
