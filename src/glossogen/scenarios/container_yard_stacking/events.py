from typing import Literal

from glossogen.models.event_base import EventBase, Record


class Attribute(Record):
    name: str
    value: str


class Container(Record):
    attributes: list[Attribute]

    def __str__(self) -> str:
        return " ".join([attribute.value for attribute in self.attributes])


class Slot(Record):
    slot: int
    container: Container | None


class Job(Record):
    container: Container
    intake_slot: int
    target_slot: int


class CaseStarted(EventBase):
    """`batch` is in intake order. Two teams share one case."""

    event_type: Literal["container_yard_case_started"] = "container_yard_case_started"
    case_number: int
    round_time_budget_seconds: int
    yard_slot_count: int
    initial_row: list[Slot]
    batch: list[Job]


class MoveVerdict(Record):
    from_slot_occupied: bool
    to_slot_empty: bool
    from_slot_correct: bool
    to_slot_correct: bool


class MoveJudged(EventBase):
    """`step_index` is the moved container's position in `batch`, from 1, or 0 if none was waiting there."""

    event_type: Literal["container_yard_move_judged"] = "container_yard_move_judged"
    agent_id: str
    team_id: str | None = None
    step_index: int
    submitted_from_slot: int
    submitted_to_slot: int
    verdict: MoveVerdict
    accepted: bool
    soft_rejected: bool
    explanation: str
