"""Checks that seats, channels and what is derived from them agree, in every round."""

from collections import Counter
from collections.abc import Iterable, Iterator

from glossogen.authoring.layout import Seat
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.tools import Tool
from glossogen.models.values import ModelRef
from glossogen.support.errors import unknown_name
from glossogen.testing.validation.findings import Finding, place_of_definition


def check_layout(scenario: AnyScenario) -> Iterator[Finding]:
    """Check the seats and channels of every round. This leaves the scenario's `round_number` at the last."""
    first = scenario.seats()
    yield from _check_seats(scenario, first)
    for number in range(scenario.knobs.round_count + 1):
        scenario.round_number = number
        seats = scenario.seats()
        if {(seat.id, seat.role) for seat in seats} != {(seat.id, seat.role) for seat in first}:
            mend = 'Return every seat from the start, with status="away" until it plays.'
            place = place_of_definition(scenario.seats)
            yield Finding(place, "the seats' ids or roles change.", mend, when=f"round {number}")
        yield from _check_channels(scenario, seats)


def _check_seats(scenario: AnyScenario, seats: list[Seat]) -> Iterator[Finding]:
    place = place_of_definition(scenario.seats)
    if not seats:
        yield Finding(place, "there are no seats.", "Return at least one.")
    for seat_id in _repeated(seat.id for seat in seats):
        yield Finding(
            place, f"two seats have the id {seat_id!r}.", "Give each its own; they can share a role."
        )
    for method in (method for seat in seats for method in seat.tools):
        try:
            Tool.of(method)
        except Exception as error:
            mend = "Write it as a method (self, seat, ...) with @tool, a docstring and JSON types."
            yield Finding(place_of_definition(method), f"{str(error).splitlines()[0].rstrip('.')}.", mend)
    roles = {seat.role for seat in seats}
    if scenario.programs and (unplayed := sorted(roles.difference(scenario.programs))):
        problem = f"no program plays {', '.join(unplayed)}, so there is no reference team."
        yield Finding(place_of_definition(type(scenario)), problem, "Give `programs` one for each role.")
    if (said := scenario.get_agent_roles()) != (built := {seat.id: seat.name for seat in seats}):
        problem = f"get_agent_roles() gives {said}, but the seats are {built}."
        yield Finding(place_of_definition(scenario.get_agent_roles), problem, "Delete it: it is derived.")


def _check_channels(scenario: AnyScenario, seats: list[Seat]) -> Iterator[Finding]:
    channels, seat_ids = scenario.channels(), [seat.id for seat in seats]
    faults = [
        (f"two channels have the id {each!r}.", "Give each its own.")
        for each in _repeated(c.id for c in channels)
    ]
    for channel in channels:
        if isinstance(channel.members, str) or isinstance(channel.readers, str):
            faults.append((f"channel {channel.id!r} names its seats with a string.", "Give a list of ids."))
            continue
        for stranger in (each for each in channel.audience if each not in seat_ids):
            problem, _, mend = unknown_name("seat", stranger, seat_ids).partition("'. ")
            faults.append((f"channel {channel.id!r} names an {problem}'.", mend))
        if channel.team is not None and channel.team not in {seat.team for seat in seats}:
            faults.append(
                (f"channel {channel.id!r} is for {channel.team!r}, which no seat is on.", "Correct its team.")
            )
    for problem, mend in faults:
        yield Finding(place_of_definition(scenario.channels), problem, mend)


def check_judges(scenario: AnyScenario) -> Iterator[Finding]:
    judges = scenario.get_judge_models()
    if not (isinstance(judges, list | tuple) and all(isinstance(each, ModelRef) for each in judges)):
        mend = "Delete it, and derive the knobs from JudgeKnobs."
        problem = f"get_judge_models() gives {judges!r}, not a list of ModelRef."
        yield Finding(place_of_definition(scenario.get_judge_models), problem, mend)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
