"""Verification by play: the target takes a seat in a platform scenario, beside the reference team."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from glossogen.authoring.knobs import JudgeKnobs
from glossogen.authoring.templates import render
from glossogen.catalog.scenarios import load_scenario
from glossogen.gym.external_runs import NO_ROUND_CLOCK, play_with_seats
from glossogen.gym.scenario import PROMPTS
from glossogen.gym.targets.chat import Ask, read_calls
from glossogen.gym.trial import Finding
from glossogen.gym.verification import Simulation
from glossogen.gym.verify.reply import Verdict
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentRegistered, Billed, RoundResultRecorded
from glossogen.models.event_base import EventBase
from glossogen.models.tool_names import WAIT
from glossogen.models.values import BUILTIN, EXTERNAL, Bill, ModelRef, ToolCall
from glossogen.players.external import ExternalSeat
from glossogen.providers.model import Models
from glossogen.runs.opening import OpenRun
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.support.errors import InputError


def plan_game(
    game: Simulation,
    seed: int,
    judge: ModelRef | None,
    environment: Mapping[str, str],
    *,
    seated: bool = True,
) -> RunPlan:
    """Unless `seated`, the reference team plays the target's seat too. Raises `InputError`."""
    cast = {f"agents.{game.seat}.provider": EXTERNAL if seated else BUILTIN}
    knobs = {
        "seed": seed,
        "max_round_duration_seconds": NO_ROUND_CLOCK,
        **_judge_knobs(game, judge),
        **game.knobs,
        **cast,
    }
    options = RunOptions(
        scenario=game.scenario, config=game.config_source, knobs=knobs, max_agent_turns=game.max_turns
    )
    try:
        return plan_run(options, environment)
    except InputError as error:
        raise InputError(
            *(each.replace("command line:", "simulation:") for each in error.problems)
        ) from error


def _judge_knobs(game: Simulation, judge: ModelRef | None) -> dict[str, str]:
    """The gym's judge rules on the game's actions too, unless the scenario's own knobs name one."""
    if not (judge and issubclass(load_scenario(game.scenario).knobs_class(), JudgeKnobs)):
        return {}
    knobs = {"judge_provider": judge.provider, "judge_model": judge.model}
    return {} if knobs.keys() & game.knobs.keys() else knobs


async def play_game(
    opening: AbstractContextManager[OpenRun],
    game: Simulation,
    task: str,
    ask: Ask,
    models: Models,
    charges: list[Bill],
    on_opened: Callable[[Path], None] = lambda folder: None,
) -> Verdict:
    """Whatever `ask` raises pauses the run, and is raised again. The game's own calls go in `charges`."""

    def charge(event: EventBase) -> None:
        if isinstance(event, Billed) and event.is_charged:
            charges.append(Bill(**{name: getattr(event, name) for name in Bill.model_fields}))

    run = await play_with_seats(opening, lambda _, seat: _sit(seat, task, ask), models, charge, on_opened)
    return _verdict(game, run.folder)


async def _sit(seat: ExternalSeat, task: str, ask: Ask) -> None:
    """Each message holds the whole game so far, so the target needs no memory."""
    news = await seat.call(WAIT, {})
    rules = seat.prompt()
    opening = render(PROMPTS, ["seat.jinja"], {"task": task, "system": rules.system, "tools": rules.tools})
    story = [opening, news.text]
    while not seat.over:
        calls = read_calls(await ask("\n\n".join(story))).calls
        if not calls:
            story.append("Your reply held no tool call.")
        for call in calls or [ToolCall(call_id="", tool_name=WAIT)]:
            arguments = call.raw_arguments or call.arguments
            news = await seat.call(call.tool_name, arguments)
            written = json.dumps({"tool": call.tool_name, "arguments": arguments}, ensure_ascii=False)
            story.append(f"You called {written}. The result:\n{news.text}")
            if news.refused or call.tool_name == WAIT:  # Later calls were written without knowing this.
                break


def _verdict(game: Simulation, run_dir: Path) -> Verdict:
    recording = read_run(run_dir)
    team = next(each.team_id for each in recording.of_type(AgentRegistered) if each.agent_id == game.seat)
    results = [
        each for each in recording.of_type(RoundResultRecorded) if not team or each.team_id in (None, team)
    ]
    findings = [
        Finding(
            criterion=f"round {each.round_number}", passed=each.success, reason=each.reason, by="simulation"
        )
        for each in results
    ]
    won = sum(each.success for each in results)
    passed = won / len(results) >= game.min_round_success
    reason = f"{won} of {len(results)} rounds succeeded"
    reason += f", judged by {recording.judge}" if recording.judge else ""
    return Verdict("pass" if passed else "fail", reason, findings)
