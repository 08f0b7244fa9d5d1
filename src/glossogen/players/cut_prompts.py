"""Noticing a server that cuts a prompt to fit its context, and answers as if nothing had happened."""

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.values import ModelRef

_SMALLEST_CONTEXT = 1_500


class CutDetector:
    """Compares the prompt sizes that a server reports for one conversation with our own rough counts."""

    def __init__(self, ref: ModelRef) -> None:
        setting = "OLLAMA_CONTEXT_LENGTH" if ref.provider == "ollama" else "its context length"
        self.advice = f"Raise {setting}"
        self._is_own_server = PROVIDERS[ref.provider].is_own_server
        self._highest_ratio = 0.0
        self._last: tuple[Prompt, int] | None = None

    def seems_cut(self, prompt: Prompt, reported: int) -> bool:
        stalled = self._is_own_server and self._stopped_growing(prompt, reported)
        self._last = prompt, reported
        # A tokenizer differs from our count by well under three times, and steadily within a conversation.
        ratio = reported / prompt.tokens
        self._highest_ratio = max(self._highest_ratio, ratio)
        is_far_below = ratio < 0.33 or ratio < 0.5 * min(self._highest_ratio, 1.2)
        return stalled or (prompt.tokens > 500 and is_far_below)

    def _stopped_growing(self, prompt: Prompt, reported: int) -> bool:
        """Ollama drops just enough of the oldest messages, so the ratio takes many requests to fall."""
        if not self._last or self._last[1] < _SMALLEST_CONTEXT:
            return False
        before, reported_before = self._last
        kept, added = prompt.turns[: len(before.turns)], prompt.turns[len(before.turns) :]
        if (prompt.system, prompt.tools, kept) != (before.system, before.tools, before.turns):
            return False
        # Chat templates drop earlier thinking at each user turn, which shrinks a prompt that is whole.
        if any(turn.role == "user" for turn in added) and any(map(_has_thinking, kept)):
            return False
        growth, expected = reported - reported_before, prompt.tokens - before.tokens
        # A context is nearly always a power of two, so less of a shortfall is telling just under one.
        stayed_under = reported <= 2 ** (reported_before - 1).bit_length() < reported_before + expected
        return growth < (0.8 if stayed_under else 0.5) * expected


def _has_thinking(turn: ChatTurn) -> bool:
    return bool(turn.blocks) or "</think>" in turn.text
