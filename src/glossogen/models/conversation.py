"""A prompt and its completion, in no provider's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

from glossogen.models.model_settings import NO_SETTINGS, ModelSettings
from glossogen.models.values import MALFORMED_CALL, ModelRef, ProviderBlock, ToolCall, ToolSpec, Usage
from glossogen.support.text import count_tokens, to_json

T = TypeVar("T")

_count_once = lru_cache(maxsize=256)(count_tokens)
"""A reply is counted for its bill and again in the next prompt, and many results are alike."""


@dataclass
class ChatTurn:
    """A `model` turn has `calls`, `blocks` and an `author`; a `result` has the `call` that it answers."""

    role: Literal["user", "model", "result"]
    text: str
    calls: Sequence[ToolCall] = ()
    blocks: Sequence[ProviderBlock] = ()
    author: ModelRef | None = None
    call: ToolCall | None = None
    is_error: bool = False
    precedes_an_edit: bool = False
    """Since this reply was written, it or something before it has changed."""

    @cached_property
    def tokens(self) -> int:
        return turn_tokens(self.text, self.calls)


def turn_tokens(text: str, calls: Sequence[ToolCall]) -> int:
    tokens = _count_once(text)
    for call in calls:
        tokens += _count_once(to_json(call.arguments)) + 4
    return tokens


def chat_message(turn: ChatTurn) -> dict[str, object]:
    """The turn in the chat-completions format, which most servers and tools understand."""
    if turn.call:
        return {"role": "tool", "tool_call_id": turn.call.call_id, "content": turn.text}
    if turn.role == "user":
        return {"role": "user", "content": turn.text}
    calls = [
        {
            "id": call.call_id,
            "type": "function",
            "function": {"name": call.tool_name, "arguments": to_json(call.arguments)},
        }
        for call in turn.calls
    ]
    return {"role": "assistant", "content": turn.text or None} | ({"tool_calls": calls} if calls else {})


class Memo:
    """What has been worked out from earlier prompts. They must all have the same system prompt and tools."""

    def __init__(self) -> None:
        self._folds: dict[str, tuple[Sequence[ChatTurn], int, Any]] = {}
        """By name: the turns that a fold last saw, how many they were then, and its result."""
        self._fixed_tokens = 0

    def fold(
        self, name: str, turns: Sequence[ChatTurn], start: T, add: Callable[[T, Sequence[ChatTurn]], T]
    ) -> T:
        """Reduce the turns with `add`, which gets only those that the last fold of that name lacked."""
        seen, count, total = self._folds.get(name, ((), 0, start))
        if turns is not seen and turns[:count] != seen:
            count, total = 0, start
        total = add(total, turns[count:])
        self._folds[name] = turns, len(turns), total
        return total

    def tokens(self, system: str, tools: Sequence[ToolSpec], turns: Sequence[ChatTurn]) -> int:
        """The tokens of a prompt. The system prompt and tools are counted only the first time."""
        if not self._fixed_tokens:
            described = (tool.description + " ".join(tool.parameters["properties"]) for tool in tools)
            self._fixed_tokens = _count_once(system + " ".join(described))
        return self.fold("tokens", turns, self._fixed_tokens, _add_tokens)


def _add_tokens(total: int, turns: Sequence[ChatTurn]) -> int:
    for turn in turns:
        total += turn_tokens(turn.text, turn.calls)
    return total


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: Sequence[ChatTurn]
    max_tokens: int
    tools: Sequence[ToolSpec] = ()
    calls_allowed: Literal["many", "one", "none"] = "many"
    temperature: float | None = None
    """Used only if the model accepts it, and `settings` has no sampling options."""
    settings: ModelSettings = field(default_factory=lambda: NO_SETTINGS)
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)

    @property
    def reply_limit(self) -> int:
        return self.settings.max_tokens or self.max_tokens

    def fold(self, name: str, start: T, add: Callable[[T, Sequence[ChatTurn]], T]) -> T:
        return self.memo.fold(name, self.turns, start, add)

    @cached_property
    def tokens(self) -> int:
        """Our own rough count."""
        return self.memo.tokens(self.system, self.tools, self.turns)


class Reported(NamedTuple):
    """What a server says of its answer, besides the tokens."""

    model_version: str | None = None
    system_fingerprint: str | None = None
    cost_usd: float | None = None
    refusal: str | None = None
    """Its own account of why the model refused."""


CONTEXT_FULL = "context_full"
_STOP_REASONS = {
    "length": "max_tokens",
    "content_filter": "content_filter",
    "model_context_window_exceeded": CONTEXT_FULL,
    "model_length": CONTEXT_FULL,
    MALFORMED_CALL: MALFORMED_CALL,
}


class Completion(NamedTuple):
    """Call ids are as the server gave them: perhaps empty, perhaps repeated."""

    text: str | None
    thinking: str | None
    calls: Sequence[ToolCall]
    blocks: Sequence[ProviderBlock]
    stop_reason: str
    usage: Usage | None
    reported: Reported = Reported()

    @classmethod
    def of(
        cls,
        text: str | None,
        thinking: str | None,
        calls: Sequence[ToolCall],
        blocks: Sequence[ProviderBlock],
        finish_reason: str | None,
        usage: Usage | None,
        reported: Reported,
    ) -> "Completion":
        """No prompt has zero tokens, so a usage with no input tokens counts as not reported."""
        stop_reason = _STOP_REASONS.get(finish_reason or "", "tool_use" if calls else "end_turn")
        counted = usage if usage and usage.input_tokens else None
        return cls(text or None, thinking or None, calls, blocks, stop_reason, counted, reported)
