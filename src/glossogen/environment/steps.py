"""What an environment hands back after a reset or a step. Whatever is costly is built when first read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from glossogen.models.conversation import Prompt
from glossogen.models.provider_registry import Dialect
from glossogen.models.values import ModelRef
from glossogen.providers.dialects import message_of


@dataclass(frozen=True)
class Observation:
    """What a model in one seat would be sent, in chat-completions form."""

    _prompt: Prompt = field(repr=False)
    _player: ModelRef

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        turns = (message_of(turn, self._player, Dialect()) for turn in self._prompt.turns)
        return [{"role": "system", "content": self._prompt.system}, *turns]

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": tool.model_dump()} for tool in self._prompt.tools]


@dataclass(frozen=True)
class Step:
    """`observations` holds the seats that must reply now, and `rewards` what each won since the last step."""

    observations: dict[str, Observation]
    rewards: dict[str, float]
    done: bool
    _describe_results: Callable[[], list[dict[str, Any]]] = field(repr=False)

    @cached_property
    def info(self) -> dict[str, Any]:
        """`results` has each result since the last step, with its details and flags."""
        return {"results": self._describe_results()}
