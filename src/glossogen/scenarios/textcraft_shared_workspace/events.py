"""Virtual times are seconds into the round, and null when the virtual clock is off."""

from typing import Any, Literal

from glossogen.models.event_base import EventBase, Record


class TaskStarted(EventBase):
    """`task` has the form of an entry in a task manifest."""

    event_type: Literal["workspace_task_started"] = "workspace_task_started"
    task_id: str
    task: dict[str, Any]
    action_allowance: int


class RecipesDealt(EventBase):
    event_type: Literal["workspace_recipes_dealt"] = "workspace_recipes_dealt"
    hands: dict[str, list[str]]


class Consumed(Record):
    """`producer` is null for initial stock."""

    item: str
    count: int
    producer: str | None


class DepotEvent(EventBase):
    agent_id: str
    command: str
    delta: dict[str, int]
    depot: dict[str, int]
    depot_version: int
    virtual_time_s: float | None


class ActionExecuted(DepotEvent):
    event_type: Literal["workspace_action_executed"] = "workspace_action_executed"
    accepted: bool
    outcome: str
    consumed: list[Consumed]


class CraftCompleted(DepotEvent):
    event_type: Literal["workspace_craft_completed"] = "workspace_craft_completed"


class MessageContextDelivered(EventBase):
    """`carrier` is the tool whose result showed the messages to `agent_id`."""

    event_type: Literal["workspace_message_context_delivered"] = "workspace_message_context_delivered"
    agent_id: str
    message_ids: list[str]
    carrier: str


class RequestReleased(EventBase):
    event_type: Literal["workspace_request_released"] = "workspace_request_released"
    agent_id: str
    virtual_start_s: float
    virtual_finish_s: float
    output_tokens: int


class RoundResolved(EventBase):
    """`transitions` counts changes to the depot; `failed_crafts`, the crafts that lacked their inputs."""

    event_type: Literal["workspace_round_resolved"] = "workspace_round_resolved"
    success: bool
    trigger: str
    characters: int
    tokens: int
    actions_by_agent: dict[str, int]
    transitions: int
    failed_crafts: int
    targets_satisfied: int
    depot: dict[str, int]
    virtual_elapsed_seconds: float | None
