"""Playing a scenario in memory with a built-in team: no log, no model, no cost."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count, islice

from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.engine import Engine
from glossogen.models.event import AgentSwappedMidRun, Input, RoundResultRecorded, SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.models.values import BUILTIN, ModelRef
from glossogen.players.program import ProgramPlayer, rules_verdict

_PRACTICE_RESULTS = 30
_AMPLE_COPIES = 7
_MOST_COPIES = 25


def has_programs(scenario: AnyScenario) -> bool:
    return all(seat.role in scenario.programs for seat in scenario.seats())


def seat_program(scenario: AnyScenario, seat_id: str, team: str) -> ProgramPlayer:
    if team == "robust":
        return ProgramPlayer(scenario, seat_id, team, partial(_copies_that_fit, scenario))
    return ProgramPlayer(scenario, seat_id, team)


def rehearse(scenario: AnyScenario, team: str, *, verdicts_only: bool = False) -> Iterator[EventBase]:
    """Yield the events of a run of an unplayed scenario, playing no further than they are read."""
    programs = {seat.id: seat_program(scenario, seat.id, team) for seat in scenario.seats()}
    engine = Engine(scenario, verdicts_only=verdicts_only)
    event: Input = SimulationStarted(
        scenario_name=type(scenario).__name__,
        scenario_config=scenario.knobs.model_dump(mode="json"),
        players=dict.fromkeys(programs, ModelRef(provider=BUILTIN, model=team)),
    )
    while True:
        yield event
        for output in engine.step(event):
            if isinstance(output, AgentSwappedMidRun):
                programs[output.agent_id] = seat_program(scenario, output.agent_id, team)
            yield output
        if engine.finished:
            return
        if engine.verdict_request:
            event = rules_verdict(engine.verdict_request)
        else:
            seat_id, request = next(iter(engine.turn_requests.items()))
            event = programs[seat_id].reply(request)


def _copies_that_fit(scenario: AnyScenario) -> int:
    """How many times the robust team writes out each message. It never depends on the case in play."""
    knobs, budget = scenario.knobs, scenario.budget()
    if not knobs.channel_noise_level:
        return 1
    if budget is None:
        return _MOST_COPIES
    undisturbed = {"channel_noise_level": 0.0, "scheduled_events": [], "interventions": []}
    clean = knobs.model_copy(update={"seed": 0, **undisturbed})
    longest = _longest_exchange(type(scenario), clean.model_dump_json())
    room = (budget.limit if budget.limit_is_safe else budget.limit - 1) // max(longest, 1)
    # Once there are ample copies, a third of the budget is kept for a longer round than any in practice.
    return max(1, min(room, max(_AMPLE_COPIES, 2 * room // 3), _MOST_COPIES))


@lru_cache(maxsize=256)
def _longest_exchange(scenario_class: type[AnyScenario], knobs_json: str) -> int:
    """The most characters that the reference team sends in a round, in practice on other seeds' cases."""
    knobs = scenario_class.knobs_class().model_validate_json(knobs_json)
    characters = (
        event.characters or 0
        for seed in count(-1, -1)
        for event in rehearse(
            scenario_class(knobs.model_copy(update={"seed": seed})), "reference", verdicts_only=True
        )
        if isinstance(event, RoundResultRecorded)
    )
    return max(islice(characters, _PRACTICE_RESULTS))
