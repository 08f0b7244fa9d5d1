from collections.abc import Iterator
from pathlib import Path

from pydantic import Field, field_validator

from glossogen.authoring import BaseKnobs
from glossogen.scenarios.textcraft_shared_workspace.task import Task
from glossogen.support.documents import read_document
from glossogen.support.errors import InputError


class Knobs(BaseKnobs):
    crafter_count: int = Field(ge=1, le=12, description="The task's columns. Each ends in one target.")
    steps_per_agent: int = Field(ge=1, le=20, description="The task's layers: the crafts in each column.")
    quantity_scale: int = Field(ge=1, le=20, description="The most units of one raw item in a recipe.")
    resource_slack_fraction: float = Field(
        ge=0, le=1, description="Spare raw stock, as a share of what the task needs, rounded up."
    )
    dag_max_fan_in: int = Field(ge=1, le=12, description="The most inputs of a recipe after the first layer.")
    dag_cross_edge_density: float = Field(
        ge=0, le=1, description="The chance that a recipe also needs an item of a given other column."
    )
    dag_raw_material_count: int | None = Field(
        ge=1, le=3, description="How many kinds of raw item there are. Null draws 1 to 3 in each round."
    )
    dag_max_raw_inputs: int = Field(
        ge=1, le=3, description="The most kinds of raw item that a first-layer recipe is topped up to."
    )
    task_manifest: list[Task] | None = Field(
        default=None, description="Tasks to play in place of generated ones: a list, or a file holding one."
    )
    pool_agent_count: int | None = Field(ge=1, le=12, description="How many seats. Null means crafter_count.")
    recipe_holders: int | None = Field(
        ge=1, description="How many seats are shown each recipe. Null means all of them."
    )
    actions_per_witness_step: float = Field(
        gt=0, le=1000, description="The team's actions in a round, for each craft that the task needs."
    )
    team_token_limit: int | None = Field(
        gt=0, lt=2**63, description="The input and output tokens that the team may use in a round, or null."
    )
    uncraft_enabled: bool = Field(description="Whether a craft can be reversed.")
    comms_enabled: bool = Field(description="Whether seats can send messages.")
    round_time_budget_seconds: int = Field(
        ge=-1, lt=2**63, description="The characters that the team may send in a round. -1 means no limit."
    )
    craft_duration_s: float = Field(ge=0, le=3600, description="The virtual seconds that a craft takes.")
    virtual_clock: bool = Field(default=True, description=BaseKnobs.model_fields["virtual_clock"].description)

    @field_validator("task_manifest", mode="before")
    @classmethod
    def _read_manifest(cls, value: object) -> object:
        """The tasks replace their path, so that the logged knobs are enough to resume on any machine."""
        try:
            return read_document(value).data if isinstance(value, str | Path) else value
        except InputError as error:
            raise ValueError(str(error)) from None

    @property
    def seat_ids(self) -> list[str]:
        return [f"crafter_{index + 1}" for index in range(self.pool_agent_count or self.crafter_count)]

    @property
    def holders(self) -> int:
        return self.recipe_holders or len(self.seat_ids)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        seats = len(self.seat_ids)
        if self.holders > seats:
            yield f"recipe_holders must be at most the number of seats, {seats}"
        if self.comms_enabled and seats == 1:
            yield "comms_enabled must be false when there is one seat"
        if self.comms_enabled and self.round_time_budget_seconds == 0:
            yield "round_time_budget_seconds of 0 needs comms_enabled false; -1 means no limit"
        if self.craft_duration_s and not self.virtual_clock:
            yield "craft_duration_s above 0 needs virtual_clock"
        if self.postmortem_enabled:
            yield "postmortem_enabled must be false: this scenario has no discussion"
        if self.task_manifest is not None and len(self.task_manifest) < self.round_count:
            yield f"task_manifest has {len(self.task_manifest)} tasks, but round_count is {self.round_count}"
        for number, task in enumerate(self.task_manifest or [], 1):
            for problem in task.problems(self.crafter_count):
                yield f"task_manifest: task {number}: {problem}"

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        if self.actions_per_witness_step < 1:
            yield "actions_per_witness_step is below 1, which may leave fewer actions than the task needs"
        if self.steps_per_agent * self.craft_duration_s >= self.max_round_duration_seconds:
            yield "craft_duration_s leaves no time to finish a column within max_round_duration_seconds"
