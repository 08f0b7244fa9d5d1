"""What the manager has to get across, and the lead may read back."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning
from glossogen.models.recording import Recording
from glossogen.scenarios.hospital_bed_assignment_privacy.events import CaseStarted


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """The lists are drawn afresh in each round, so a pair can also point at a place in them."""
    for case in played.of_type(CaseStarted):
        move = case.assignment
        rooms = [room.name for room in case.destinations]
        available = [room.name for room in case.destinations if room.available]
        attributes: dict[str, str | int] = {
            "patient": move.patient_token,
            "room": move.destination,
            "mode": move.transport_mode,
            "patient_number": [patient.token for patient in case.patients].index(move.patient_token) + 1,
            "room_number": rooms.index(move.destination) + 1,
            "available_room_number": available.index(move.destination) + 1,
            "mode_number": case.transport_modes.index(move.transport_mode) + 1,
        }
        yield Meaning("bed_manager", attributes)
        yield Meaning("transport_lead", attributes)
