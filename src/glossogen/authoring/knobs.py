"""The settings that every scenario shares."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from glossogen.models.model_settings import DEFAULT_MAX_TOKENS, ModelSettings
from glossogen.models.values import IfKnown, Swap
from glossogen.support.validation import NOT_A_NUMBER, read_boolean_as_number

RoundNumbers = Annotated[list[PositiveInt], AfterValidator(lambda rounds: sorted(set(rounds)))]
Weights = list[Annotated[int, Field(ge=1, le=10**9)]]


class KnobGroup(BaseModel):
    """Settings that a user writes. Unknown names, NaN and infinities are refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_true_from_becoming_one(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        validated = validate(value)
        if read_boolean_as_number(value, validated):
            raise ValueError(NOT_A_NUMBER)
        return validated


class ModelOverride(KnobGroup):
    model: str | None = None
    provider: str | None = None
    system_prompt: Annotated[str, Field(pattern=r"\S")] | None = None
    extra_instructions: str | None = None
    memory_rounds: NonNegativeInt | None = None
    model_settings: IfKnown[ModelSettings] = None


class Intervention(KnobGroup):
    action: Literal["drop", "scramble", "replace", "stale"]
    sender: IfKnown[str] = None
    from_round: PositiveInt = 1
    to_round: IfKnown[PositiveInt] = None
    text: IfKnown[str] = None

    def covers(self, sender_id: str, round_number: int) -> bool:
        in_range = self.from_round <= round_number <= (self.to_round or round_number)
        return in_range and self.sender in (None, sender_id)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.action == "replace" and not self.text:
            raise ValueError("replace needs a text. To deliver nothing, use drop")
        if self.action != "replace" and self.text is not None:
            raise ValueError(f"only replace takes a text, and this action is {self.action}")
        if self.to_round is not None and self.to_round < self.from_round:
            raise ValueError("to_round is before from_round")
        return self


class Generations(KnobGroup):
    """`history_rounds` is how many earlier rounds a newcomer sees. With no `seats`, all take their turn."""

    every_rounds: PositiveInt | None = None
    history_rounds: NonNegativeInt | None = None
    seats: list[str] = []

    def begins_one(self, round_number: int) -> bool:
        """Whether a new generation begins in this round."""
        return bool(self.every_rounds and round_number > 1 and (round_number - 1) % self.every_rounds == 0)


class Compaction(KnobGroup):
    enabled: bool = False
    token_threshold: PositiveInt = 50_000


class _ScheduledEvent(BaseModel):
    model_config = KnobGroup.model_config

    at_round: int = Field(ge=2)


class SetPostmortem(_ScheduledEvent):
    type: Literal["set_postmortem"]
    enabled: Literal[False]


class InjectCase(_ScheduledEvent):
    type: Literal["inject_case"]
    payload: dict[str, Any]


class SwapAgent(_ScheduledEvent, Swap):
    model_config = KnobGroup.model_config

    type: Literal["swap_agent"]

    @model_validator(mode="after")
    def _check_floors(self) -> Self:
        for channel_id, visibility in self.channel_visibility.items():
            if visibility.kind == "from_round" and not 1 <= (visibility.round_floor or 0) <= self.at_round:
                raise ValueError(f"round_floor for {channel_id} must be from 1 to at_round")
        return self


ScheduledEvent = Annotated[SetPostmortem | InjectCase | SwapAgent, Field(discriminator="type")]


class BaseKnobs(KnobGroup):
    """Subclass it with a scenario's own knobs, each with a description."""

    round_count: int = Field(ge=1, le=100_000, description="How many rounds are played.")
    max_round_duration_seconds: float = Field(
        gt=0, description="A round's time limit. Retries, judging and pauses do not count."
    )
    seed: int = Field(default=42, ge=-(2**63), lt=2**63, description="Fixes every case and all noise.")
    model_overrides: dict[str, ModelOverride] = Field(
        default={},
        description="By seat id: a model, provider, system_prompt, extra_instructions or memory_rounds.",
    )
    extra_instructions: str = Field(default="", description="Text added to every seat's system prompt.")
    memory_rounds: NonNegativeInt | None = Field(
        default=None, description="A seat sees the round in play and only this many before it."
    )
    interventions: list[Intervention] = Field(
        default=[], description="Messages on task channels to drop, scramble, replace or make stale."
    )
    postmortem_enabled: bool = Field(default=False, description="Hold a free discussion after each round.")
    postmortem_disabled_at_start: bool = Field(
        default=False, description="Hold no discussions, whatever postmortem_enabled says."
    )
    postmortem_duration_seconds: float = Field(default=120.0, gt=0, description="A discussion's time limit.")
    channel_noise_level: float = Field(
        default=0.0, ge=0, le=1, description="The chance that a character on a task channel is corrupted."
    )
    noise_replacement_mode: Literal["mask", "random_letter"] = Field(
        default="mask",
        description="A corrupted character becomes `_`, or another letter (or any other of a set alphabet).",
    )
    message_alphabet: Literal["any", "printable_ascii"] = Field(
        default="any", description="The characters that task channels carry. Any other message is rejected."
    )
    time_stamps: bool = Field(default=True, description="Show seats when each message was sent.")
    timed_waits: bool = Field(default=True, description="Let a seat give its wait a timeout.")
    take_turns: bool = Field(
        default=False,
        description="In a round, one seat acts until it waits, so that no seat can time another.",
    )
    clarifications: bool = Field(
        default=False,
        description="Use the corrected rules, say what cut a lost round off, and recall an unsent message.",
    )
    lean_results: bool = Field(
        default=False, description="Give model seats short tool results, and wake them only for news."
    )
    agent_max_tokens: PositiveInt = Field(
        default=DEFAULT_MAX_TOKENS, description="The most tokens in one reply."
    )
    agent_model_settings: ModelSettings = Field(
        default=ModelSettings(),
        description='How the seats think and sample, such as {"thinking": "high"} or {"temperature": 0.7}.',
    )
    compaction: Compaction = Field(
        default=Compaction(), description="Summarise a seat's history once it passes the threshold."
    )
    replace_agent_default_channel_visibility: dict[str, bool] = Field(
        default={}, description="Whether a replacement agent inherits a channel's history. Unlisted: it does."
    )
    scheduled_events: list[ScheduledEvent] = Field(
        default=[], description="Changes made at the start of given rounds."
    )
    generations: Generations = Field(
        default=Generations(),
        description="Every so many rounds, give the longest-serving seat to a newcomer.",
    )
    virtual_clock: bool = Field(
        default=False, description="Order replies by simulated latency, so that server speed never matters."
    )
    virtual_base_latency_s: float = Field(
        default=1.0, ge=0, le=600, description="Simulated seconds that every reply takes."
    )
    virtual_output_tokens_per_second: float = Field(
        default=50.0, gt=0, description="The simulated writing speed."
    )

    def problems(self) -> Iterator[str]:
        """Yield one line for each rule between knobs that is broken. Start with `super().problems()`."""
        for event in self.scheduled_events:
            if event.at_round > self.round_count:
                yield f"scheduled_events: at_round {event.at_round} is past round_count {self.round_count}"
        injected = [event.at_round for event in self.scheduled_events if isinstance(event, InjectCase)]
        if len(injected) != len(set(injected)):
            yield "scheduled_events: two cases are injected into one round"

    def settings_of(self, seat_id: str) -> ModelSettings:
        """The model settings of a seat. Its own settings, if it has any, replace all of the shared ones."""
        own = self.model_overrides.get(seat_id)
        return own.model_settings if own and own.model_settings is not None else self.agent_model_settings

    def memory_of(self, seat_id: str) -> int | None:
        """How many earlier rounds a seat remembers, or None if there is no limit."""
        own = self.model_overrides.get(seat_id)
        return own.memory_rounds if own and own.memory_rounds is not None else self.memory_rounds

    def warnings(self) -> Iterator[str]:
        """Yield one line for each value that is allowed but may not do what the user expects."""
        rule = self.generations
        if rule != Generations() and (rule.every_rounds or self.round_count) >= self.round_count:
            yield "generations: no newcomer will come unless every_rounds is set, and below round_count"

    @model_validator(mode="after")
    def _refuse_problems(self) -> Self:
        if problems := list(self.problems()):
            raise ValueError("\n".join(problems))
        return self


JUDGE_CHOICE = ("judge_provider", "judge_model", "judge_model_settings")


class JudgeKnobs(BaseKnobs):
    """The knobs of a scenario that calls `self.judge`."""

    judge_model: str = Field(description="The model that judges submissions.")
    judge_provider: str = Field(description="The judge's provider, or `rules` for the offline judge.")
    judge_model_settings: ModelSettings = Field(
        default=ModelSettings(), description='How the judge thinks and samples, such as {"thinking": "low"}.'
    )
    judge_prompt_version: int = Field(
        default=1, ge=1, le=2, description="2 gives a model judge its revised instructions, if it has any."
    )


def weight_problems(name: str, values: Sequence[object], weights: Sequence[object]) -> Iterator[str]:
    """Check a pair of knobs called `<name>_values` and `<name>_weights`."""
    if not values:
        yield f"{name}_values must not be empty"
    elif len(values) != len(weights):
        yield f"{name}_weights needs one weight for each of the {len(values)} {name}_values"
