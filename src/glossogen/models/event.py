"""The platform's events: format 1 of the run log.

An `Input` is something the engine could not have computed. A `Note` is the driver's own record, which the
engine never sees. Every other event, a scenario's included, is an output: the same inputs give it again.
"""

from typing import Any, Literal

from pydantic import Field

from glossogen.models.conversation import ChatTurn
from glossogen.models.event_base import EventBase
from glossogen.models.model_settings import ModelSettings
from glossogen.models.values import (
    Bill,
    ChannelInfo,
    IfKnown,
    InterventionName,
    Message,
    ModelRef,
    ProviderBlock,
    RunLimits,
    Swap,
    SweepPlace,
    ToolCall,
    ToolSpec,
    Visibility,
)

FORMAT_VERSION = 1

ENGINE_VERSION = 2
"""A run keeps the engine's rules that it began under. Version 2 parks a seat that repeats itself, limits the
calls of one reply, refuses true or false for a number, and cuts all of a newcomer's history at its floor.
Under the virtual clock, it also answers no reply after the last round."""

LIMIT_TRIGGERS = {
    "round_timeout": "the time limit",
    "max_agent_turns": "--max-agent-turns",
    "repeated_calls": "a seat that kept repeating the same calls",
}
"""The triggers of a round that a limit ended, each with that limit in words."""

TURN_OUTPUTS = frozenset({"tool_call_invoked", "tool_result_received", "world_event_delivered"})
"""Most of a log. Code that sees every event skips these by name, since `isinstance` is slow on a model."""


class Input(EventBase):
    pass


class Note(EventBase):
    pass


class Billed(Bill, EventBase):
    """An event that records one call."""


# Inputs


class SimulationStarted(Input):
    event_type: Literal["simulation_started"] = "simulation_started"
    format_version: int = FORMAT_VERSION
    engine_version: int = 1
    package_version: str = ""
    package_commit: IfKnown[str] = None
    scenario_version: str = ""
    prompts_digest: str = ""
    preset_digest: str = ""
    run_id: str = ""
    scenario_name: str
    scenario_description: str = ""
    config_name: str = ""
    scenario_config: dict[str, Any]
    channel_ids: list[str] = []
    primary_channels: list[ChannelInfo] = []
    provider: str = ""
    model: str = ""
    players: dict[str, ModelRef] = {}
    judge: ModelRef | None = None
    limits: RunLimits = RunLimits()
    fork_rounds: list[int] = []
    """The engine waits for a `run_forked` before each of these rounds."""
    sweep: SweepPlace | None = None


class Reconfigured(Input):
    """The knobs and limits from here on, with each change as (old, new)."""

    changes: dict[str, tuple[Any, Any]]
    scenario_config: dict[str, Any]
    limits: RunLimits


class SettingsChanged(Reconfigured):
    event_type: Literal["settings_changed"] = "settings_changed"


class RunForked(Reconfigured):
    """All before it was copied from the source. `imported_history` is the newcomer's, from the donor run."""

    event_type: Literal["run_forked"] = "run_forked"
    source_run_id: str
    round_start: int
    swap: Swap | None = None
    donor_run_id: str | None = None
    imported_history: list[ChatTurn] | None = None
    sweep: SweepPlace | None = None
    engine_version: int = 1
    """That of the code that made the fork. From here on it decides what a newcomer inherits."""
    history_from_round: int | None = None
    edited_message_id: str | None = None
    """Set if the fork is at a message of round `round_start`, and not before that round."""


class MessageEdited(Input):
    """The message, which is about to be sent, is to arrive as `text`."""

    event_type: Literal["message_edited"] = "message_edited"
    message_id: str
    text: str


class LlmResponseReceived(Input, Billed):
    """A seat's reply, whoever plays it. `latency_seconds` covers the attempt that worked and no other."""

    event_type: Literal["llm_response_received"] = "llm_response_received"
    agent_id: str
    thinking: str | None = None
    text: str | None = None
    tool_calls: list[ToolCall] = []
    stop_reason: str = "tool_use"
    blocks: list[ProviderBlock] = Field(default_factory=list)  # Far quicker than copying a default.
    latency_seconds: float = 0.0


