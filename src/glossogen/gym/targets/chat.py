"""One agent's context for one trial, and the text form of it that needs no memory and no tool calling."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from glossogen.authoring.programs import Answer
from glossogen.authoring.templates import render
from glossogen.gym.scenario import PROMPTS
from glossogen.gym.verify.json_values import values_in
from glossogen.gym.verify.text import split_reasoning, without_reasoning
from glossogen.models.values import ToolCall, ToolSpec
from glossogen.providers.arguments import read_call

Ask = Callable[[str], Awaitable[str]]

_EMPTY_FENCE = re.compile(r"```\w*+\s*+```")


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[ToolCall] = ()
    reasoning: str | None = None


class Chat(ABC):
    @abstractmethod
    async def send(self, text: str | None, results: Sequence[Answer] = ()) -> Reply:
        """`results` answers each call of the last reply. Raises what `Target.ask` does."""


class TextChat(Chat):
    """Unless the agent `remembers`, each message repeats the conversation so far."""

    def __init__(
        self, ask: Ask, tools: Sequence[ToolSpec], *, remembers: Callable[[], bool] = lambda: False
    ) -> None:
        self._ask = ask
        self._tools = tools
        self._remembers = remembers
        self._story: list[str] = []
        self._calls: Sequence[ToolCall] = ()

    async def send(self, text: str | None, results: Sequence[Answer] = ()) -> Reply:
        news = [
            f"[The result of {call.tool_name}]\n{result.text}"
            for call, result in zip(self._calls, results, strict=True)
        ]
        if not self._story:
            offer = render(PROMPTS, ["tools.jinja"], {"tools": self._tools}) if self._tools else ""
            news += filter(None, [text, offer])
        elif text:
            news.append(text if self._remembers() else f"[A new message to you]\n{text}")
        is_retold = bool(self._story) and not self._remembers()
        self._story += news
        written = await self._ask("\n\n".join([*self._story, "[Reply now.]"] if is_retold else news))
        self._story.append(f"[You replied]\n{without_reasoning(written)}")
        reply = read_calls(written) if self._tools else Reply(written)
        self._calls = reply.calls
        return reply


def read_calls(written: str) -> Reply:
    """Each {"tool": ..., "arguments": ...} outside the reasoning is a call, and the rest is text."""
    answer, reasoning = split_reasoning(written)
    calls, prose, position = list[ToolCall](), [], 0
    for found in values_in(answer):
        items = found.value if isinstance(found.value, list) else [found.value]
        if own := [each for each in items if isinstance(each, dict) and "tool" in each]:
            calls += (read_call(None, each["tool"], each.get("arguments")) for each in own)
            prose.append(answer[position : found.start])
            position = found.end
    return Reply(_EMPTY_FENCE.sub("", "".join([*prose, answer[position:]])).strip(), calls, reasoning)
