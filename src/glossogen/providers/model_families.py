"""What holds for a family of models, through whichever provider it is reached."""

import re

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.model_settings import SAMPLING, ModelSettings
from glossogen.models.values import ModelRef, ProviderBlock

_LOOPS_AT_ZERO = re.compile(r"gemini-([3-9]|\d\d|[a-z-]+latest)")


def is_claude(ref: ModelRef) -> bool:
    return ref.provider == "anthropic" or "claude" in ref.model


def blocks_to_return(turn: ChatTurn, ref: ModelRef) -> list[ProviderBlock]:
    """Blocks go back only to their author. Claude refuses thinking from before an edit of the history."""
    if not turn.blocks or turn.author != ref:
        return []
    drops_thinking = turn.precedes_an_edit and is_claude(ref)
    return [block for block in turn.blocks if not (drops_thinking and block.kind == "thinking")]


def settings_for(prompt: Prompt, ref: ModelRef) -> ModelSettings:
    """The user's settings, with the prompt's preferred temperature if it can disturb none of them."""
    settings = prompt.settings
    is_chosen = settings.thinking or settings.given.keys() & SAMPLING
    if prompt.temperature is None or is_chosen or _LOOPS_AT_ZERO.search(ref.model):
        return settings
    return settings.changed(temperature=prompt.temperature)
