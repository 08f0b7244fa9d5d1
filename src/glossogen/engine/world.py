"""The state of a game in progress. `World` is the scenario's `Table`, and that class documents its API."""

from collections import Counter
from collections.abc import Awaitable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
from pydantic_core import to_jsonable_python

from glossogen.authoring.judging import Judge
from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.layout import Budget, Channel, Result, Seat
from glossogen.authoring.meanings import Attributes
from glossogen.authoring.requests import VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.table import V, WaitFor
from glossogen.authoring.tools import Refused
from glossogen.engine.channels import ChannelState, outside_alphabet
from glossogen.engine.interventions import in_transit
from glossogen.engine.seat_state import Delivery, Notice, SeatState
from glossogen.models.event import (
    PLATFORM_EVENTS,
    ChannelHistoryCleared,
    ChannelMembershipChanged,
    JudgeAsked,
    MeaningRecorded,
    MessageSent,
    WorldEventDelivered,
)
from glossogen.models.event_base import EventBase
from glossogen.models.values import DIRECT_PREFIX, Message
from glossogen.support.text import count_tokens

_WARNING_SHARE = 0.75
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")

PhaseKind = Literal["round", "postmortem", "between"]


@dataclass(frozen=True)
class LastCall:
    """The last part of a round, in which only one seat may play."""

    seat_id: str
    since: float


@dataclass
class Phase:
    kind: PhaseKind
    index: int = 0
    started_at: float = 0.0
    trigger: str | None = None
    last_call: LastCall | None = None
    floor: str | None = None
    """The seat that acted last, unless it then waited. When seats take turns, this one goes next."""
    unsent: dict[str, str] = field(default_factory=dict)
    """The channel of each seat's held-back message. An entry is removed when the seat next sends or wakes."""


@dataclass(frozen=True)
class Busy:
    seconds: float

    def __await__(self) -> Generator["Busy", None, None]:
        yield self


