"""What each seat of the relay has to say at each stage."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning, stages_reached
from glossogen.models.recording import Recording
from glossogen.scenarios.drive_module_repair.events import CaseStarted, ReplacementJudged


def read_meanings(played: Recording) -> Iterator[Meaning]:
    for case in played.of_type(CaseStarted):
        for stage, since in stages_reached(played, case.stages, ReplacementJudged):
            module, component = {"module": stage.module}, {"component": stage.component}
            procedure = {"service_class": stage.service_class, **stage.parameters}
            yield Meaning("field_technician", {"symptom": stage.symptom, **module}, since)
            yield Meaning("diagnostics_engineer", {**component, **module}, since)
            yield Meaning("spec_engineer", {**procedure, **component, **module}, since)
