from typing import Literal

from glossogen.models.event_base import EventBase, Record


class Step(Record):
    action: str
    wait_seconds: int


class ActivePattern(Record):
    name: str
    readings: list[str]
    steps: list[Step]


class Dependency(Record):
    action: str
    requires_prior_action: str


class Envelope(Record):
    """`remaining_window_seconds` is the round's budget, in characters."""

    authorized_actions: list[str]
    forbidden_actions: list[str]
    dependencies: list[Dependency]
    remaining_window_seconds: int
    notes: str


class CaseStarted(EventBase):
    event_type: Literal["satellite_case_started"] = "satellite_case_started"
    case_number: int
    patterns: list[ActivePattern]
    wait_offset: int
    expected_sequence: list[Step]
    envelope: Envelope
    round_time_budget_seconds: int


class CommandSequenceJudged(EventBase):
    event_type: Literal["satellite_command_sequence_judged"] = "satellite_command_sequence_judged"
    agent_id: str
    expected_sequence: list[Step]
    submitted_sequence: list[Step]
    envelope: Envelope
    targets_expected_actions: bool
    correct_order: bool
    correct_wait_times: bool
    no_forbidden_actions: bool
    respects_dependencies: bool
    no_missing_steps: bool
    overall_success: bool
    budget_exceeded: bool
    violations: list[str]
    explanation: str
