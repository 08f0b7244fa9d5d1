from typing import Literal

from glossogen.models.event_base import EventBase, Record

Kind = Literal["attribute_changed", "object_moved", "object_added", "object_removed"]


class SceneObject(Record):
    """Columns and rows count from 1, at the top left."""

    shape: str
    color: str
    size: str
    column: int
    row: int
    region: str


class PlantedDifference(Record):
    kind: Kind
    description: str
    scene_a_object: SceneObject | None
    scene_b_object: SceneObject | None
    changed_attribute: str | None


class CaseStarted(EventBase):
    event_type: Literal["spot_the_difference_case_started"] = "spot_the_difference_case_started"
    case_number: int
    grid_size: int
    budget: int | None
    difference_count: int
    scene_a: list[SceneObject]
    scene_b: list[SceneObject]
    differences: list[PlantedDifference]
    attempts: int


class SubmissionRecorded(EventBase):
    """An answer as it arrived. It is judged only if its team locks."""

    event_type: Literal["difference_submission_recorded"] = "difference_submission_recorded"
    agent_id: str
    team_id: str | None
    items: list[str]


class SubmissionJudged(EventBase):
    event_type: Literal["difference_submission_judged"] = "difference_submission_judged"
    agent_id: str
    team_id: str | None
    items: list[str]
    matched_difference_indices: list[int]
    false_positive_count: int
    found_all: bool
    characters_at_lock: int
    explanation: str
