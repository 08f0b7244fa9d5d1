"""A prompt and its completion, in no provider's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeVar

from glossogen.models.values import ModelRef, ProviderBlock, ToolCall, ToolSpec, Usage
from glossogen.support.text import count_tokens, to_json

T = TypeVar("T")

_count_once = lru_cache(maxsize=256)(count_tokens)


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

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.text) + sum(count_tokens(to_json(call.arguments)) + 4 for call in self.calls)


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


Memo = dict[str, tuple[Sequence[ChatTurn], Any]]


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: Sequence[ChatTurn]
    max_tokens: int
    tools: Sequence[ToolSpec] = ()
    calls_allowed: Literal["many", "one", "none"] = "many"
    temperature: float | None = None
    reasoning_effort: Literal["low", "medium", "high"] | None = None
    memo: Memo = field(default_factory=dict, compare=False, repr=False)

    def fold(self, name: str, start: T, add: Callable[[T, Sequence[ChatTurn]], T]) -> T:
        """Add up the turns. Prompts that share a `memo` add only those that the one before did not have."""
        counted, total = self.memo.get(name, ((), start))
        if self.turns[: len(counted)] != counted:
            counted, total = (), start
        total = add(total, self.turns[len(counted) :])
        self.memo[name] = self.turns, total
        return total

    @cached_property
    def tokens(self) -> int:
        """Our own rough count."""
        tools = " ".join(tool.description + " ".join(tool.parameters["properties"]) for tool in self.tools)
        history = self.fold("tokens", 0, lambda total, turns: total + sum(turn.tokens for turn in turns))
        return _count_once(self.system + tools) + history


@dataclass(frozen=True)
class Completion:
    """Call ids are as the server gave them: perhaps empty, perhaps repeated."""

    text: str | None
    thinking: str | None
    calls: Sequence[ToolCall]
    blocks: Sequence[ProviderBlock]
    stop_reason: str
    usage: Usage | None

    @classmethod
    def of(
        cls,
        text: str | None,
        thinking: str | None,
        calls: Sequence[ToolCall],
        blocks: Sequence[ProviderBlock],
        finish_reason: str | None,
        usage: Usage,
    ) -> "Completion":
        """No prompt has zero tokens, so such a usage is a server's way of not saying."""
        usual = "tool_use" if calls else "end_turn"
        stop_reason = {"length": "max_tokens", "content_filter": "content_filter"}.get(
            finish_reason or "", usual
        )
        return cls(
            text or None, thinking or None, calls, blocks, stop_reason, usage if usage.input_tokens else None
        )
