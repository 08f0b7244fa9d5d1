"""Checks the hooks that read a recorded round. No run calls them, so a fault would show only afterwards."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import orjson

from glossogen.authoring.boards import Board
from glossogen.authoring.meanings import Meaning
from glossogen.authoring.scenario import AnyScenario
from glossogen.evaluation.language.corpus import facts_of
from glossogen.models.event_log import parse_event
from glossogen.models.recording import Recording
from glossogen.support.errors import unknown_name
from glossogen.testing.validation.crashes import guarded
from glossogen.testing.validation.findings import Finding, place_of_definition

_VALUE = str | int | float | None


def check_recorded_rounds(scenario: AnyScenario, lines: Sequence[str], preset: str) -> Iterator[Finding]:
    """`lines` are a game's events as JSON, so the hooks get them untyped, as they do from a log."""
    run = Recording([parse_event(orjson.loads(line) | {"seq": seq}) for seq, line in enumerate(lines)])
    seat_ids = list(run.seats)
    for number in filter(None, run.round_numbers):
        played, when = run.round(number), f"{preset}, round {number}"
        for finding in guarded(_check_language_hooks(scenario, played, seat_ids), when):
            yield replace(finding, when=when)
        # A page shows the rest of a round when its boards cannot be drawn.
        for finding in guarded(_check_boards(scenario, played, seat_ids), when):
            yield replace(finding, severity="warning", when=when)


def _check_language_hooks(
    scenario: AnyScenario, played: Recording, seat_ids: Sequence[str]
) -> Iterator[Finding]:
    for meaning in scenario.meanings(played):
        for problem, mend in _meaning_faults(meaning, seat_ids):
            yield Finding(place_of_definition(scenario.meanings), f"meanings() yields {problem}.", mend)
    scenario.signalled(played)


def _meaning_faults(meaning: object, seat_ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each problem, with how to fix it."""
    if not (isinstance(meaning, Meaning) and isinstance(meaning.attributes, Mapping)):
        yield "something other than a Meaning with a dict of attributes", "Yield Meaning(seat_id, {...})."
        return
    if meaning.seat_id not in seat_ids:
        problem, _, mend = unknown_name("seat", meaning.seat_id, seat_ids).partition("'. ")
        yield f"a meaning for an {problem}'", mend
    for name, value in meaning.attributes.items():
        if not _is_attribute(value):
            mend = "Give text, a number, a boolean or None, a list of those, or a list of dicts of those."
            yield f"the attribute {name!r} with a value that cannot be read", mend
    in_each_list = (
        {name for thing in own for name in thing} for own in facts_of(meaning.attributes).values()
    )
    for name, count in sorted(Counter(name for names in in_each_list for name in names).items()):
        if count > 1:
            yield f"two attributes called {name!r}", "Give each its own name."


def _is_attribute(value: object) -> bool:
    if not isinstance(value, list | tuple):
        return isinstance(value, _VALUE)
    things = (each.values() if isinstance(each, Mapping) else [each] for each in value)
    return all(isinstance(each, _VALUE) for thing in things for each in thing)


def _check_boards(scenario: AnyScenario, played: Recording, seat_ids: Sequence[str]) -> Iterator[Finding]:
    for_seats = (board for seat_id in seat_ids for board in scenario.seat_boards(played, seat_id))
    for hook, boards in ((scenario.boards, scenario.boards(played)), (scenario.seat_boards, for_seats)):
        if not all(isinstance(board, Board | Mapping) for board in boards):
            problem = "it yields something other than a Board."
            yield Finding(place_of_definition(hook), problem, "Yield Board(title=..., ...).")
