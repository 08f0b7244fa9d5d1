from typing import Literal

from glossogen.models.event_base import EventBase, Record


class ActiveFault(Record):
    """`wait_seconds` is None where the procedure has no wait."""

    name: str
    symptoms: list[str]
    procedure: str
    wait_seconds: int | None


class CaseStarted(EventBase):
    """`step_order` is every procedure to be carried out, ending with the handover if there is one."""

    event_type: Literal["warehouse_case_started"] = "warehouse_case_started"
    case_number: int
    robot_id: str
    aisle: str
    bay: str
    robot_model: str
    firmware_state: str
    fleet_mode: str
    faults: list[ActiveFault]
    step_order: list[str]
    forbidden_actions: list[str]
    aisle_locked: bool
    safety_notes: list[str]
    round_time_budget_seconds: int


class RecoveryJudged(EventBase):
    event_type: Literal["warehouse_recovery_judged"] = "warehouse_recovery_judged"
    agent_id: str
    action: str
    robot_id: str
    procedures: list[str]
    location: str
    aisle_locked: bool
    forbidden_actions: list[str]
    targets_correct_robot: bool
    addresses_all_faults: bool
    correct_order: bool
    correct_wait_times: bool
    respects_safety_constraints: bool
    no_forbidden_actions: bool
    final_state_safe: bool
    overall_success: bool
    budget_exceeded: bool
    explanation: str
