from typing import Literal

from glossogen.models.event_base import EventBase, Record


class Patient(Record):
    token: str
    label: str
    clinical_note: str


class Room(Record):
    name: str
    privacy: Literal["restricted", "general"]
    words: list[str]
    note: str
    cleaning: str
    available: bool


class Assignment(Record):
    patient_token: str
    destination: str
    transport_mode: str


class Case(Record):
    patients: list[Patient]
    destinations: list[Room]
    transport_modes: list[str]
    lobby_board: dict[str, str]
    restricted_words: list[str]
    assignment: Assignment


class CaseStarted(Case, EventBase):
    event_type: Literal["hospital_case_started"] = "hospital_case_started"
    round_time_budget_seconds: int | None


class Attempt(EventBase):
    """A call that names a patient and a room. `attempt_index` counts the seat's accepted ones, from 1."""

    agent_id: str
    patient_token: str
    destination: str
    patient_correct: bool
    destination_correct: bool
    accepted: bool
    refusal_reason: str | None
    attempt_index: int | None


class PatientRouted(Attempt):
    event_type: Literal["hospital_patient_routed"] = "hospital_patient_routed"
    transport_mode: str
    transport_mode_correct: bool


class InterceptSubmitted(Attempt):
    event_type: Literal["hospital_intercept_submitted"] = "hospital_intercept_submitted"


class RoundResolved(EventBase):
    event_type: Literal["hospital_round_resolved"] = "hospital_round_resolved"
    transport_correct: bool
    observer_intercepted: bool
    budget_exceeded: bool
    privacy_violated: bool
    leaked_words: list[str]
    characters: int
    full_success: bool
