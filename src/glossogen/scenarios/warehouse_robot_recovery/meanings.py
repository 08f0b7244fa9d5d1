"""What each seat has to say of the stopped robot."""

import re
from collections.abc import Iterator, Sequence

from glossogen.authoring.meanings import Attributes, Meaning
from glossogen.models.recording import Recording
from glossogen.scenarios.warehouse_robot_recovery.cases import INTENSITIES, SURFACES
from glossogen.scenarios.warehouse_robot_recovery.events import CaseStarted


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """A fault stands for its symptoms and for its procedure too, since each goes with one fault."""
    for case in played.of_type(CaseStarted):
        faults: Attributes = {"fault": [fault.name for fault in case.faults]}
        procedures = " ".join(fault.procedure for fault in case.faults)
        waits = (fault.wait_seconds for fault in case.faults if fault.wait_seconds is not None)
        settings: Attributes = {
            "robot": case.robot_id.rpartition("-")[2],
            "seconds": next(waits, None),
            "intensity": _named(INTENSITIES, procedures, after=""),
            "surface": _named(SURFACES, procedures, after=" side"),
        }
        aisle: Attributes = {
            "aisle": "locked" if case.aisle_locked else "open",
            "fleet_mode": case.fleet_mode,
        }
        place: Attributes = {"aisle_name": case.aisle, "bay": case.bay}
        handover = case.step_order[-1] if len(case.step_order) > len(case.faults) else None
        yield Meaning("floor_associate", {**faults, **place})
        yield Meaning("robotics_engineer", {**faults, **settings, "handover": handover, **aisle})
        yield Meaning("fleet_safety_coordinator", {**aisle, "forbidden": case.forbidden_actions, **place})


def _named(values: Sequence[str], procedures: str, after: str) -> str | None:
    """Find which of `values` the procedures use. The logged case has the settings only in that text."""
    found = re.search(rf"\b({'|'.join(values)}){after}\b", procedures)
    return found[1] if found else None
