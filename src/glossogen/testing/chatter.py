"""Seats that send one short message in each round. This works in any scenario, and needs no script."""

from collections.abc import Iterator

from glossogen.authoring.layout import Seat
from glossogen.authoring.programs import Player
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.tools import Tool
from glossogen.models.event_base import EventBase
from glossogen.models.tool_names import SEND
from glossogen.runs.rehearsal import rehearse
from glossogen.testing.scripts import ToolTurn


def chat_turns(scenario: AnyScenario) -> dict[str, ToolTurn]:
    """The call that sends a message, for each seat that can write on a primary channel in this round."""
    return {seat.id: turn for seat in scenario.table.seats if (turn := _chat_turn(scenario, seat))}


def rehearse_chatter(scenario: AnyScenario) -> Iterator[EventBase]:
    """Play an unplayed scenario in memory, with seats that only chat in place of its own programs."""

    async def chat(me: Player) -> None:
        if turn := _chat_turn(scenario, me.seat):
            await me.call(turn.tool_name, **turn.args)

    vars(scenario)["programs"] = {seat.role: chat for seat in scenario.seats()}
    return rehearse(scenario, "chatter")


def _chat_turn(scenario: AnyScenario, seat: Seat) -> ToolTurn | None:
    links = [channel.id for channel in scenario.channels() if channel.primary and seat.id in channel.members]
    if seat.status != "playing" or not links:
        return None
    # The text is short, so that a tight budget does not close the team before its last seat has spoken.
    arguments = {"channel_id": links[0], "text": f"hi {scenario.round_number}", "force": True}
    if own := next((each.spec for each in map(Tool.of, seat.tools) if each.spec.name == SEND), None):
        arguments = {name: value for name, value in arguments.items() if name in own.parameters["properties"]}
        can_send = "text" in arguments and arguments.keys() >= set(own.parameters.get("required", ()))
    else:
        can_send = scenario.channel_tools
    return ToolTurn(SEND, arguments, round_number=scenario.round_number) if can_send else None
