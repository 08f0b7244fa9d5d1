"""Scenario format 0.1."""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from glossogen.authoring.knobs import KnobGroup
from glossogen.authoring.templates import render
from glossogen.gym.families.registry import BUILT_IN as FAMILIES
from glossogen.gym.tiers import TIERS, Tier, band_of, strategies_of
from glossogen.gym.verify.criteria import Criterion, Text
from glossogen.gym.verify.matching import as_text
from glossogen.support.errors import unknown_name

PROMPTS = Path(__file__).parent / "prompts"

_Tidied = BeforeValidator(lambda value: str(value).strip().lower())
_BAND = re.compile(r"\s*(\d*\.?\d+)\s*[-\u2013\u2014]\s*(\d*\.?\d+)\s*")


class Setup(KnobGroup):
    participants: list[str] = Field(default=[], description="Who is in the situation. It limits no target.")
    context: Any = Field(default="", description="Text, or any JSON.")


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


class Verification(KnobGroup):
    """Never sent to the agent."""

    type: Annotated[Literal["structured_output", "semantic", "simulation"], _Tidied]
    criteria: list[Criterion] = Field(default=[], description="All must hold.")
    expected_output: Any = Field(default={}, description="A subset of the reply's JSON; or its meaning.")
    example_answer: Any = Field(default=None, description="A reply that passes, as text or JSON.")
    simulation: Simulation | None = None

    @property
    def expects_output(self) -> bool:
        return self.expected_output not in (None, "", {}, [])

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        if (self.type == "simulation") != bool(self.simulation):
            raise ValueError('the type "simulation" and the key "simulation" go together')
        if self.simulation and (self.criteria or self.expects_output):
            raise ValueError("a simulation passes on round success: it takes no criteria or expected_output")
        is_json = isinstance(self.expected_output, dict | list)
        if self.type == "structured_output" and self.expects_output and not is_json:
            raise ValueError("expected_output must be an object or a list, unless the type is semantic")
        return self


class Difficulty(KnobGroup):
    target_pass_rate: str | None = Field(default=None, description="Such as 0.6-0.8. Default: the tier's.")
    strategies: list[str] | None = Field(default=None, description="Default: the tier's.")

    @field_validator("target_pass_rate")
    @classmethod
    def _is_a_band(cls, text: str | None) -> str | None:
        if text is not None:
            _read_band(text)
        return text


class GymScenario(KnobGroup):
    """One task for an agent, and how its reply is verified."""

    id: str = Field(pattern=r"^[\w.-]+$", max_length=80)
    version: Annotated[Literal["0.1"], _Tidied]
    tier: Annotated[Tier, _Tidied]
    goal: Text
    setup: Setup = Setup()
    constraints: list[str] = []
    verification: Verification
    difficulty: Difficulty = Difficulty()
    generator: str | None = Field(default=None, description="A family that draws each trial's case afresh.")

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.generator is None:
            return self
        if self.generator not in FAMILIES:
            raise ValueError(unknown_name("generator", self.generator, FAMILIES))
        if self.verification.type != "structured_output" or self.verification.expects_output:
            raise ValueError("a generator needs structured_output, and computes expected_output itself")
        return self

    @property
    def band(self) -> tuple[float, float]:
        stated = self.difficulty.target_pass_rate
        return _read_band(stated) if stated else band_of(self.tier)

    @property
    def strategies(self) -> list[str]:
        stated = self.difficulty.strategies
        return strategies_of(self.tier) if stated is None else stated

    @property
    def digest(self) -> str:
        """Changes when the task or its verification does."""
        apart = {"tier": True, "difficulty": True, "verification": {"example_answer"}}
        content = self.model_dump(mode="json", exclude=apart, exclude_defaults=True)  # type: ignore[arg-type]
        return digest_of(json.dumps(content, sort_keys=True))

    @property
    def task(self) -> str:
        """All that the agent is sent."""
        context = as_text(self.setup.context or "")
        sent = {"goal": self.goal, "participants": self.setup.participants, "constraints": self.constraints}
        return render(PROMPTS, ["task.jinja"], sent | {"context": context})

    def at_rung(self, tier: Tier) -> Self:
        """Only a generated scenario can move."""
        if not self.generator or tier == self.tier:
            return self
        return self.model_copy(update={"tier": tier, "difficulty": Difficulty()})

    def drawn(self, seed: int) -> Self:
        """With this seed's case filled in, if it is generated."""
        if not self.generator:
            return self
        case = FAMILIES[self.generator].at_tier(seed, TIERS.index(self.tier))
        context = "\n".join(filter(None, [as_text(self.setup.context or ""), *case.facts]))
        answers = {"expected_output": case.answer, "example_answer": case.answer}
        return self.model_copy(
            update={
                "setup": self.setup.model_copy(update={"context": context}),
                "constraints": [*case.rules, *self.constraints],
                "verification": self.verification.model_copy(update=answers),
                "generator": None,
            }
        )


def format_schema() -> dict[str, Any]:
    """The content of `scenario-schema-v0.1.json`."""
    schema = GymScenario.model_json_schema()
    schema["properties"]["$schema"] = {"type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def digest_of(text: str) -> str:
    return "sha256-" + sha256(text.encode()).hexdigest()[:12]


def _read_band(text: str) -> tuple[float, float]:
    match = _BAND.fullmatch(text)
    if not match or (ends := sorted(map(float, match.groups())))[1] > 1:
        raise ValueError("expected two rates from 0 to 1, such as 0.6-0.8")
    return ends[0], ends[1]
