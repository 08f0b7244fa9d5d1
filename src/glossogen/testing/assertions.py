"""Assertions that most tests of a scenario need. Each failure says what happened instead."""

from collections import Counter

from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.scenarios import GROUP, load_entry_point, scenario_entry_points
from glossogen.models.event import (
    AgentRunCycleFailed,
    MessageSent,
    PostmortemEnded,
    PostmortemStarted,
    RoundAdvanced,
    RoundEnded,
    RoundResultRecorded,
    RunFlagged,
    RunPaused,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError
from glossogen.testing.result import SimulationResult


def assert_round_loop_completed(result: SimulationResult, round_count: int) -> None:
    """Assert that exactly `round_count` rounds were played and scored, and that the run finished."""
    for event_class in (RoundAdvanced, RoundEnded, RoundResultRecorded):
        _assert_in_rounds(result, event_class, round_count)
    if (status := Recording(result.events).status) != "scenario_complete":
        raise AssertionError(f"the run did not finish: it is {status}")


def assert_no_agent_crashed(result: SimulationResult) -> None:
    """Assert that no seat failed or reached the turn cap, and that no built-in team's program raised."""
    faults = [f"{each.agent_id}: {each.message}" for each in result.of_type(AgentRunCycleFailed)]
    faults += [each.detail for each in result.of_type(RunPaused)]
    faults += [each.detail for each in result.of_type(RunFlagged) if each.flag == "no_baseline"]
    faults += [
        f"a seat reached the turn cap in round {each.round_number}"
        for each in result.of_type(RoundEnded)
        if each.trigger == "max_agent_turns"
    ]
    if faults:
        raise AssertionError("\n".join(faults))


def assert_agents_chatted_every_round(result: SimulationResult, round_count: int) -> None:
    """Assert that in each round, each seat that could write sent exactly one message on a primary channel."""
    _assert_in_rounds(result, RoundAdvanced, round_count)
    primary = {each.channel_id for each in Recording(result.events).started.primary_channels}
    primary |= {channel.id for channel in result.scenario.channels() if channel.primary}
    sent = Counter(
        (each.round_number, each.message.sender_agent_id)
        for each in result.of_type(MessageSent)
        if each.message.channel_id in primary
    )
    triggers = {each.round_number: each.trigger for each in result.of_type(RoundEnded)}
    faults = [
        f"{seat_id} sent {sent[number, seat_id]} messages on primary channels in round {number}, not 1; "
        f"the round ended with {triggers[number]}"
        for number, seat_ids in result.writers.items()
        for seat_id in seat_ids
        if sent[number, seat_id] != 1
    ]
    if faults:
        refusals = [f"{tool} was refused: {why}" for tool, why in result.failed_tool_calls()]
        raise AssertionError("\n".join([*faults, *dict.fromkeys(refusals)]))


def assert_postmortem_ran(result: SimulationResult, round_count: int) -> None:
    """Assert that a postmortem began and ended after each round."""
    for event_class in (PostmortemStarted, PostmortemEnded):
        _assert_in_rounds(result, event_class, round_count)


def assert_postmortem_never_ran(result: SimulationResult) -> None:
    """Assert that no postmortem began."""
    _assert_in_rounds(result, PostmortemStarted, round_count=0)


def assert_scenario_is_registered(scenario_cls: type[AnyScenario]) -> None:
    """Assert that an installed entry point resolves to this class."""
    package = scenario_cls.__module__.partition(".")[0]
    others = []
    for point in scenario_entry_points().values():
        if point.value.partition(":")[0].partition(".")[0] != package:
            continue
        try:
            if load_entry_point(point) is scenario_cls:
                return
            others.append(f"{point.name!r} resolves to another class, {point.value}.")
        except InputError as error:
            others.append(str(error))
    missing = f"no installed entry point resolves to {scenario_cls.__module__}:{scenario_cls.__qualname__}."
    mend = f"Declare it in the group {GROUP} under a name that is free, and install the package again."
    raise AssertionError("\n".join([missing, *others, mend]))


def _assert_in_rounds(result: SimulationResult, event_class: type[EventBase], round_count: int) -> None:
    rounds = sorted({event.round_number for event in result.of_type(event_class)})
    if rounds != (expected := list(range(1, round_count + 1))):
        raise AssertionError(f"{event_class.__name__} was logged in rounds {rounds}; expected {expected}")
