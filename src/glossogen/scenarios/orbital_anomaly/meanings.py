"""What each seat has to say of each fault."""

import re
from collections.abc import Iterator

from glossogen.authoring.meanings import Attributes, Meaning, stages_reached
from glossogen.models.recording import Recording
from glossogen.scenarios.orbital_anomaly.events import ActuationJudged, CaseStarted

_TIMED_STEP = re.compile(r"(\w+) the (\w+) at ")


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """The engineer speaks last, and may put all that it has heard into the remedy."""
    for case in played.of_type(CaseStarted):
        for stage, since in stages_reached(played, case.stages, ActuationJudged):
            panel: Attributes = {"subsystem": stage.subsystem, "unit": stage.unit, "config": stage.config}
            readout: Attributes = {
                "fault": stage.fault_name,
                "seconds": stage.hold_seconds,
                "setting": stage.setting,
            }
            variant = case.variant_index + 1
            remedy: Attributes = {"variant": variant, **_steps(stage.judge_expected_actions)}
            yield Meaning("astronaut", panel, since)
            yield Meaning("telemetry_officer", readout, since)
            yield Meaning("systems_engineer", {**remedy, **readout, **panel}, since)


def _steps(remedy: str) -> Attributes:
    """A remedy has two steps, in either order: one switches the unit, and one works a control for a time."""
    steps = remedy.lower().split(", then ")
    timed = [_TIMED_STEP.match(step) for step in steps]
    if len(steps) != 2 or sum(map(bool, timed)) != 1:
        return {"remedy": remedy}
    switch = steps[timed.index(None)].split()[0]
    drive, control = next(filter(None, timed)).groups()
    return {
        "switch": switch,
        "control": control,
        "drive": drive,
        "first_step": "control" if timed[0] else "switch",
    }
