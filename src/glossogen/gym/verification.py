"""The parts of a scenario that say what passes: its verification, and its follow-ups with theirs."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from glossogen.authoring.knobs import KnobGroup
from glossogen.gym.format_versions import SINCE_0_2
from glossogen.gym.verify.check import Text
from glossogen.gym.verify.conduct_checks import Call
from glossogen.gym.verify.criteria import Criterion

Tidied = BeforeValidator(lambda value: str(value).strip().lower())


class Simulation(KnobGroup):
    scenario: str = Field(description="One of the platform's scenarios.")
    seat: str = Field(description="The target's seat. The reference team plays the others.")
    config: str = Field(default="knobs_default", description="A preset, or a knob file.")
    knobs: dict[str, Any] = Field(default={}, description="Changes to it, as on the command line.")
    min_round_success: float = Field(default=1.0, gt=0, le=1, description="The share of rounds to win.")
    max_turns: int = Field(default=50, ge=1, description="The most tool calls of one seat in one phase.")
    _folder: Path = PrivateAttr(Path())

    def look_for_knobs_in(self, folder: Path) -> None:
        self._folder = folder

    @property
    def config_source(self) -> str:
        """A knob file beside the scenario's own is found from any working folder."""
        beside = self._folder / self.config
        return str(beside) if beside.is_file() else self.config


class Expectations(KnobGroup):
    """What one reply must be, and an example of one that is."""

    criteria: list[Criterion] = Field(default=[], description="All must hold.")
    expected_output: Any = Field(default={}, description="A subset of the reply's JSON; or its meaning.")
    example_answer: Any = Field(default=None, description="A reply that passes, as text or JSON.")
    example_calls: Annotated[list[Call], SINCE_0_2] = Field(default=[], description="The calls before it.")

    @property
    def expects_output(self) -> bool:
        return self.expected_output not in (None, "", {}, [])


class Turn(Expectations):
    """A follow-up. Its checks of calls and of the state see them as they stand after its reply."""

    say: Text = Field(description="{reply} stands for the reply before, and {reply.PATH} for a part of it.")
    when: Criterion | None = Field(
        default=None, description="Skip the turn unless the reply before meets this."
    )


class Verification(Expectations):
    """Never sent to the agent. Its checks of calls and of the state see them as the trial leaves them."""

    type: Annotated[Literal["structured_output", "semantic", "simulation"], Tidied] = "structured_output"
    every_reply: Annotated[list[Criterion], SINCE_0_2] = Field(
        default=[], description="Criteria for each reply."
    )
    expected_state: Annotated[dict[str, Any], SINCE_0_2] = Field(
        default={}, description="A subset of the state."
    )
    ignore_case: Annotated[bool, SINCE_0_2] = Field(default=False, description="In all that is expected.")
    ignore_order: Annotated[bool, SINCE_0_2] = Field(default=False, description="Of the items of its lists.")
    simulation: Simulation | None = None

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        if (self.type == "simulation") != bool(self.simulation):
            raise ValueError('the type "simulation" and the key "simulation" go together')
        if self.simulation and (self.criteria or self.expects_output or self.every_reply):
            raise ValueError("a simulation passes on round success: it takes no criteria or expected_output")
        is_json = isinstance(self.expected_output, dict | list)
        if self.type == "structured_output" and self.expects_output and not is_json:
            raise ValueError("expected_output must be an object or a list, unless the type is semantic")
        return self
