"""What the observer and the engineer have to say at each stage."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Attributes, Meaning, speakers, stages_reached
from glossogen.models.recording import Recording
from glossogen.scenarios.veyru.cases import MOTIFS, fill
from glossogen.scenarios.veyru.events import CaseStarted, StabilizationJudged


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """A procedure is named after the motif that it cures when the star's offset is zero."""
    for case in played.of_type(CaseStarted):
        reading = case.stellar_reading
        for seat_id, team in speakers(played).items():
            for stage, since in stages_reached(played, case.stages, StabilizationJudged, team):
                cure: Attributes = {
                    "procedure": stage.treatment_motif_name,
                    "face": reading.starting_face,
                    "seconds": reading.hold_duration,
                    "force": reading.intensity_level,
                    "shift": reading.offset,
                    "motif": stage.motif_name,
                }
                yield Meaning(seat_id, cure if "engineer" in seat_id else {"motif": stage.motif_name}, since)


def in_words(attribute: str, value: str) -> str:
    """The observer knows a motif only by its symptoms, and neither seat knows a procedure by name."""
    motif = next((each for each in MOTIFS if each.name == value), None)
    if motif is None:
        return value
    return (
        motif.appearance if attribute == "motif" else fill(motif.procedure, "[seconds]", "[face]", "[force]")
    )
