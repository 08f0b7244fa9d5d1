"""Flags a round that hit a limit, or was lost, because of a server and not because of the agents."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from glossogen.models.event import (
    LIMIT_TRIGGERS,
    TURN_OUTPUTS,
    LlmResponseReceived,
    Note,
    PostmortemEnded,
    RoundDisturbed,
    RoundEnded,
    RoundResultRecorded,
    RunFlagged,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import MALFORMED_CALL

Disturbance = Literal["server_queue", "slow_failure"]

DISTURBANCES: dict[str, str] = {
    "server_queue": "time ran out while replies queued behind other runs' at the server. Set virtual_clock, "
    "or lower requests_in_flight to what the server serves at once",
    "slow_failure": "a limit was reached after other seats had played on during a request that then failed",
}
_LIMITS = (*LIMIT_TRIGGERS, "postmortem_timeout")


class Disturbances:
    """Reads the `earlier` log first, so that a pause in mid-round loses no flag."""

    def __init__(self, earlier: Recording, note: Callable[[Note], None]) -> None:
        self._note = note
        self._seen = {(each.cause, each.round_number) for each in earlier.each(RoundDisturbed)}
        self._unreadable: dict[str, int] = {}
        """The round of each seat's latest reply, if its server could not parse that."""
        for reply in earlier.each(LlmResponseReceived, round_number=max(earlier.round_numbers, default=0)):
            self._take_reply(reply)

    def add(self, cause: Disturbance, round_number: int) -> None:
        if (cause, round_number) not in self._seen:
            self._seen.add((cause, round_number))
            self._note(RoundDisturbed(round_number=round_number, cause=cause))

    def flags(self, events: Iterable[EventBase]) -> Iterator[RunFlagged]:
        """`events` are an input and its outputs."""
        for event in events:
            if event.event_type in TURN_OUTPUTS:
                continue
            if isinstance(event, LlmResponseReceived):
                self._take_reply(event)
            elif isinstance(event, RoundResultRecorded) and not event.success:
                yield from self._unreadable_loss(event.round_number)
            elif isinstance(event, RoundEnded | PostmortemEnded) and event.trigger in _LIMITS:
                yield from self._disturbed_ending(event.round_number, event.trigger)

    def _take_reply(self, reply: LlmResponseReceived) -> None:
        self._unreadable[reply.agent_id] = reply.round_number if reply.stop_reason == MALFORMED_CALL else 0

    def _disturbed_ending(self, round_number: int, trigger: str) -> Iterator[RunFlagged]:
        for flag, detail in DISTURBANCES.items():
            can_explain = flag == "slow_failure" or trigger.endswith("_timeout")
            if can_explain and (flag, round_number) in self._seen:
                yield RunFlagged(
                    round_number=round_number, flag=flag, scope="round", agent_id=None, detail=detail
                )

    def _unreadable_loss(self, round_number: int) -> Iterator[RunFlagged]:
        for seat_id, number in self._unreadable.items():
            if number == round_number:
                yield RunFlagged(
                    round_number=number,
                    flag="unreadable_reply",
                    scope="round",
                    agent_id=seat_id,
                    detail=f"the round was lost while the server could parse no call of {seat_id}",
                )