class World:
    def __init__(self, scenario: AnyScenario, verdicts_only: bool = False) -> None:
        self.scenario = scenario
        self.verdicts_only = verdicts_only
        self.states = {seat.id: SeatState(seat) for seat in scenario.seats()}
        self.channels: dict[str, ChannelState] = {}
        self.phase = Phase("between")
        self.budget: Budget | None = None
        self.spent: Counter[str | None] = Counter()
        self.closed: set[str | None] = set()
        self.results: dict[str, Result] = {}
        self.last_judged: dict[str, int] = {}
        self.edits: dict[str, str] = {}
        self.engine_version = 1
        self.message_count = 0
        self.acting_seat = ""
        self.clock = 0.0
        self.timestamp = datetime.fromtimestamp(0, UTC)
        self.outputs: list[EventBase] = []
        scenario.table = self

    @property
    def knobs(self) -> BaseKnobs:
        knobs: BaseKnobs = self.scenario.knobs
        return knobs

    @property
    def seats(self) -> list[Seat]:
        return [state.seat for state in self.states.values()]

    @property
    def teams(self) -> list[str | None]:
        return sorted({seat.team for seat in self.seats if seat.status == "playing"}, key=str)

    @property
    def elapsed(self) -> float:
        return self.clock - self.phase.started_at

    @property
    def trigger(self) -> str | None:
        return self.phase.trigger

    def emit(self, event: EventBase) -> None:
        # Setting these fields through Pydantic would take a tenth of the engine's time.
        fields = event.__dict__
        fields["round_number"], fields["timestamp"] = self.scenario.round_number, self.timestamp
        if not (fields["event_type"] in PLATFORM_EVENTS or self.verdicts_only):
            _require_loggable(event)
        self.outputs.append(event)

    def end_round(self, trigger: str) -> None:
        self.phase.trigger = self.phase.trigger or trigger

    def ask_judge(self, judge: Judge[V], shown: Mapping[str, Any], key: Mapping[str, Any]) -> Awaitable[V]:
        question = JudgeAsked(
            agent_id=self.acting_seat,
            judge=judge.template,
            instructions=self.scenario.render(judge.template_for(self.scenario.knobs)),
            shown=to_jsonable_python(shown),
            key=to_jsonable_python(key),
        )
        self.emit(question)
        return VerdictRequest(judge, question)

    def busy(self, seconds: float) -> Busy:
        return Busy(seconds)

    def convey(self, seat_id: str, attributes: Sequence[object] | Attributes) -> None:
        named = (
            to_jsonable_python(dict(attributes), fallback=str) if isinstance(attributes, Mapping) else None
        )
        values = attributes if named is None else named.values()
        self.emit(MeaningRecorded(agent_id=seat_id, attributes=[str(each) for each in values], named=named))

    # Seats and teams

    def notify(
        self, seat_id: str, text: str, *, facts: Mapping[str, object] | None = None, urgent: bool = False
    ) -> None:
        self._give(seat_id, Notice(text, self.scenario.round_number, facts=facts, urgent=urgent))

    def _give(self, seat_id: str, notice: Notice) -> None:
        self.states[seat_id].inbox.append(notice)
        self.emit(WorldEventDelivered(agent_id=seat_id, text=notice.text, channel_id=notice.channel_id))

    def take_unread(self, seat_id: str) -> list[Message]:
        return self.states[seat_id].take_messages(lambda _: True)

    def cancel_wait(self, seat_id: str) -> None:
        self.states[seat_id].must_read = True

    def give_last_call(self, seat_id: str) -> None:
        self.phase.last_call = LastCall(seat_id, self.clock)
        self.states[seat_id].turns_this_phase = 0

    def is_in_play(self, seat_id: str) -> bool:
        return self.phase.last_call is None or self.phase.last_call.seat_id == seat_id

    def waiting_for(self, seat_id: str) -> WaitFor | None:
        wait = self.states[seat_id].wait
        return wait.wait_for if wait else None

    def last_result(self, seat: Seat) -> Result | None:
        result = self.results.get(seat.id)
        return result if result and (result.seats or result.team == seat.team) else None

    def characters(self, team: str | None = None) -> int:
        return self.spent[team]

    def over_budget(self, team: str | None = None) -> bool:
        return self.budget is not None and self.budget.passed(self.spent[team])

    def close_team(self, team: str | None = None) -> None:
        self.closed.add(team)

    def is_closed(self, team: str | None = None) -> bool:
        return team in self.closed

    # Channels

    def channels_of(self, seat_id: str) -> list[Channel]:
        return [state.channel for state in self.channels.values() if seat_id in state.first_visible]

    def link(self, team: str | None) -> str:
        seat = next(seat for seat in self.seats if seat.team == team and seat.status == "playing")
        return next(channel.id for channel in self.channels_of(seat.id) if channel.primary)

    def lay_out(self, channel: Channel, reason: str | None) -> None:
        """Open a channel or change who is on it. Without a `reason` the change is not logged."""
        state = self.channels.setdefault(channel.id, ChannelState(channel))
        before = set(state.first_visible)
        state.lay_out(channel)
        for seat_id in before.difference(channel.audience):
            self.states[seat_id].forget_channel(channel.id)
        if reason and before != set(channel.audience):
            self.emit(
                ChannelMembershipChanged(
                    channel_id=channel.id, member_agent_ids=channel.audience, reason=reason
                )
            )

    def direct_channel(self, member_ids: Sequence[str]) -> str:
        members = sorted(set(member_ids))
        channel = Channel(DIRECT_PREFIX + "+".join(members), members)
        self.lay_out(channel, "direct message")
        return channel.id

    def clear_history(self, channel_id: str, reason: str) -> None:
        if channel_id in self.channels:
            self.channels[channel_id].clear()
            for state in self.states.values():
                state.forget_channel(channel_id)
            self.emit(ChannelHistoryCleared(channel_id=channel_id, reason=reason))

    def announce(self, channel_id: str, text: str) -> None:
        notice = Notice(text, self.scenario.round_number, channel_id)
        for seat_id in self.channels[channel_id].channel.audience:
            self._give(seat_id, notice)

    def channel_for(self, seat: Seat, channel_id: str) -> ChannelState:
        # The refusal is the same whether or not the channel exists, so that a seat cannot discover channels.
        state = self.channels.get(channel_id)
        if state is None or seat.id not in state.first_visible:
            own = ", ".join(channel.id for channel in self.channels_of(seat.id)) or "none"
            raise Refused(f"You are not on a channel called {channel_id[:80]!r}. Your channels: {own}.")
        return state

    def why_not_post(self, seat: Seat, channel: Channel, text: str) -> str | None:
        if seat.id not in channel.members:
            return f"You can read {channel.id} but not write on it."
        if channel.postmortem and self.phase.kind != "postmortem":
            return f"{channel.id} opens only in the discussion after a round."
        if not channel.postmortem and self.phase.kind == "postmortem":
            return f"{channel.id} is closed during the discussion."
        if not channel.postmortem and seat.team in self.closed:
            return "Your team's round is over. Wait for the next briefing."
        if not channel.postmortem and (strays := outside_alphabet(text, self.knobs)):
            return f"{channel.id} carries only printable ASCII, so not {', '.join(map(repr, strays[:5]))}."
        return None if text else "The message is empty."

    def post(self, seat: Seat, channel_id: str, text: str) -> Message:
        state = self.channel_for(seat, channel_id)
        channel = state.channel
        if obstacle := self.why_not_post(seat, channel, text):
            raise Refused(obstacle)
        self.phase.unsent.pop(seat.id, None)
        self.message_count += 1
        state.sent_ever += 1
        state.sent_this_round += 1
        # Ids are numbered by channel, so that a seat cannot infer traffic on channels that it cannot see.
        message_id = f"{channel_id}-{state.sent_ever}"
        intervention, arriving = in_transit(self.scenario, state, seat.id, text)
        if self.edits.get(message_id, arriving) != arriving:
            arriving = self.edits[message_id]
            intervention = "edit" if arriving else "drop"
        message = Message(
            message_id=message_id,
            channel_id=channel_id,
            sender_agent_id=seat.id,
            sender_display_name=seat.name,
            text=arriving,
            timestamp=self.timestamp,
            round_number=self.scenario.round_number,
            elapsed_seconds=round(self.elapsed, 1),
        )
        metered = channel.metered and not channel.postmortem
        before = self.spent[seat.team]
        if metered:
            self.spent[seat.team] += len(text)
        sent = MessageSent(
            message=message,
            pristine_text=text,
            token_count=count_tokens(text),
            team_id=seat.team,
            characters_used=self.spent[seat.team] if metered else None,
            budget=self.budget.limit if metered and self.budget else None,
            intervention=intervention,
        )
        self.emit(sent)
        state.history.append(sent)
        for seat_id in channel.audience:
            if seat_id != seat.id and intervention != "drop":
                self.states[seat_id].inbox.append(Delivery(message, seat))
        if metered and self.budget:
            self._enforce(self.budget, seat.team, channel, before)
        if not channel.postmortem:
            self.scenario.on_message(seat, channel_id, text)
        return message

    def _enforce(self, budget: Budget, team: str | None, channel: Channel, before: int) -> None:
        used = self.spent[team]
        if budget.passed(used) and not budget.passed(before):
            text = f"The budget has run out: {used} of {budget.limit} characters used."
            if budget.fatal:
                self.close_team(team)
        elif budget.passed(used, _WARNING_SHARE) and not budget.passed(before, _WARNING_SHARE):
            text = f"Budget warning: {used} of {budget.limit} characters used, {budget.limit - used} left."
        else:
            return
        for seat_id in channel.audience:
            if budget.notices and self.states[seat_id].seat.team == team:
                self._give(seat_id, Notice(text, self.scenario.round_number, channel.id))


def _require_loggable(event: EventBase) -> None:
    """Raise if the event would not read back from the log unchanged, since a resume compares the two."""
    line = event.__pydantic_serializer__.to_json(event, exclude_none=True)
    may_be_rounded = b"0" * 19 in line.translate(_DIGITS_AS_ZEROS)  # 2**63 has 19 digits.
    may_not_be_finite = b"null" in line or b"Infinity" in line or b"NaN" in line
    if not (may_be_rounded or may_not_be_finite):
        return
    made, logged = event.model_dump(mode="json"), orjson.loads(event.model_dump_json())
    if made != logged:
        name = next(name for name in made if made[name] != logged[name])
        raise ValueError(
            f"{type(event).__name__}.{name} cannot be logged as it is: a number must be finite, "
            "and a whole one must fit in 64 bits"
        )
