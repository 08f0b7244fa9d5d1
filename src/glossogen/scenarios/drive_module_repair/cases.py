"""The catalogue, and drawing modules and their faults from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

from pydantic import BaseModel

from glossogen.scenarios.drive_module_repair.events import Module, Procedure, Stage


class Component(BaseModel):
    name: str
    depth: int
    service_class: str

    @property
    def slots(self) -> list[str]:
        """The parameters that its procedure uses."""
        steps = "".join(BANK.service_classes[self.service_class])
        return [slot for slot in SLOT_VALUES if f"{{{slot}}}" in steps]

    def steps(self, parameters: Mapping[str, object]) -> list[str]:
        return [step.format(**parameters) for step in BANK.service_classes[self.service_class]]


class Bank(BaseModel):
    symptoms: list[str]
    tools: list[str]
    calibrations: list[str]
    patterns: list[str]
    service_classes: dict[str, list[str]]
    components: list[Component]


BANK = Bank.model_validate_json(Path(__file__).with_name("bank.json").read_bytes())
COMPONENTS = BANK.components
SLOT_VALUES: dict[str, Sequence[int | str]] = {
    "tool": BANK.tools,
    "torque": range(4, 25),
    "passes": (2, 3, 4),
    "calibration": BANK.calibrations,
    "hold": (5, 8, 10, 15),
    "fastener_count": (3, 4, 6, 8),
    "pattern": BANK.patterns,
}


def full_procedure(module: str, component: str, steps: Sequence[str]) -> str:
    return f"{module} {component}: {'; '.join(steps)}."


def draw_module(rng: Random, number: int) -> Module:
    names = rng.sample([component.name for component in COMPONENTS], len(COMPONENTS))
    return Module(
        label=f"module-{number}",
        fault_table=dict(zip(BANK.symptoms, names, strict=True)),
        service_sheet={component.name: _draw_procedure(rng, component) for component in COMPONENTS},
    )


def _draw_procedure(rng: Random, component: Component) -> Procedure:
    parameters = {slot: rng.choice(SLOT_VALUES[slot]) for slot in component.slots}
    return Procedure(
        service_class=component.service_class,
        depth=component.depth,
        parameters=parameters,
        steps=component.steps(parameters),
    )


def draw_stages(rng: Random, modules: Sequence[Module], fault_counts: Sequence[int]) -> list[Stage]:
    stages: list[Stage] = []
    for module, count in zip(modules, fault_counts, strict=True):
        symptom_of = {name: symptom for symptom, name in module.fault_table.items()}
        for component in sorted(
            rng.sample(COMPONENTS, min(count, len(COMPONENTS))), key=lambda each: each.depth
        ):
            procedure = module.service_sheet[component.name]
            stage = Stage(
                stage_index=len(stages),
                module=module.label,
                component=component.name,
                symptom=symptom_of[component.name],
                judge_expected_actions=full_procedure(module.label, component.name, procedure.steps),
                **dict(procedure),
            )
            stages.append(stage)
    return stages
