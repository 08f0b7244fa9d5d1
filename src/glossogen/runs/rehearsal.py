"""Playing a scenario in memory with a built-in team: no log, no model, no cost."""

from collections.abc import Iterator

from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.engine import Engine
from glossogen.models.event import Input, SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.models.values import BUILTIN, ModelRef
from glossogen.players.program import ProgramPlayer, rules_verdict


def has_programs(scenario: AnyScenario) -> bool:
    return all(seat.role in scenario.programs for seat in scenario.seats())


def rehearse(scenario: AnyScenario, team: str) -> Iterator[EventBase]:
    """Yield the events of a run of an unplayed scenario, playing no further than they are read."""
    programs = {seat.id: ProgramPlayer(scenario, seat.id, team) for seat in scenario.seats()}
    engine = Engine(scenario)
    event: Input = SimulationStarted(
        scenario_name=type(scenario).__name__,
        scenario_config=scenario.knobs.model_dump(mode="json"),
        players=dict.fromkeys(programs, ModelRef(provider=BUILTIN, model=team)),
    )
    while True:
        yield event
        yield from engine.step(event)
        if engine.finished:
            return
        if engine.verdict_request:
            event = rules_verdict(engine.verdict_request)
        else:
            seat_id, request = next(iter(engine.turn_requests.items()))
            event = programs[seat_id].reply(request)
