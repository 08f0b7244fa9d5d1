from typing import Literal

from glossogen.models.event_base import EventBase, Record

Archetype = Literal["hold", "time_it", "keep_closed", "evacuate"]
ParkAction = Literal["close", "keep_closed"]


class Case(Record):
    """Times are hours of the day. `park_opens_at` is None when the park stays shut."""

    archetype: Archetype
    now: int
    start_level: int
    inflow: int
    forecast: str
    park_opens_at: float | None
    park_closable: bool
    visitors: int


class CaseStarted(Case, EventBase):
    event_type: Literal["spillway_case_started"] = "spillway_case_started"
    gate_count: int
    release_per_gate_per_hour: int
    max_level: int
    min_level: int
    day_end_hours: float
    round_time_budget_seconds: int


class GatesOpened(EventBase):
    event_type: Literal["spillway_gates_opened"] = "spillway_gates_opened"
    agent_id: str
    count: int
    duration_hours: float
    release_total: float


class ParkNotified(EventBase):
    event_type: Literal["spillway_park_notified"] = "spillway_park_notified"
    agent_id: str
    action: ParkAction
    accepted: bool


class Evacuated(EventBase):
    event_type: Literal["spillway_evacuated"] = "spillway_evacuated"
    agent_id: str


class RoundResolved(EventBase):
    """Every fault is recorded, though `reason` names only the first."""

    event_type: Literal["spillway_round_resolved"] = "spillway_round_resolved"
    end_level: float
    release_total: float
    release_necessary: bool
    would_overlap: bool
    park_secured: bool
    evacuated: bool
    budget_exceeded: bool
    dam_ok: bool
    casualties: bool
    needless_closure: bool
    false_alarm: bool
    success: bool
    reason: str
