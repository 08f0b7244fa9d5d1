"""Upgrading a log of GlossoGen 0.5 in memory. It names no format, and gets `format_version` 0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

LEGACY_FORMAT = 0

Fields = dict[str, Any]
Line = tuple[int, Fields]
"""A line's number in the file, and its event."""

_PRIMARY_CHANNELS = {
    **dict.fromkeys(["link", "radio", "bay", "ops", "public_ops"]),
    "link_a": "team_a",
    "link_b": "team_b",
}
_ANY_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": True}


class Unreadable(Exception):
    def __init__(self, line_number: int) -> None:
        self.line_number = line_number


def upgrade(lines: Sequence[Line]) -> list[Line]:
    """The same events, with what format 1 adds wherever the log lets it be worked out."""
    upgrader = _Upgrader()
    for step in (upgrader.survey, upgrader.complete):
        for number, fields in lines:
            try:
                step(fields)
            except (KeyError, TypeError, AttributeError) as error:
                raise Unreadable(number) from error
    ordered = _replies_first(lines, upgrader.replies)
    return [(number, fields | {"seq": seq}) for seq, (number, fields) in enumerate(ordered)]


class _Upgrader:
    def __init__(self) -> None:
        self.replies: dict[tuple[str, str], Fields] = {}
        self._pristine: dict[str, str] = {}
        self._first_players: dict[str, Fields] = {}
        self._players: dict[str, Fields] = {}
        self._characters: Counter[tuple[int, str | None]] = Counter()
        self._teams: dict[str, str | None] = {}

    def survey(self, event: Fields) -> None:
        """Note what earlier events will need."""
        match event["event_type"]:
            case "agent_registered":
                self._first_players.setdefault(event["agent_id"], _player(event))
            case "tool_result_received" if event["tool_name"] == "send_message":
                result = _json_object(event["result"])
                if result.get("status") == "sent" and "text" in event["arguments"]:
                    self._pristine[result.get("message_id", "")] = str(event["arguments"]["text"])
            case "llm_response_received":
                for call in event.get("tool_calls", ()):
                    self.replies[event["agent_id"], call["call_id"]] = event

    def complete(self, event: Fields) -> None:
        match event["event_type"]:
            case "simulation_started":
                self._complete_start(event)
            case "agent_registered":
                self._players[event["agent_id"]] = _player(event)
                # Providers refuse a history of calls to tools that are not declared, and 0.5 logs only names.
                event["tools"] = [
                    {"name": name, "description": name, "parameters": _ANY_ARGUMENTS}
                    for name in event["tool_names"]
                ]
            case "agent_swapped_mid_run":
                self._players[event["agent_id"]] = _player(event, prefix="new_")
            case "llm_response_received":
                event |= self._players.get(event["agent_id"], {})
            case "message_sent":
                self._complete_message(event)
            case "round_result_recorded" if event.get("team_id") in self._teams.values():
                event["characters"] = self._characters[event["round_number"], event.get("team_id")]
            case "context_compacted":
                event["replacement"] = event["summary_text"]
            case "simulation_ended":
                event["total_cost_usd"] = event["total_cost_usd"] or None  # 0.5 writes 0 for "unknown".

    def _complete_start(self, event: Fields) -> None:
        knobs = event["scenario_config"]
        self._teams = {each: team for each, team in _PRIMARY_CHANNELS.items() if each in event["channel_ids"]}
        event |= {
            "format_version": LEGACY_FORMAT,
            "package_version": "0.5",
            "config_name": "the knobs of its GlossoGen 0.5 log",
            "players": self._first_players,
            "primary_channels": [{"channel_id": each, "team_id": team} for each, team in self._teams.items()],
        }
        if knobs.get("judge_model") and knobs.get("judge_provider"):
            event["judge"] = _player(knobs, prefix="judge_")

    def _complete_message(self, event: Fields) -> None:
        message = event["message"]
        message.setdefault("sender_display_name", message["sender_agent_id"])
        event["pristine_text"] = self._pristine.get(message["message_id"], message["text"])
        if message["channel_id"] in self._teams:
            event["team_id"] = self._teams[message["channel_id"]]
            self._characters[event["round_number"], event["team_id"]] += len(message["text"])


def _player(fields: Fields, prefix: str = "") -> Fields:
    return {"model": fields[f"{prefix}model"], "provider": fields[f"{prefix}provider"]}


def _json_object(text: str) -> Fields:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def _replies_first(lines: Sequence[Line], replies: dict[tuple[str, str], Fields]) -> Iterator[Line]:
    """0.5 logs a reply after its effects, perhaps in a later round. Format 1 has it before them."""
    numbers = {id(fields): number for number, fields in lines}
    for number, fields in lines:
        if fields["event_type"] == "tool_call_invoked":
            reply = replies.get((str(fields.get("agent_id")), str(fields.get("call_id"))))
            if id(reply) in numbers and reply:
                yield numbers.pop(id(reply)), reply | {"round_number": fields.get("round_number")}
        if numbers.pop(id(fields), None):
            yield number, fields
