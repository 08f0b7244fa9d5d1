"""Turning whatever a model wrote as a call into one that can be logged and sent back."""

import json
import math
from typing import Any

from glossogen.models.values import ToolCall
from glossogen.support.text import without_surrogates

_MAX_DEPTH = 32
_LENIENT = json.JSONDecoder(strict=False)


def read_call(call_id: object, name: object, arguments: object) -> ToolCall:
    call_id, name = without_surrogates(str(call_id or "")), without_surrogates(str(name or ""))
    try:
        parsed = _LENIENT.decode(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
        if not isinstance(parsed, dict | None):
            raise ValueError("not an object")
        return ToolCall(call_id=call_id, tool_name=name, arguments=_loggable(parsed, 0) if parsed else {})
    except (ValueError, RecursionError):
        raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return ToolCall(call_id=call_id, tool_name=name, raw_arguments=without_surrogates(raw))


def _loggable(value: Any, depth: int) -> Any:
    """Refuses what would not read back from the log as it went in."""
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {without_surrogates(key): _loggable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_loggable(item, depth + 1) for item in value]
    if isinstance(value, str):
        return without_surrogates(value)
    if (isinstance(value, int) and abs(value) >= 2**63) or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        raise ValueError("number out of range")
    return value
