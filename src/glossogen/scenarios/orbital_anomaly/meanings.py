"""What each seat has to say of each fault."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Attributes, Meaning, stages_reached
from glossogen.models.recording import Recording
from glossogen.scenarios.orbital_anomaly.events import ActuationJudged, CaseStarted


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
            remedy: Attributes = {"variant": variant, "remedy": f"{stage.fault_name} {variant}"}
            yield Meaning("astronaut", panel, since)
            yield Meaning("telemetry_officer", readout, since)
            yield Meaning("systems_engineer", {**remedy, **readout, **panel}, since)
