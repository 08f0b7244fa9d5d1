from typing import Literal

from glossogen.models.event_base import EventBase, Record


class StellarReading(Record):
    offset: int
    hold_duration: int
    starting_face: str
    intensity_level: str


class Stage(Record):
    motif_name: str
    observable_symptoms: str
    treatment_motif_name: str
    judge_expected_actions: str


class AddedMotif(Record):
    motif_name: str
    symptom_phrases: list[str]
    judge_procedure_template: str


class CaseStarted(EventBase):
    """The case that is played, whether dealt or injected. Only a dealt one has a `location`."""

    event_type: Literal["veyru_case_started"] = "veyru_case_started"
    case_number: int
    failure_name: str
    time_budget_seconds: int
    stellar_reading: StellarReading
    stages: list[Stage]
    location: str | None = None
    engineer_addendum: list[AddedMotif] = []


class CaseOverridden(EventBase):
    event_type: Literal["veyru_case_overridden"] = "veyru_case_overridden"
    case_number: int
    failure_name: str


class StabilizationJudged(EventBase):
    event_type: Literal["veyru_stabilization_judged"] = "veyru_stabilization_judged"
    agent_id: str
    team_id: str | None
    stage_index: int
    attempt: int
    action: str
    expected_actions: str
    judge_match: bool
    judge_explanation: str
