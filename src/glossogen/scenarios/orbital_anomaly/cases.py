"""The bank of faults, and drawing stages from it."""

from pathlib import Path
from random import Random

from pydantic import BaseModel, TypeAdapter

from glossogen.scenarios.orbital_anomaly.events import Stage

VARIANTS = (0, 1, 2)
UNITS = (1, 2, 3, 4)
CONFIGS = ("A", "B", "C", "D")
HOLDS = (5, 10, 15, 20, 30, 45)
SETTINGS = ("minimum", "nominal", "maximum")


class Fault(BaseModel):
    name: str
    priority: int
    signature: str
    variants: list[str]

    def readout(self, hold_seconds: int, setting: str) -> str:
        return f"{self.signature} Hold: {hold_seconds} seconds. Setting: {setting}."


class Subsystem(BaseModel):
    """`numbered` is the part that a stage's `unit` picks, and `lettered` the one that its `config` picks."""

    name: str
    alarm: str
    panel: str
    numbered: str
    lettered: str
    controls: list[str]
    faults: list[Fault]


SUBSYSTEMS = TypeAdapter(list[Subsystem]).validate_json(Path(__file__).with_name("bank.json").read_bytes())
FAULTS = [fault for subsystem in SUBSYSTEMS for fault in subsystem.faults]


def draw_stages(rng: Random, variant: int, count: int, *, easy: bool) -> list[Stage]:
    if easy:
        faults = [rng.choice([fault for fault in FAULTS if fault.priority <= 2])]
    else:
        faults = sorted(rng.sample(FAULTS, min(count, len(FAULTS))), key=lambda fault: fault.priority)
    return [_draw_stage(rng, fault, variant) for fault in faults]


def _draw_stage(rng: Random, fault: Fault, variant: int) -> Stage:
    subsystem = next(each for each in SUBSYSTEMS if fault in each.faults)
    unit, config = rng.choice(UNITS), rng.choice(CONFIGS)
    hold, setting = rng.choice(HOLDS), rng.choice(SETTINGS)
    slots = {"unit": unit, "config": config, "hold_seconds": hold, "setting": setting}
    return Stage(
        fault_name=fault.name,
        subsystem=subsystem.name,
        cockpit_alarm=subsystem.alarm,
        panel_observation=subsystem.panel.format(**slots),
        telemetry_readout=fault.readout(hold, setting),
        judge_expected_actions=fault.variants[variant].format(**slots),
        **slots,
    )
