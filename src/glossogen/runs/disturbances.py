"""Flagging a phase that ran into a limit while something other than the agents used up its time or turns."""

from collections.abc import Iterable, Iterator
from typing import Literal

from glossogen.models.event import LIMIT_TRIGGERS, PostmortemEnded, RoundEnded, RunFlagged
from glossogen.models.event_base import EventBase

Disturbance = Literal["server_queue", "slow_failure"]

DISTURBANCES: dict[str, str] = {
    "server_queue": "time ran out while replies queued behind other runs' at the server. Set virtual_clock, "
    "or lower requests_in_flight to what the server serves at once",
    "slow_failure": "a limit was reached after other seats had played on during a request that then failed",
}
_LIMITS = (*LIMIT_TRIGGERS, "postmortem_timeout")


class Disturbances:
    def __init__(self) -> None:
        self._seen: set[tuple[str, int]] = set()

    def add(self, disturbance: Disturbance, round_number: int) -> None:
        self._seen.add((disturbance, round_number))

    def flags(self, events: Iterable[EventBase]) -> Iterator[RunFlagged]:
        for event in events if self._seen else ():
            if not (isinstance(event, RoundEnded | PostmortemEnded) and event.trigger in _LIMITS):
                continue
            for flag, detail in DISTURBANCES.items():
                can_explain = flag == "slow_failure" or event.trigger.endswith("_timeout")
                if can_explain and (flag, event.round_number) in self._seen:
                    yield RunFlagged(
                        round_number=event.round_number,
                        flag=flag,
                        scope="round",
                        agent_id=None,
                        detail=detail,
                    )