class JudgeVerdictReceived(Input, Billed):
    event_type: Literal["judge_verdict_received"] = "judge_verdict_received"
    verdict: dict[str, Any]
    text: str | None = None


# Outputs


class AgentRegistered(EventBase):
    event_type: Literal["agent_registered"] = "agent_registered"
    agent_id: str
    role_name: str
    team_id: str | None = None
    system_prompt: str
    channel_ids: list[str]
    tool_names: list[str]
    tools: list[ToolSpec] = []
    one_call_per_reply: bool = False
    model: str
    provider: str
    max_tokens: int
    model_settings: IfKnown[ModelSettings] = None


class AgentConnected(EventBase):
    event_type: Literal["agent_connected"] = "agent_connected"
    agent_id: str
    role_name: str
    model: str


class RoundAdvanced(EventBase):
    event_type: Literal["round_advanced"] = "round_advanced"
    trigger: str


class InjectionDelivered(EventBase):
    """A briefing, as it was put in a seat's inbox."""

    event_type: Literal["injection_delivered"] = "injection_delivered"
    agent_id: str
    text: str


class WorldEventDelivered(EventBase):
    """A notice, as it was put in a seat's inbox."""

    event_type: Literal["world_event_delivered"] = "world_event_delivered"
    agent_id: str
    text: str
    channel_id: str | None = None


class AgentPrompted(EventBase):
    """Text sent to a seat other than as a tool's result."""

    event_type: Literal["agent_prompted"] = "agent_prompted"
    agent_id: str
    reason: Literal["notifications", "reminder"]
    text: str
    message_ids: list[str] = []


class ToolCallInvoked(EventBase):
    event_type: Literal["tool_call_invoked"] = "tool_call_invoked"
    agent_id: str
    call_id: str
    tool_name: str
    arguments: dict[str, Any]


class ToolResultReceived(EventBase):
    """`message_ids` names the messages that the result shows."""

    event_type: Literal["tool_result_received"] = "tool_result_received"
    agent_id: str
    call_id: str
    tool_name: str
    arguments: dict[str, Any]
    result: str
    is_error: bool = False
    message_ids: list[str] = []


class MessageSent(EventBase):
    """`characters_used` is the sender's team's total for the round, or null on a free channel."""

    event_type: Literal["message_sent"] = "message_sent"
    message: Message
    pristine_text: str
    token_count: int
    team_id: str | None = None
    characters_used: int | None = None
    budget: int | None = None
    intervention: InterventionName | None = None
    """After a `drop`, nobody but its sender sees the message, and `message.text` is empty."""


class MeaningRecorded(EventBase):
    """What a seat has to convey from this moment: its attributes in order, and by name if they have names."""

    event_type: Literal["meaning_recorded"] = "meaning_recorded"
    agent_id: str
    attributes: list[str]
    named: dict[str, Any] | None = Field(default=None, exclude_if=lambda named: named is None)


class JudgeAsked(EventBase):
    """A model judge reads `instructions` and `shown`; the rules judge reads `shown` and `key`."""

    event_type: Literal["judge_asked"] = "judge_asked"
    agent_id: str
    judge: str
    instructions: str
    shown: dict[str, Any]
    key: dict[str, Any]


class RoundEnded(EventBase):
    event_type: Literal["round_ended"] = "round_ended"
    trigger: str
    elapsed_seconds: float | None = None


class RoundResultRecorded(EventBase):
    event_type: Literal["round_result_recorded"] = "round_result_recorded"
    success: bool
    team_id: str | None = None
    reason: str = ""
    characters: int | None = None
    budget: int | None = None
    details: dict[str, Any] = {}
    flags: list[str] = []
    agent_ids: list[str] = []
    """Set if the result is for these seats alone, and not for their whole team."""

    def is_for(self, seat_id: str, team_id: str | None) -> bool:
        return seat_id in self.agent_ids if self.agent_ids else team_id == self.team_id


