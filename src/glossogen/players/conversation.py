"""A seat's conversation, derived from the log. Short of compaction it only grows, so caches hit."""

import re
from collections.abc import Sequence
from itertools import count

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.event import (
    AgentPrompted,
    AgentRegistered,
    ContextCompacted,
    LlmResponseReceived,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.text import clip_arguments
from glossogen.models.values import ModelRef, ToolCall

_ACCEPTED_EVERYWHERE = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NOTHING_SAID = "(no reply)"


class Conversation:
    def __init__(self, registered: AgentRegistered) -> None:
        self.registered = registered
        self.turns: list[ChatTurn] = []
        self._call_ids: set[str] = set()
        self._last_reply = 0
        self._tokens_at_last_reply = 0

    def observe(self, event: EventBase) -> None:
        """Take in one of this seat's events."""
        if isinstance(event, AgentPrompted):
            self.turns.append(ChatTurn("user", event.text))
        elif isinstance(event, LlmResponseReceived):
            self._add_reply(event)
        elif isinstance(event, ToolResultReceived):
            self._add_result(event)
        elif isinstance(event, ContextCompacted):
            self.turns[: event.turns_replaced] = [ChatTurn("user", event.replacement)]
            self._last_reply -= event.turns_replaced - 1
            self._tokens_at_last_reply = 0

    def prompt(self, max_tokens: int) -> Prompt:
        seat = self.registered
        one_call = seat.one_call_per_reply
        return Prompt(
            seat.system_prompt, list(self.turns), max_tokens, seat.tools, "one" if one_call else "many"
        )

    def has_outgrown(self, threshold: int) -> bool:
        """Past the threshold, with enough behind the last exchange for a summary to be worth its call."""
        if self._tokens_at_last_reply < threshold:
            return False
        return sum(turn.tokens for turn in self.turns[1 : self._last_reply]) >= threshold / 4

    def with_unique_ids(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Keeps a server's id unless it is missing, used already, or of a form that some provider refuses."""
        unique = []
        for call in calls:
            call_id = call.call_id
            if call_id in self._call_ids or not _ACCEPTED_EVERYWHERE.fullmatch(call_id):
                fresh = (f"call{number:05}" for number in count(len(self._call_ids)))
                call_id = next(each for each in fresh if each not in self._call_ids)
            self._call_ids.add(call_id)
            unique.append(call.model_copy(update={"call_id": call_id}))
        return unique

    def _add_reply(self, reply: LlmResponseReceived) -> None:
        self._call_ids.update(call.call_id for call in reply.tool_calls)
        calls = [
            ToolCall(
                call_id=call.call_id,
                tool_name=call.tool_name
                if _ACCEPTED_EVERYWHERE.fullmatch(call.tool_name)
                else "invalid_name",
                arguments=clip_arguments(call.arguments),
            )
            for call in reply.tool_calls
        ]
        text = reply.text if reply.text and reply.text.strip() else "" if calls else _NOTHING_SAID
        author = ModelRef(provider=reply.provider, model=reply.model)
        self._last_reply = len(self.turns)
        self._tokens_at_last_reply = reply.best_known_usage.total
        self.turns.append(ChatTurn("model", text, calls, reply.blocks, author))

    def _add_result(self, result: ToolResultReceived) -> None:
        """A wait runs last wherever it was listed, but results go back in the order of their calls."""
        calls = list(self.turns[self._last_reply].calls)
        position = next(index for index, call in enumerate(calls) if call.call_id == result.call_id)
        earlier = sum(turn.call in calls[:position] for turn in self.turns[self._last_reply + 1 :])
        self.turns.insert(
            self._last_reply + 1 + earlier, ChatTurn("result", result.result, call=calls[position])
        )
