"""The tools that the platform gives every seat."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from pydantic import Field

from glossogen.authoring.layout import Seat
from glossogen.authoring.table import WaitFor
from glossogen.authoring.tools import Tool, tool
from glossogen.engine.channels import listed
from glossogen.engine.lean import lean_messages, lean_send
from glossogen.engine.seat_state import Wait
from glossogen.engine.world import World
from glossogen.models.tool_names import WAIT
from glossogen.support.text import count_tokens

Timeout = Annotated[float, Field(ge=0)] | None


class PlatformTools:
    def __init__(self, world: World) -> None:
        self._world = world
        self._held_in_turn: dict[tuple[str, str], int] = {}

    def for_seat(self, seat: Seat) -> dict[str, Tool]:
        """The platform's tools and the seat's own. A seat's tool replaces a platform tool of that name."""
        timed = self._world.knobs.timed_waits
        if not self._world.scenario.channels():
            offered = [Tool.of(self.wait_without_channels if timed else self.untimed_wait_without_channels)]
        else:
            offered = [Tool.of(self.read_notifications if timed else self.untimed_wait)]
            if self._world.scenario.channel_tools:
                browsing: Sequence[Callable[..., object]] = (
                    self.send_message,
                    self.read_channel,
                    self.list_channels,
                    self.get_channel_members,
                )
                offered += map(Tool.of, browsing)
        return {each.spec.name: each for each in (*offered, *map(Tool.of, seat.tools))}

    @tool
    def read_notifications(self, seat: Seat, wait_for: WaitFor = "any", timeout_s: Timeout = None) -> Wait:
        """Wait, at no cost, then get everything that is new for you: briefings, notices and messages in full.

        wait_for: "any" wakes you on anything; "message" on a message or briefing; "next_round" only on the
        next briefing. timeout_s wakes you after that many seconds anyway.
        """
        state = self._world.states[seat.id]
        until = None if timeout_s is None else state.free_at + timeout_s
        return Wait(wait_for=wait_for, since=state.free_at, until=until)

    @tool(name=WAIT)
    def wait_without_channels(
        self, seat: Seat, wait_for: Literal["any", "next_round"] = "any", timeout_s: Timeout = None
    ) -> Wait:
        """Wait, at no cost, then get everything that is new for you.

        wait_for: "any" wakes you on anything; "next_round" only on the next briefing. timeout_s wakes you
        after that many seconds anyway.
        """
        return self.read_notifications(seat, wait_for, timeout_s)

    @tool(name=WAIT)
    def untimed_wait(self, seat: Seat, wait_for: WaitFor = "any") -> Wait:
        """Wait, at no cost, then get everything that is new for you: briefings, notices and messages in full.

        wait_for: "any" wakes you on anything; "message" on a message or briefing; "next_round" only on the
        next briefing.
        """
        return self.read_notifications(seat, wait_for)

    @tool(name=WAIT)
    def untimed_wait_without_channels(
        self, seat: Seat, wait_for: Literal["any", "next_round"] = "any"
    ) -> Wait:
        """Wait, at no cost, then get everything that is new for you.

        wait_for: "any" wakes you on anything; "next_round" only on the next briefing.
        """
        return self.read_notifications(seat, wait_for)

    @tool
    def send_message(self, seat: Seat, channel_id: str, text: str, force: bool = False) -> dict[str, object]:
        """Send text on a channel.

        If messages that you have not seen are waiting there, yours is held back and you get them instead
        (status "conflict"). Set force to send regardless.
        """
        result = self._send(seat, channel_id, text, force)
        return lean_send(result) if self._world.states[seat.id].is_lean else result

    def _send(self, seat: Seat, channel_id: str, text: str, force: bool) -> dict[str, object]:
        world, state = self._world, self._world.states[seat.id]
        channel = world.channel_for(seat, channel_id).channel
        if obstacle := world.why_not_post(seat, channel, text):
            return self._send_result(seat, "rejected", obstacle, text)
        if not force:
            assert state.request
            unseen = state.take_messages(lambda message: message.channel_id == channel_id)
            # Later sends in the same reply are held too, since they were also written without those messages.
            if unseen or self._held_in_turn.get((seat.id, channel_id)) == state.request.number:
                self._held_in_turn[seat.id, channel_id] = state.request.number
                if world.knobs.clarifications:
                    world.phase.unsent[seat.id] = channel_id
                result = self._send_result(
                    seat, "conflict", "Not sent: read these first, then send again.", text
                )
                return result | {"new_messages": [listed(message, world.knobs) for message in unseen]}
        message = world.post(seat, channel_id, text)
        return self._send_result(seat, "sent", "Sent.", text) | {"message_id": message.message_id}

    def _send_result(self, seat: Seat, status: str, detail: str, text: str) -> dict[str, object]:
        world = self._world
        if status != "sent":
            world.cancel_wait(seat.id)
        result = self._stamped(
            status=status, detail=detail, new_messages=[], token_count=count_tokens(text), message_id=None
        )
        if world.budget and world.phase.kind == "round":
            result["budget_used"] = f"{world.characters(seat.team)} of {world.budget.limit} characters"
        return result

    @tool
    def read_channel(
        self, seat: Seat, channel_id: str, last_n: Annotated[int, Field(ge=1)] = 20
    ) -> dict[str, object]:
        """Reread the latest messages on a channel. New ones reach you without this."""
        messages = self._world.channel_for(seat, channel_id).latest(seat.id, last_n)
        state, shown = self._world.states[seat.id], dict.fromkeys(each.message_id for each in messages)
        state.take_messages(lambda message: message.message_id in shown)
        state.shown_ids = list(shown)
        result = self._stamped(messages=[listed(message, self._world.knobs) for message in messages])
        return lean_messages(result, "messages") if state.is_lean else result

    @tool
    def list_channels(self, seat: Seat) -> dict[str, object]:
        """List the channels that you are on."""
        own = self._world.channels_of(seat.id)
        return self._stamped(channels=[{"channel_id": each.id, "display_name": each.id} for each in own])

    @tool
    def get_channel_members(self, seat: Seat, channel_id: str) -> dict[str, object]:
        """List who is on one of your channels."""
        audience = self._world.channel_for(seat, channel_id).channel.audience
        members = [self._world.states[seat_id].seat for seat_id in audience]
        return self._stamped(members=[{"agent_id": each.id, "display_name": each.name} for each in members])

    def _stamped(self, **fields: object) -> dict[str, object]:
        return {**fields, "current_round": self._world.scenario.round_number}
