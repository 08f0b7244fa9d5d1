"""What each seat has to say of the containers."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning, Value, speakers
from glossogen.models.recording import Recording
from glossogen.scenarios.container_yard_stacking.events import CaseStarted, Job


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """Each seat gets both of a container's slots, its own first: the second to speak may know both."""
    for case in played.of_type(CaseStarted):
        for seat_id in speakers(played):
            containers = [_container(job, bay_first="planner" in seat_id) for job in case.batch]
            yield Meaning(seat_id, {"containers": containers})


def _container(job: Job, *, bay_first: bool) -> dict[str, Value]:
    places = [("slot", job.intake_slot), ("bay", job.target_slot)]
    looks = [(attribute.name, attribute.value) for attribute in job.container.attributes]
    return dict([*(reversed(places) if bay_first else places), *looks])
