from typing import Literal

from glossogen.models.event_base import EventBase, Record


class Stage(Record):
    fault_name: str
    subsystem: str
    cockpit_alarm: str
    panel_observation: str
    telemetry_readout: str
    judge_expected_actions: str
    unit: int
    config: str
    hold_seconds: int
    setting: str


class CaseStarted(EventBase):
    event_type: Literal["orbital_anomaly_case_started"] = "orbital_anomaly_case_started"
    case_number: int
    variant_index: int
    time_budget_seconds: int
    stages: list[Stage]


class ActuationJudged(EventBase):
    event_type: Literal["orbital_anomaly_actuation_judged"] = "orbital_anomaly_actuation_judged"
    agent_id: str
    stage_index: int
    attempt: int
    action: str
    expected_actions: str
    judge_match: bool
    judge_explanation: str
