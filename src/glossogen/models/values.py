"""The values nested inside events."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import ConfigDict, Field

from glossogen.models.event_base import Record
from glossogen.models.model_settings import ModelSettings
from glossogen.models.provider_registry import PROVIDERS

BUILTIN = "builtin"
EXTERNAL = "external"
PERSON = "person"
RULES = "rules"
DIRECT_PREFIX = "dm:"
BUILTIN_TEAMS = ("reference", "robust", "silent")
InterventionName = Literal["drop", "scramble", "replace", "stale", "edit"]
MODEL_PROVIDERS = tuple(PROVIDERS)
MALFORMED_CALL = "malformed_call"
"""The stop reason of a reply in which the server could not parse the model's call."""

T = TypeVar("T")
IfKnown = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out of the log, and of any digest, while it is null."""


class ModelRef(Record):
    """Who plays a seat, or judges."""

    model_config = ConfigDict(frozen=True)

    provider: str
    model: str

    @property
    def is_model(self) -> bool:
        return self.provider in MODEL_PROVIDERS

    @property
    def is_person(self) -> bool:
        return self.provider == PERSON

    @property
    def is_outside(self) -> bool:
        """Someone must come and take the seat: a person, or their own agent."""
        return self.provider in (EXTERNAL, PERSON)

    def __str__(self) -> str:
        if self.is_person:
            return "a person" if self.model == PERSON else f"{self.model} (a person)"
        if self.provider == BUILTIN:
            return f"{self.model} program"
        if self.provider == EXTERNAL:
            return "an external player" if self.model == EXTERNAL else f"{self.model} (external)"
        return "rules judge" if self.provider == RULES else f"{self.model} ({self.provider})"


class Usage(Record):
    """Tokens of one call. `input_tokens` includes the cache's, and `output_tokens` those of reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    reasoning_tokens: int = Field(default=0, exclude_if=lambda count: not count)

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> "Usage":
        theirs = vars(other)
        return Usage(**{name: count + theirs[name] for name, count in vars(self).items()})


class Estimate(Record):
    """Our own count of a call whose server reported none, or that was `cut_off` by a timeout or a cancel."""

    usage: Usage
    cost_usd: float | None = None
    cut_off: bool = False


_NO_USAGE = Usage()


class Bill(Record):
    """What one call cost. `usage` and `cost_usd` are null when unknown, never zero."""

    model: str = ""
    provider: str = ""
    usage: Usage | None = None
    cost_usd: float | None = None
    estimate: Estimate | None = None
    model_version: IfKnown[str] = None
    """What the server says answered, which for an alias or a router is not `model`."""
    system_fingerprint: IfKnown[str] = None

    @property
    def is_charged(self) -> bool:
        return bool(self.usage or self.estimate)

    @property
    def best_known_usage(self) -> Usage:
        return self.usage or (self.estimate.usage if self.estimate else _NO_USAGE)

    @property
    def best_known_cost(self) -> float | None:
        return self.estimate.cost_usd if self.estimate else self.cost_usd


class Price(Record):
    """US dollars per million tokens. Cached tokens that have no price of their own cost as much as input."""

    input: float
    output: float
    cache_read: IfKnown[float] = None
    cache_write: IfKnown[float] = None

    def of(self, usage: Usage) -> float:
        read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        return (
            max(usage.input_tokens - read - written, 0) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        ) / 1e6


class RunLimits(Record):
    """The settings of a run that are not knobs of its scenario."""

    max_agent_turns: int = 200
    max_cost: float | None = None
    max_tokens: int | None = None
    patience: float = 600.0
    request_timeout: float = 300.0
    prices: dict[str, Price] = {}


class Message(Record):
    """A message as its receivers get it: `text` is after noise and interventions."""

    message_id: str
    channel_id: str
    sender_agent_id: str
    sender_display_name: str = ""
    text: str
    timestamp: datetime
    round_number: int
    elapsed_seconds: float = 0.0


class ChannelInfo(Record):
    channel_id: str
    team_id: str | None = None


class ToolSpec(Record):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Record):
    """`raw_arguments` is set only when the model's text could not be read as a JSON object."""

    call_id: str
    tool_name: str
    arguments: dict[str, Any] = {}
    raw_arguments: str | None = None


class Visibility(Record):
    """How much of a channel's history a newcomer to a seat may see."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["full", "none", "from_round"] = "full"
    round_floor: int | None = None

    def shows(self, round_number: int) -> bool:
        return self.kind == "full" or (self.kind == "from_round" and round_number >= (self.round_floor or 0))


def lowest_floor(visibility: Mapping[str, Visibility]) -> int:
    """The round at which a newcomer's history begins, or 0 if no channel has a floor."""
    return min(
        (each.round_floor or 0 for each in visibility.values() if each.kind == "from_round"), default=0
    )


class Swap(Record):
    """A new occupant for a seat. A channel that `channel_visibility` does not list is visible in full."""

    agent_id: str
    model: str
    provider: str
    channel_visibility: dict[str, Visibility] = {}
    system_prompt: str | None = None
    model_settings: IfKnown[ModelSettings] = None
    """Without them, the newcomer has its predecessor's."""

    @property
    def player(self) -> ModelRef:
        return ModelRef(provider=self.provider, model=self.model)


class SweepPlace(Record):
    """Which run of which sweep this is. `key` tells it from the sweep's others."""

    name: str
    key: str
    replica: int
    chosen_knobs: list[str] = []
    """Those that the user's own files set. The rest came from a preset."""


class ProviderBlock(Record):
    """One part of a reply, with what its provider needs to see again, such as a thinking signature."""

    kind: Literal["text", "thinking", "tool_call"]
    content: str = ""
    id: str | None = None
    signature: str | None = None
    provider_name: str | None = None
    details: dict[str, Any] | None = None
