"""What an environment hands back after a reset or a step. Whatever is costly is built when first read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from glossogen.journal.conversation import Conversation
from glossogen.models.provider_registry import Dialect
from glossogen.models.values import ModelRef
from glossogen.providers.dialects import message_of

_PLAIN = Dialect()


class Observation:
    """What a model in one seat would be sent, in chat-completions form."""

    def __init__(self, conversation: Conversation, player: ModelRef) -> None:
        self._seat, self._turns, self._player = conversation.registered, conversation.live_turns, player
        self._turn_count = len(self._turns)

    def __repr__(self) -> str:
        return f"<Observation of {self._turn_count + 1} messages and {len(self._seat.tools)} tools>"

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        system = {"role": "system", "content": self._seat.system_prompt}
        return [system, *(message_of(turn, self._player, _PLAIN) for turn in self._turns[: self._turn_count])]

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": tool.model_dump()} for tool in self._seat.tools]


@dataclass(frozen=True)
class Step:
    """`observations` has the seats that must reply now. `rewards` has what each won since the last step."""

    observations: dict[str, Observation]
    rewards: dict[str, float]
    done: bool
    _describe_results: Callable[[], list[dict[str, Any]]] = field(repr=False)

    @cached_property
    def info(self) -> dict[str, Any]:
        """`results` has each result since the last step, with its details and flags."""
        return {"results": self._describe_results()}

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, such as one sent to another process, has its results ready and needs no game."""
        return Step, (self.observations, self.rewards, self.done, self.info["results"].copy)
