"""What GlossoGen has added to its logs since 0.5, converted to format 1.

Each addition is taken where it is found, since a log need not say which version wrote it.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from glossogen.models.model_settings import ModelSettings

Fields = dict[str, Any]

_USUAL_MAX_TOKENS = 16384


class Additions:
    def __init__(self) -> None:
        self._max_tokens = _USUAL_MAX_TOKENS
        self._runner_prompts: dict[str, Fields] = {}
        self._next_prompts: dict[str, str | None] = {}
        """For each seat that has replied, the name of the runner's prompt that precedes its next reply."""

    def in_place_of(self, event: Fields) -> Iterator[Fields]:
        match event["event_type"]:
            case "simulation_started":
                self._max_tokens = event["scenario_config"].get("agent_max_tokens") or self._max_tokens
                if build := event.get("glossogen_build"):
                    event["package_version"] = build.get("version") or ""
                    event["package_commit"] = build.get("git_commit")
            case "agent_registered":
                self._runner_prompts[event["agent_id"]] = event.get("runner_prompts") or {}
                self._complete_occupant(event)
                own_limit = (event.get("model_settings") or {}).get("max_tokens")
                event.setdefault("max_tokens", own_limit or self._max_tokens)
                event["tools"] = [_tool(each) for each in event.get("tool_definitions") or ()]
            case "agent_swapped_mid_run":
                self._complete_occupant(event)
            case "llm_response_received":
                yield from self._prompt_before(event)
                event["thinking"] = event.get("thinking") or _thinking(event.get("thinking_parts") or [])
            case "channel_created":
                members = {name: event[name] for name in ("channel_id", "member_agent_ids")}
                yield beside(event, "channel_membership_changed", **members, reason="created")
        if event.get("trigger") == "all_agents_waiting":
            event["trigger"] = "all_agents_idle"
        yield event

    def _complete_occupant(self, event: Fields) -> None:
        suffix = self._runner_prompts.get(event["agent_id"], {}).get("system_suffix")
        if suffix and event.get("system_prompt") and suffix.strip() not in event["system_prompt"]:
            event["system_prompt"] += suffix if suffix[0].isspace() else f"\n\n{suffix}"
        if (logged := event.get("model_settings")) is not None:
            event["model_settings"] = _settings_that_we_take(logged)
            if event["model_settings"] != logged:
                event["logged_model_settings"] = logged

    def _prompt_before(self, reply: Fields) -> Iterator[Fields]:
        """The runner opens a conversation with one prompt, and answers a reply with no call with another."""
        seat_id = reply["agent_id"]
        name = self._next_prompts.get(seat_id, "initial")
        self._next_prompts[seat_id] = None if reply["tool_calls"] else "continuation"
        if name and (text := self._runner_prompts.get(seat_id, {}).get(name)):
            reason = "notifications" if name == "initial" else "reminder"
            yield beside(reply, "agent_prompted", reason=reason, text=text)


def beside(event: Fields, event_type: str, **fields: object) -> Fields:
    """An event that the log lacks, at the same moment, and about the same seat if there is one."""
    shared: Fields = {
        name: event[name] for name in ("timestamp", "round_number", "agent_id") if name in event
    }
    return {"event_id": f"{event['event_id']}:{event_type}", "event_type": event_type, **shared, **fields}


def _tool(definition: Fields) -> Fields:
    return {
        "name": definition["name"],
        "description": definition.get("description") or "",
        "parameters": {"properties": {}} | definition["input_schema"],
    }


def _thinking(parts: list[Any]) -> str | None:
    texts = (part if isinstance(part, str) else part.get("content") or part.get("text") for part in parts)
    return "\n".join(filter(None, texts)) or None


def _settings_that_we_take(logged: Fields) -> Fields:
    """A setting that we would refuse for a new run is no reason to refuse an old one's log."""
    taken = {}
    for name, value in logged.items():
        with suppress(ValidationError):
            ModelSettings.model_validate({name: value})
            taken[name] = value
    return taken
