"""The names of the tools that the platform gives every seat."""

WAIT = "read_notifications"
SEND = "send_message"
READS = frozenset({WAIT, "read_channel", "list_channels", "get_channel_members"})
"""These change nothing in the game, so a seat may call them at any time."""
