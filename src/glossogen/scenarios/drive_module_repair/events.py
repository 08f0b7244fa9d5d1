from typing import Literal

from glossogen.models.event_base import EventBase, Record


class Procedure(Record):
    """How to replace one component of one module. `parameters` has only those that its class uses."""

    service_class: str
    depth: int
    parameters: dict[str, int | str]
    steps: list[str]


class Module(Record):
    """`fault_table` has a component for each symptom; `service_sheet`, a procedure for each component."""

    label: str
    fault_table: dict[str, str]
    service_sheet: dict[str, Procedure]


class Stage(Procedure):
    stage_index: int
    module: str
    component: str
    symptom: str
    judge_expected_actions: str


class CaseStarted(EventBase):
    event_type: Literal["drive_module_case_started"] = "drive_module_case_started"
    case_number: int
    module_count: int
    replacement_count: int
    time_budget_seconds: int
    modules: list[Module]
    stages: list[Stage]


class Vote(Record):
    match: bool
    explanation: str


class ReplacementJudged(EventBase):
    event_type: Literal["drive_module_replacement_judged"] = "drive_module_replacement_judged"
    agent_id: str
    stage_index: int
    attempt: int
    action: str
    expected_actions: str
    judge_match: bool
    judge_explanation: str
    votes: list[Vote]
