"""What a seat with an open request can do now. A person's page shows this; a model finds out by trying."""

from dataclasses import dataclass

from glossogen.authoring.requests import TurnRequest
from glossogen.engine.schedule import Schedule
from glossogen.engine.seat_state import Wait
from glossogen.engine.waking import reasons_to_wake
from glossogen.engine.world import World


@dataclass(frozen=True)
class Outlook:
    has_news: bool
    """Whether `read_notifications` would return at once."""
    may_act: bool
    is_postmortem: bool
    open_channels: list[str]
    budget: int | None
    characters_used: int
    seconds_left: float | None
    """Counted from the start of the request. It is None under the virtual clock, which ignores real time."""
    takes_turns: bool
    holds_others: bool
    """Whether another seat's reply or timer is blocked until this seat replies."""


def outlook_of(world: World, schedule: Schedule, request: TurnRequest) -> Outlook:
    state, knobs, in_round = world.states[request.seat.id], world.knobs, world.phase.kind == "round"
    seat, is_current = state.seat, request.may_act and request.phase == world.phase.index
    channels = [each for each in world.channels_of(seat.id) if not world.why_not_post(seat, each, "text")]
    is_metered = in_round and any(each.metered for each in channels)
    return Outlook(
        has_news=bool(reasons_to_wake(world, state, Wait(since=state.free_at))),
        may_act=is_current and seat.status == "playing" and not (in_round and world.is_closed(seat.team)),
        is_postmortem=not in_round,
        open_channels=[each.id for each in channels],
        budget=world.budget.limit if world.budget and is_metered else None,
        characters_used=world.characters(seat.team) if is_metered else 0,
        seconds_left=None if knobs.virtual_clock else schedule.deadline - request.started_at,
        takes_turns=knobs.virtual_clock or (knobs.take_turns and in_round),
        holds_others=schedule.has_pending,
    )
