"""What each occupant of a seat was sent and said, read off the very conversation that its model is sent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from glossogen.journal.conversation import follow_seat
from glossogen.models import event as events
from glossogen.models.conversation import ChatTurn
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef


@dataclass(frozen=True)
class Occupant:
    """`key` names it in an address. `seated_at` is the place in the log where it took the seat."""

    key: str
    name: str
    seat_id: str
    player: ModelRef
    first_round: int = 1
    seated_at: int = 0
    next_round: int | None = None
    """The round in which another took its place."""


@dataclass
class Step:
    """A turn, a system prompt, or a `cut`: the turns that the conversation starts with from then on."""

    kind: Literal["system", "cut", "turn"]
    turns: Sequence[ChatTurn]
    title: str = ""
    tool_names: Sequence[str] = ()
    thinking: str | None = None
    is_answered: bool = False
    """No request is known to have held a step that no reply followed."""


def occupants_of(run: Recording) -> list[Occupant]:
    """Seat by seat, each seat's in the order in which they came."""
    found = []
    for seat_id, seat in run.seats.items():
        first = run.started.players.get(seat_id) or ModelRef(provider=seat.provider, model=seat.model)
        found.append(Occupant(seat_id, seat.role_name, seat_id, first))
        swaps = [each for each in run.of_type(events.AgentSwappedMidRun) if each.agent_id == seat_id]
        for count, swap in enumerate(swaps, 2):
            found[-1] = replace(found[-1], next_round=swap.round_number)
            name = f"{seat.role_name} from round {swap.round_number}"
            found.append(
                Occupant(f"{seat_id}.{count}", name, seat_id, swap.player, swap.round_number, swap.seq)
            )
    return found


def steps_of(run: Recording, occupant: Occupant, rounds: range) -> dict[int, list[Step]]:
    """By the round in which each came. Only those of `rounds` are sure to be right."""
    steps: defaultdict[int, list[Step]] = defaultdict(list)
    unanswered: list[Step] = []
    known: dict[int, ChatTurn] = {}
    system, now = None, occupant.first_round

    def add(step: Step) -> None:
        steps[now].append(step)
        unanswered.append(step)

    for event, conversation in follow_seat(run.events, occupant.seat_id, rounds):
        if event.seq < occupant.seated_at:
            continue
        if isinstance(event, events.AgentSwappedMidRun) and event.seq > occupant.seated_at:
            break
        now, seat = max(now, event.round_number), conversation.registered
        if system != (seat.system_prompt, seat.tools):
            title = "New system prompt" if system else "System prompt"
            add(Step("system", [ChatTurn("user", seat.system_prompt)], title, seat.tool_names))
            system = seat.system_prompt, seat.tools
        if isinstance(event, events.MemoryTrimmed):
            unanswered[:] = [step for step in unanswered if step.kind == "system"]
        if cut := _cut(event, conversation.turns):
            add(cut)
            known |= {id(turn): turn for turn in cut.turns}
        for turn in _latest_exchange(conversation.turns):
            if id(turn) in known:
                continue
            known[id(turn)] = turn
            add(Step("turn", [turn], thinking=getattr(event, "thinking", None)))
            if turn.role == "model":
                for step in unanswered:
                    step.is_answered = True
                unanswered.clear()
    return steps


def _latest_exchange(turns: Sequence[ChatTurn]) -> Sequence[ChatTurn]:
    """An event adds its turn at the end, or among the results of the last reply."""
    places = reversed(range(len(turns)))
    return turns[next((place for place in places if turns[place].role == "model"), 0) :]


def _cut(event: object, turns: Sequence[ChatTurn]) -> Step | None:
    match event:
        case events.AgentSwappedMidRun() if turns:
            return Step("cut", list(turns), "It begins with this history")
        case events.MemoryTrimmed():
            return Step(
                "cut", list(turns), f"It forgets all before round {event.first_round}, and keeps this"
            )
        case events.ContextCompacted():
            return Step(
                "cut", turns[:1], f"A summary takes the place of its first {event.turns_replaced} turns"
            )
    return None
