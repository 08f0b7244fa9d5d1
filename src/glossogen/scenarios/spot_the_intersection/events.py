from typing import Literal

from glossogen.models.event_base import EventBase, Record

Shape = Literal["circle", "square", "triangle", "star"]
Color = Literal["red", "blue", "green", "yellow"]
Kind = Literal["answer", "near_miss", "stand_in", "cell_twin", "look_twin", "decoy", "filler"]


class BoardObject(Record):
    shape: str
    color: str
    cell: str


class PlantedObject(BoardObject):
    """`seats` are the boards that hold it, numbered from 1."""

    kind: Kind
    seats: list[int]


class Certificate(Record):
    """What the boards' lines show. The two costs count mentions of an object."""

    candidates_without_seat: list[int]
    partial_matches: dict[str, int]
    attempts: int
    cost_of_listing_boards: int
    cost_of_listing_survivors: int


class RoundStarted(EventBase):
    """`boards` holds each seat's lines in the order that they are read. Both teams get the same."""

    event_type: Literal["spot_the_intersection_round_started"] = "spot_the_intersection_round_started"
    team_size: int
    grid_size: int
    board_size: int
    decoy_count: int
    filler_count: int
    near_misses: bool
    budget: int | None
    answer: BoardObject
    boards: list[list[str]]
    objects: list[PlantedObject]
    certificate: Certificate


class SubmissionRecorded(EventBase):
    event_type: Literal["intersection_submission_recorded"] = "intersection_submission_recorded"
    agent_id: str
    team_id: str | None
    seat: int
    submitted: BoardObject
    correct: bool
    team_characters: int
    members_submitted: int
    members_required: int
