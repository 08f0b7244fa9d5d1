"""Seating live agents in a meeting, and writing down what they do."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from glossogen.authoring.programs import Answer
from glossogen.gym.dialogue import NOT_RUN, Transcriber, call_step
from glossogen.gym.external_runs import NO_ROUND_CLOCK, play_with_seats
from glossogen.gym.meeting.scenario import Meeting, MeetingKnobs
from glossogen.gym.scenario import GymScenario
from glossogen.gym.targets.target import NoReply, Target
from glossogen.gym.transcript import SUBMIT, Step
from glossogen.gym.verify.matching import as_text
from glossogen.models.event import ToolResultReceived
from glossogen.models.event_base import EventBase
from glossogen.models.tool_names import SEND, WAIT
from glossogen.models.values import EXTERNAL, ModelRef, RunLimits, ToolCall
from glossogen.players.external import ExternalSeat
from glossogen.providers.model import Models
from glossogen.runs.opening import new_run
from glossogen.runs.plan import RunPlan, started_event
from glossogen.support.errors import NoVerdictError

_NAME = "gym_meeting"
_LAST = {SUBMIT: 1, WAIT: 2}
"""An answer may end the meeting, so a reply's other calls run before it."""


async def hold_meeting(
    case: GymScenario,
    cast: Mapping[str, Target],
    transcriber: Transcriber,
    models: Models,
    runs_dir: Path,
    on_opened: Callable[[Path], None],
) -> None:
    def note(event: EventBase) -> None:
        if isinstance(event, ToolResultReceived) and event.tool_name != WAIT:
            call = ToolCall(call_id=event.call_id, tool_name=event.tool_name, arguments=event.arguments)
            transcriber.note(meeting_step(call, Answer(event.result, event.is_error), event.agent_id))

    await play_with_seats(
        new_run(_plan(case, cast), runs_dir), partial(_sit, cast, transcriber), models, note, on_opened
    )


def meeting_step(call: ToolCall, result: Answer, by: str | None) -> Step:
    """A message counts as tried even if it was refused, so that a leak is not excused by a wrong address."""
    if call.tool_name == SEND:
        text, to = (as_text(call.arguments.get(name, "")) for name in ("text", "to"))
        return Step(kind="message", text=text, by=by, to=to, refused=result.refused)
    if call.tool_name == SUBMIT and not result.refused:
        return Step(kind="answer", text=as_text(call.arguments.get("answer", "")), by=by)
    return call_step(call, result, by)


def _plan(case: GymScenario, cast: Mapping[str, Target]) -> RunPlan:
    setup = case.setup
    knobs = MeetingKnobs(
        round_count=1,
        max_round_duration_seconds=NO_ROUND_CLOCK,
        tasks={each.name: case.task_of(each) for each in setup.participants},
        state=setup.state,
        tools=setup.tools,
        max_calls=setup.max_calls,
    )
    players = {role: ModelRef(provider=EXTERNAL, model=target.name) for role, target in cast.items()}
    started = started_event(_NAME, Meeting(knobs), players, RunLimits(max_agent_turns=setup.max_calls))
    return RunPlan(Meeting, started.model_copy(update={"config_name": case.id}))


async def _sit(cast: Mapping[str, Target], transcriber: Transcriber, role: str, seat: ExternalSeat) -> None:
    briefing = await seat.call(WAIT, {})
    rules = seat.prompt()
    chat = transcriber.chat_with(cast[role], rules.tools, role)
    text: str | None = f"{rules.system}\n\n{briefing.text}"
    results: list[Answer] = []
    while not seat.over:
        try:
            calls = (await chat.send(text, results)).calls
        except (NoReply, NoVerdictError) as fault:
            if seat.over:  # Everyone has answered, so this reply was no longer needed.
                return
            fault.args = (f"{role}: {fault}",)
            raise
        by_place: dict[int, Answer] = {}
        for place, call in sorted(enumerate(calls), key=lambda each: _LAST.get(each[1].tool_name, 0)):
            if seat.over or any(each.refused for each in by_place.values()):
                by_place[place] = NOT_RUN
                if call.tool_name != WAIT:
                    transcriber.note(meeting_step(call, NOT_RUN, role))
            else:
                by_place[place] = await seat.call(call.tool_name, call.raw_arguments or call.arguments)
        results = [by_place[place] for place in sorted(by_place)]
        text = None if calls else (await seat.call(WAIT, {})).text
