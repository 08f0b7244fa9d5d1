"""What each seat has to say of a pass."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Attributes, Meaning, Value
from glossogen.models.recording import Recording
from glossogen.scenarios.satellite_contact_window.events import CaseStarted, Step


def read_meanings(played: Recording) -> Iterator[Meaning]:
    for case in played.of_type(CaseStarted):
        patterns: Attributes = {"pattern": [pattern.name for pattern in case.patterns]}
        steps: Attributes = {"steps": [_command(step) for step in case.expected_sequence]}
        envelope: Attributes = {
            "forbidden": case.envelope.forbidden_actions,
            "authorised": case.envelope.authorized_actions,
        }
        yield Meaning("telemetry_operator", patterns)
        yield Meaning("subsystem_engineer", {**steps, **patterns, "wait_offset": case.wait_offset})
        yield Meaning("flight_director", {**steps, **envelope})


def _command(step: Step) -> dict[str, Value]:
    return {"action": step.action, "wait": step.wait_seconds}