class PostmortemStarted(EventBase):
    event_type: Literal["postmortem_started"] = "postmortem_started"


class PostmortemEnded(EventBase):
    event_type: Literal["postmortem_ended"] = "postmortem_ended"
    trigger: str


class PostmortemDisabledMidRun(EventBase):
    event_type: Literal["postmortem_disabled_mid_run"] = "postmortem_disabled_mid_run"


class AgentSwappedMidRun(EventBase):
    event_type: Literal["agent_swapped_mid_run"] = "agent_swapped_mid_run"
    agent_id: str
    new_model: str
    new_provider: str
    channel_visibility: dict[str, Visibility] = {}
    system_prompt: str | None = None
    model_settings: IfKnown[ModelSettings] = None
    by_fork: bool = False
    first_round: int = 0
    """The newcomer inherits nothing from before this round."""

    @property
    def player(self) -> ModelRef:
        return ModelRef(provider=self.new_provider, model=self.new_model)


class MemoryTrimmed(EventBase):
    """From here on, the seat is shown nothing from before `first_round`."""

    event_type: Literal["memory_trimmed"] = "memory_trimmed"
    agent_id: str
    first_round: int


class CaseInjectedMidRun(EventBase):
    event_type: Literal["case_injected_mid_run"] = "case_injected_mid_run"
    scenario_payload: dict[str, Any]


class ChannelHistoryCleared(EventBase):
    event_type: Literal["channel_history_cleared"] = "channel_history_cleared"
    channel_id: str
    reason: str


class ChannelMembershipChanged(EventBase):
    event_type: Literal["channel_membership_changed"] = "channel_membership_changed"
    channel_id: str
    member_agent_ids: list[str]
    reason: str


# Notes


class AgentRunCycleFailed(Note, Billed):
    """A call that gave nothing usable. `agent_id` is null for the judge."""

    event_type: Literal["agent_run_cycle_failed"] = "agent_run_cycle_failed"
    agent_id: str | None
    cycle: int
    error_type: str
    message: str
    retry_in_seconds: float | None = None


class JudgeChecked(Note, Billed):
    """The judge gave a trial verdict, before the seats spent anything."""

    event_type: Literal["judge_checked"] = "judge_checked"


class ContextCompacted(Note, Billed):
    """`replacement` takes the place of the first `turns_replaced` turns of the seat's conversation."""

    event_type: Literal["context_compacted"] = "context_compacted"
    agent_id: str
    provider_name: str
    summary_char_count: int
    summary_text: str
    replacement: str = ""
    turns_replaced: int = 0


class BaselineRecorded(Note):
    """How a built-in team did on this round's case."""

    event_type: Literal["baseline_recorded"] = "baseline_recorded"
    program: str
    team_id: str | None
    success: bool
    characters: int | None
    agent_ids: list[str] = []


class RunFlagged(Note):
    """Something that may have bent the results of this round, or of the whole run."""

    event_type: Literal["run_flagged"] = "run_flagged"
    flag: str
    scope: Literal["round", "run"]
    agent_id: str | None
    detail: str


class RoundDisturbed(Note):
    """Something that held a seat up. The round is flagged for it only if a phase then ends on a limit."""

    event_type: Literal["round_disturbed"] = "round_disturbed"
    cause: str


class RunPaused(Note):
    event_type: Literal["run_paused"] = "run_paused"
    cause: str
    detail: str


class RunResumed(Note):
    event_type: Literal["run_resumed"] = "run_resumed"
    package_version: str
    package_commit: IfKnown[str] = None


class SimulationEnded(Note):
    event_type: Literal["simulation_ended"] = "simulation_ended"
    reason: str
    total_messages: int
    total_cost_usd: float | None


PLATFORM_EVENTS: dict[str, type[EventBase]] = {
    event.model_fields["event_type"].default: event
    for event in list(globals().values())
    if isinstance(event, type)
    and issubclass(event, EventBase)
    and not event.model_fields["event_type"].is_required()
}
