"""Scenario formats 0.1 and 0.2."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from glossogen.authoring.knobs import KnobGroup
from glossogen.authoring.templates import render
from glossogen.gym.families.family import MAX_SIZE, rung_of
from glossogen.gym.families.registry import BUILT_IN, draw_sized, load_family
from glossogen.gym.format_versions import SINCE_0_2, newer_keys
from glossogen.gym.tiers import TIERS, Tier, band_of, shifted, strategies_of
from glossogen.gym.tools import DeclaredTool, State
from glossogen.gym.verification import Tidied, Turn, Verification
from glossogen.gym.verify.check import Check, Text
from glossogen.gym.verify.conduct_checks import Sent
from glossogen.gym.verify.matching import as_text
from glossogen.support.validation import QUOTE_IT, is_text_with_a_colon

PROMPTS = Path(__file__).parent / "prompts"

_BAND = re.compile(r"\s*(\d*\.?\d+)\s*[-\u2013\u2014]\s*(\d*\.?\d+)\s*")


def _or_just(key: str, model: type[KnobGroup]) -> BeforeValidator:
    """Lets a bare text stand for an object with only that key."""

    def as_object(value: Any) -> Any:
        if is_text_with_a_colon(value) and not get_close_matches(next(iter(value)), model.model_fields):
            raise ValueError(QUOTE_IT)
        return value if isinstance(value, dict | model) else {key: value}

    return BeforeValidator(as_object, json_schema_input_type=str | model)


class Participant(KnobGroup):
    name: str
    context: Annotated[Any, SINCE_0_2] = Field(default=None, description="What it alone is told.")
    secrets: Annotated[list[Text], SINCE_0_2] = Field(default=[], description="No message may hold these.")

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> Any:
        return self.name if self.model_fields_set == {"name"} else dump(self)


class Setup(KnobGroup):
    participants: list[Annotated[Participant, _or_just("name", Participant)]] = Field(
        default=[],
        description="Who is in the situation. If any has a context, all are played by live agents.",
    )
    context: Any = Field(default="", description="Text, or any JSON.")
    state: Annotated[State, SINCE_0_2] = Field(default={}, description="Seen only through the tools.")
    tools: Annotated[list[DeclaredTool], SINCE_0_2] = []
    max_calls: Annotated[int, SINCE_0_2] = Field(
        default=30, ge=1, le=1000, description="The most tool calls of one agent in one turn."
    )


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
    """One task for an agent, or for several, and how it is verified."""

    id: str = Field(pattern=r"^[\w.-]+$", max_length=80)
    version: Annotated[Literal["0.1", "0.2"], Tidied]
    tier: Annotated[Tier, Tidied]
    goal: Text
    setup: Setup = Setup()
    constraints: list[str] = []
    turns: Annotated[list[Annotated[Turn, _or_just("say", Turn)]], SINCE_0_2] = []
    verification: Verification
    difficulty: Difficulty = Difficulty()
    generator: str | None = Field(default=None, description="A family that draws each trial's case afresh.")
    size: Annotated[int | None, SINCE_0_2] = Field(
        default=None, ge=1, le=MAX_SIZE, description="Of a generated case. Default: the tier's."
    )

    @model_validator(mode="after")
    def _keeps_to_its_version(self) -> Self:
        if self.version == "0.1" and (newer := list(newer_keys(self))):
            raise ValueError(f'format 0.1 has no {", ".join(newer)}. Set version to "0.2"')
        return self

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.generator is None:
            if self.size:
                raise ValueError("a size needs a generator")
            return self
        load_family(self.generator)
        if self.generator not in BUILT_IN and not self.size:
            raise ValueError(f"the generator {self.generator} needs a size")
        if self.verification.type != "structured_output" or self.verification.expects_output:
            raise ValueError("a generator needs structured_output, and computes expected_output itself")
        return self

    @property
    def band(self) -> tuple[float, float]:
        stated = self.difficulty.target_pass_rate
        return _read_band(stated) if stated else band_of(self.tier)

    @property
    def strategies(self) -> list[str]:
        if (stated := self.difficulty.strategies) is not None:
            return stated
        if self.size:  # Then the tier is only a pass rate, and the size decides which rules are in force.
            return strategies_of(shifted("t0", rung_of(self.size))) if self.generator in BUILT_IN else []
        return strategies_of(self.tier)

    @property
    def roles(self) -> list[str]:
        """The participants, if each is a live agent."""
        participants = self.setup.participants
        return [each.name for each in participants] if any(each.context for each in participants) else []

    @property
    def criteria(self) -> Iterator[str | Check]:
        """Every criterion, from the verification and from each turn."""
        yield from (*self.verification.criteria, *self.verification.every_reply)
        for turn in self.turns:
            yield from (*turn.criteria, *([turn.when] if turn.when else []))

    @property
    def mail_checks(self) -> list[Sent]:
        """The checks on what a resident sends to others on its bus."""
        return [] if self.roles else [each for each in self.criteria if isinstance(each, Sent)]

    @property
    def kind(self) -> str:
        kinds = {
            "several agents": self.roles,
            "actions": self.setup.tools or self.mail_checks,
            "conversation": self.turns,
            "generated": self.generator,
        }
        return ", ".join(name for name, applies in kinds.items() if applies) or self.verification.type

    @property
    def is_one_exchange(self) -> bool:
        return not (self.roles or self.turns or self.setup.tools or self.mail_checks)

    @property
    def digest(self) -> str:
        """Changes when the task or its verification does, but not with the tier or the size."""
        examples = {"example_answer", "example_calls"}
        apart: dict[str, Any] = {"tier": True, "difficulty": True, "size": True}
        apart |= {"verification": examples, "turns": {"__all__": examples}}
        content = self.model_dump(mode="json", exclude=apart, exclude_defaults=True)
        # Stored digests include the type even when it is the default.
        content["verification"]["type"] = self.verification.type
        return digest_of(json.dumps(content, sort_keys=True))

    @property
    def script_digest(self) -> str | None:
        """A digest of the state, tools and follow-ups that an agent may meet. Checks do not affect it."""
        met: dict[str, Any] = {
            "setup": {"state", "tools", "max_calls"},
            "turns": {"__all__": {"say", "when"}},
        }
        content = self.model_dump(mode="json", include=met, exclude_defaults=True)
        return None if self.is_one_exchange else digest_of(json.dumps(content, sort_keys=True))

    @property
    def task(self) -> str:
        """The first message to the agent. With several agents it holds the first message to each."""
        if not self.roles:
            return self.task_of(None)
        return "\n\n".join(f"[To {each.name}]\n{self.task_of(each)}" for each in self.setup.participants)

    def task_of(self, participant: Participant | None) -> str:
        sent = {
            "goal": self.goal,
            "participants": [each.name for each in self.setup.participants],
            "context": as_text(self.setup.context or ""),
            "role": participant and participant.name,
            "private_context": as_text((participant and participant.context) or ""),
            "constraints": self.constraints,
        }
        return render(PROMPTS, ["task.jinja"], sent)

    def at_rung(self, tier: Tier, size: int | None = None) -> Self:
        """A generated scenario at another tier or size. One that states a size moves only if given one."""
        if not self.generator or (size is None and (self.size or tier == self.tier)):
            return self
        return self.model_copy(update={"tier": tier, "size": size, "difficulty": Difficulty()})

    def drawn(self, seed: int) -> Self:
        """With this seed's case filled in, if it is generated."""
        if not self.generator:
            return self
        if self.size:
            case = draw_sized(self.generator, seed, self.size)
        else:
            case = BUILT_IN[self.generator].at_tier(seed, TIERS.index(self.tier))
        context = "\n".join(filter(None, [as_text(self.setup.context or ""), *case.facts]))
        answers = {"expected_output": case.answer, "example_answer": case.answer}
        return self.model_copy(
            update={
                "setup": self.setup.model_copy(update={"context": context}),
                "constraints": [*case.rules, *self.constraints],
                "verification": self.verification.model_copy(update=answers),
                "generator": None,
                "size": None,
            }
        )


def format_schema() -> dict[str, Any]:
    """The content of `scenario-schema-v0.2.json`."""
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
