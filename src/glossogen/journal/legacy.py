"""Upgrading a log of GlossoGen, 0.5 or later, in memory. It names no format, and gets `format_version` 0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import orjson

from glossogen.journal.legacy_additions import Additions, Fields, beside
from glossogen.models.values import DIRECT_PREFIX

LEGACY_FORMAT = 0

Line = tuple[int, Fields]
"""A line's number in the file, and its event."""

_PRIMARY_CHANNELS = {
    **dict.fromkeys(["link", "radio", "bay", "ops", "public_ops", "workspace"]),
    "link_a": "team_a",
    "link_b": "team_b",
}
_ANY_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": True}


class Unreadable(Exception):
    def __init__(self, line_number: int) -> None:
        self.line_number = line_number


def recorder(package_version: str) -> str:
    """The name of the program that wrote a log of the legacy format."""
    return f"GlossoGen {package_version}".strip()


def upgrade(lines: Sequence[Line]) -> list[Line]:
    """The same events, with what format 1 adds wherever the log lets it be worked out."""
    upgrader, order, additions = _Upgrader(), _CallOrder(), Additions()
    for number, event in lines:
        with _reading(number):
            upgrader.survey(event)
            order.survey(event)
    upgraded: list[Line] = []
    for number, logged in lines:
        with _reading(number):
            for event in chain.from_iterable(map(additions.in_place_of, order.in_place_of(logged))):
                upgrader.complete(event)
                upgraded.append((number, event | {"seq": len(upgraded)}))
    return upgraded


@contextmanager
def _reading(line_number: int) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        raise Unreadable(line_number) from error


class _Upgrader:
    def __init__(self) -> None:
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

    def complete(self, event: Fields) -> None:
        match event["event_type"]:
            case "simulation_started":
                self._complete_start(event)
            case "agent_registered":
                self._players[event["agent_id"]] = _player(event)
                # Providers refuse a history of calls to tools that are not declared, and 0.5 logs only names.
                defined = {tool["name"] for tool in event["tools"]}
                event["tools"] += [
                    {"name": name, "description": name, "parameters": _ANY_ARGUMENTS}
                    for name in event["tool_names"]
                    if name not in defined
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
        self._teams = _primary_channels(event["channel_ids"])
        event.setdefault("package_version", "0.5")
        event |= {
            "format_version": LEGACY_FORMAT,
            "config_name": f"the knobs of its {recorder(event['package_version'])} log",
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


class _CallOrder:
    """Format 1 has a reply, then its calls, then one result for each, all before the seat's next reply.

    0.5 logs a reply after its effects, perhaps a round later, and loses events when a cycle breaks off.
    """

    def __init__(self) -> None:
        self._replies: dict[tuple[str, str], Fields] = {}
        self._placed: set[str] = set()
        self._open_calls: dict[str, dict[str, Fields]] = {}

    def survey(self, event: Fields) -> None:
        if event["event_type"] == "llm_response_received":
            for call in event["tool_calls"]:
                self._replies[event["agent_id"], call["call_id"]] = event

    def in_place_of(self, event: Fields) -> Iterator[Fields]:
        match event["event_type"]:
            case "tool_call_invoked":
                call = {name: event[name] for name in ("call_id", "tool_name", "arguments")}
                lost = beside(event, "llm_response_received", tool_calls=[call])
                yield from self._place(self._replies.get((event["agent_id"], call["call_id"]), lost), event)
                yield event
            case "llm_response_received":
                yield from self._place(event, event)
            case "tool_result_received":
                if self._open_calls.get(event["agent_id"], {}).pop(event["call_id"], None):
                    yield event
            case "agent_swapped_mid_run":
                yield from self._close_calls(event)
                yield event
            case _:
                yield event

    def _place(self, reply: Fields, at: Fields) -> Iterator[Fields]:
        if reply["event_id"] not in self._placed:
            self._placed.add(reply["event_id"])
            yield from self._close_calls(at)
            self._open_calls[at["agent_id"]] = {call["call_id"]: call for call in reply["tool_calls"]}
            yield reply | {"round_number": at["round_number"]}

    def _close_calls(self, at: Fields) -> Iterator[Fields]:
        for call in self._open_calls.pop(at["agent_id"], {}).values():
            yield beside(at, "tool_result_received", **call, result="No result was recorded.")


def _primary_channels(channel_ids: Sequence[str]) -> dict[str, str | None]:
    """The team of each primary channel. The log marks none, so an unknown name counts only if it is alone."""
    if known := {each: team for each, team in _PRIMARY_CHANNELS.items() if each in channel_ids}:
        return known
    others = [each for each in channel_ids if "postmortem" not in each and not each.startswith(DIRECT_PREFIX)]
    return {others[0]: None} if len(others) == 1 else {}


def _player(fields: Fields, prefix: str = "") -> Fields:
    return {"model": fields[f"{prefix}model"], "provider": fields[f"{prefix}provider"]}


def _json_object(text: str) -> Fields:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}
