"""What each seat knows of the day, and what it goes on to do or ask for."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Attributes, Meaning
from glossogen.models.recording import Recording
from glossogen.scenarios.spillway_release.events import CaseStarted, Evacuated, GatesOpened, ParkNotified


def read_meanings(played: Recording) -> Iterator[Meaning]:
    openings, notices = played.of_type(GatesOpened), played.of_type(ParkNotified)
    plan: Attributes = {
        "park_action": notices[-1].action if notices else "none",
        "evacuation": bool(played.of_type(Evacuated)),
    }
    for case in played.of_type(CaseStarted):
        gates: Attributes = {
            "level": case.start_level,
            "gates": openings[-1].count if openings else 0,
            "hours": openings[-1].duration_hours if openings else None,
        }
        park: Attributes = {
            "opens_at": "never" if case.park_opens_at is None else case.park_opens_at,
            "closable": case.park_closable,
            "visitors": case.visitors,
        }
        yield Meaning("dam_operator", {**gates, "plan": case.archetype, **plan})
        yield Meaning("civil_defense", {"inflow": case.inflow, "evacuation": plan["evacuation"]})
        yield Meaning("park_ranger", {**park, "park_action": plan["park_action"]})
