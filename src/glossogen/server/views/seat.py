"""Everything that the page of a person's seat shows. It reads that seat's conversation, and no other's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from glossogen.experiments.analysis.indexed_run import COMPLETE, RUNNING
from glossogen.models.conversation import ChatTurn
from glossogen.models.event import AgentPrompted, ToolResultReceived
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS, SEND, WAIT, send_status
from glossogen.models.values import ToolSpec
from glossogen.runs.seat_folder import SeatFolder
from glossogen.server.stored import StoredRun
from glossogen.server.views.boards import boards_of
from glossogen.server.views.form_fields import FormField, argument_fields
from glossogen.server.views.news import News, in_words, item_as_news, json_fields, news_in
from glossogen.server.views.occupants import occupants_of, steps_of


@dataclass(frozen=True)
class Line:
    """One line of the seat's history. `is_own` marks what its occupant said or did."""

    news: News
    is_own: bool = False
    is_trouble: bool = False


@dataclass(frozen=True)
class ToolForm:
    tool: ToolSpec
    fields: list[FormField]

    @property
    def only_reads(self) -> bool:
        return self.tool.name in READS


class SeatView:
    def __init__(self, stored: StoredRun, folder: SeatFolder) -> None:
        self.standing = folder.standing()  # Before the log, which then holds all that it speaks of.
        run, self.status = stored.read_with_status()
        seat_id = folder.seat_id
        occupants = [each for each in occupants_of(run) if each.seat_id == seat_id]
        occupant = [each for each in occupants if each.player.is_person][-1]
        self.is_replaced = occupant is not occupants[-1]
        self.seat = run.seats[seat_id]
        by_round = steps_of(run, occupant, range(0))
        steps = [step for each in by_round.values() for step in each]
        self.round_number = max(by_round)
        self.instructions = [step for step in steps if step.kind == "system"][-1].turns[0].text
        self.inherited = [line for step in steps if step.kind == "cut" for line in _lines(step.turns)]
        turns = [turn for step in steps if step.kind == "turn" for turn in step.turns]
        self.lines = [*_lines(turns), *(Line(item_as_news(each)) for each in self.standing.unread)]
        briefings = [line.news.text for line in self.lines if line.news.kind == "briefing"]
        self.briefings = briefings[-2 if self.standing.is_postmortem else -1 :]
        shown = _as_far_as_told(run, seat_id, self.round_number)
        self.boards = [] if self.is_replaced else boards_of(run.started.scenario_name, shown, seat_id)[0]

    @property
    def state(self) -> str:
        if self.is_replaced:
            return "replaced"
        if self.status == RUNNING:
            return "waiting" if self.standing.state == "over" else self.standing.state
        return "complete" if self.status == COMPLETE else "paused"

    @property
    def forms(self) -> list[ToolForm]:
        return [
            ToolForm(tool, [self._fitted(tool, field) for field in argument_fields(tool.parameters)])
            for tool in self.seat.tools
            if tool.name != WAIT
        ]

    def _fitted(self, tool: ToolSpec, field: FormField) -> FormField:
        """The platform's send has a chat's controls: a choice of the open channels, and no holding back."""
        if tool.name == SEND and field.name == "force":
            return replace(field, control="hidden", value=True)
        if tool.name == SEND and field.name == "channel_id":
            channels = self.standing.open_channels
            if len(channels) == 1:
                return replace(field, control="hidden", value=channels[0])
            return replace(field, control="select", choices=channels, required=False)
        return field


def _lines(turns: Sequence[ChatTurn]) -> Iterator[Line]:
    """A call is shown with its result, which says whether a message was sent."""
    for turn in turns:
        call, is_trouble = turn.call, turn.is_error
        if turn.role == "model":
            continue
        if call and call.tool_name == SEND and send_status(SEND, turn.text) == "sent":
            text, channel_id = (str(call.arguments.get(name, "")) for name in ("text", "channel_id"))
            yield Line(News("message", text, "You", channel_id), is_own=True)
            continue
        if call and call.tool_name != WAIT:
            is_trouble = is_trouble or send_status(call.tool_name, turn.text) is not None
            arguments = {name: value for name, value in call.arguments.items() if name != "force"}
            did = f"{call.tool_name.replace('_', ' ')} ({in_words(arguments)})".removesuffix(" ()")
            yield Line(News("text", did, "You"), is_own=True, is_trouble=is_trouble)
        if not call and json_fields(turn.text) is None:  # A briefing that comes alone is plain text.
            yield Line(News("briefing", turn.text))
        else:
            yield from (Line(news, is_trouble=is_trouble) for news in news_in(turn.text))


def _as_far_as_told(run: Recording, seat_id: str, round_number: int) -> Recording:
    """The round up to the seat's latest news, so that its board never runs ahead of what it was told."""
    told = (each for kind in (AgentPrompted, ToolResultReceived) for each in run.of_type(kind))
    last = max((each.seq for each in told if vars(each)["agent_id"] == seat_id), default=0)
    return Recording([each for each in run.events[: last + 1] if each.round_number == round_number])
