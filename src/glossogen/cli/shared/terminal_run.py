"""Playing a run in the terminal, and saying what to do when it stops."""

import json
import warnings
from collections.abc import AsyncIterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    suppress,
)
from pathlib import Path

from typer import Exit

from glossogen.cli.shared.ctrl_c import stopping_at_ctrl_c
from glossogen.cli.shared.live_view import LiveView
from glossogen.cli.shared.output import command, print_json, say
from glossogen.cli.shared.spending import print_estimate
from glossogen.cli.shared.summary import heading, print_summary
from glossogen.evaluation.summary import RunSummary, summarise
from glossogen.journal.reader import read_run
from glossogen.models.event import (
    AgentRegistered,
    InjectionDelivered,
    Reconfigured,
    RunForked,
    SimulationStarted,
)
from glossogen.models.recording import Recording
from glossogen.models.values import EXTERNAL, PERSON
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import CallFailed, Fault
from glossogen.runs.driver import Observer, Stopped
from glossogen.runs.estimate import caps_below, estimate_cost
from glossogen.runs.forks import Fork, forked_run
from glossogen.runs.opening import OpenRun, new_run, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.play import play
from glossogen.runs.remaining_cost import estimate_resume
from glossogen.runs.resume_hints import resume_command
from glossogen.support.errors import INTERRUPTED, NoVerdictError
from glossogen.support.interrupts import interruptible, until_signalled


def start(options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    _play_to_the_end(new_run(plan_run(options, read_environment()), runs_dir), options, as_json=as_json)


def resume(run_dir: Path, options: RunOptions, *, as_json: bool) -> None:
    _play_to_the_end(resumed_run(run_dir, options, read_environment()), options, as_json=as_json)


def fork(wanted: Fork, options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    _play_to_the_end(forked_run(wanted, options, runs_dir, read_environment()), options, as_json=as_json)


def _play_to_the_end(opening: AbstractContextManager[OpenRun], options: RunOptions, *, as_json: bool) -> None:
    opened: list[OpenRun] = []

    def in_the_terminal(run: OpenRun) -> AbstractAsyncContextManager[Observer]:
        opened.append(run)
        if isinstance(run.first_input, RunForked) and not as_json:
            print(f"new_run_id={run.game.started.run_id}\nnew_run_dir={run.folder}", flush=True)
        return _shown(run, as_json=as_json)

    try:
        run = until_signalled(play(opening, in_the_terminal, labels=options.labels))
    except (KeyboardInterrupt, Stopped):
        kept = [_how_to_resume(each) for each in opened if each.folder.exists()]
        say(
            f"\nInterrupted. {kept[0] if kept else 'The run had not begun, and left nothing behind.'}",
            stderr=True,
        )
        raise Exit(INTERRUPTED) from None
    except NoVerdictError as paused:
        if not (opened and opened[0].folder.exists()):
            raise
        with suppress(OSError):  # On a full disk, why it paused matters more than the summary.
            _print_outcome(read_run(opened[0].folder), opened[0].folder, as_json=as_json)
        advice = _how_to_resume(opened[0])
        if isinstance(paused, CallFailed) and paused.fault is Fault.UNKNOWN_MODEL:
            advice = f"A seat keeps its model: another name needs a new run, or a fork.\n{advice}"
        if isinstance(paused, CallFailed) and paused.lasting:
            advice = (
                "A resume would be refused too. Fork at an earlier round (glossogen resume-at-round), "
                "or seat another model (glossogen replace-agent)."
            )
        raise NoVerdictError(f"the run is paused. {paused}\n{advice}") from paused
    summary = _print_outcome(Recording(run.game.events), run.folder, as_json=as_json)
    if not as_json:
        _suggest_next(summary, run, options)


def _how_to_resume(run: OpenRun) -> str:
    return f"Nothing is lost. To go on:\n  {resume_command(run.folder, Recording(run.game.events))}"


@asynccontextmanager
async def _shown(run: OpenRun, *, as_json: bool) -> AsyncIterator[Observer]:
    """Show the run as it plays, and offer its external seats."""
    view = LiveView(run.recorded.events, discreet=bool(run.external_seats or run.people))
    so_far = Recording(
        [*run.recorded.each(SimulationStarted, Reconfigured), *filter(None, [run.first_input])]
    )
    for line in (*heading(so_far), f"Logging to {run.folder}"):
        say(line, stderr=True)
    if run.is_complete:
        say("This run is complete already. A higher round_count extends it.", stderr=True)
    for warning in () if run.is_complete else run.scenario_to_come().knobs.warnings():
        view.warn(warning)
    seats: dict[str, dict[str, str]] = {}
    async with AsyncExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        # Such as a library's word that a model is to be retired.
        warnings.showwarning = lambda message, *_: view.warn(str(message))
        stack.enter_context(view)
        if run.external_seats and not run.is_complete:
            with interruptible():
                from glossogen.players.seat_server import serve_seats

            for seat_id, access in (await stack.enter_async_context(serve_seats(run.external_seats))).items():
                view.tell(
                    f"\nSeat {seat_id} waits at {access.url} (MCP, bearer token {access.token}). To play it:"
                )
                view.tell(f"  {command('play', access.url, '--token', access.token)}")
                seats[seat_id] = {"provider": EXTERNAL, "url": access.url, "token": access.token}
        if run.people and not run.is_complete:
            with interruptible():
                from glossogen.server.own_seats import serve_people

            for seat_id, link in (await stack.enter_async_context(serve_people(run))).items():
                view.tell(f"\nSeat {seat_id} is a person's. Its link opens only that seat:\n  {link}")
                seats[seat_id] = {"provider": PERSON, "url": link}
        if seats and as_json:
            # Stdout stays one JSON document, which programs parse whole.
            view.tell(json.dumps({"type": "seats", "run_dir": str(run.folder), "seats": seats}))
        if run.models_to_call():
            stack.enter_context(stopping_at_ctrl_c(run.stop_requested.set, view.tell))
        yield view.show


def _print_outcome(run: Recording, folder: Path, *, as_json: bool) -> RunSummary:
    summary = summarise(run)
    if as_json:
        print_json({"run_dir": folder, **summary.model_dump()})
    else:
        print_summary(summary)
    return summary


def _suggest_next(summary: RunSummary, run: OpenRun, options: RunOptions) -> None:
    say("Next:")
    metrics = "round_success,mean_chars_per_round"
    say(f"  {command('show', run.folder)}")
    say(f"  {command('evaluate', run.folder, '--metrics', metrics)}")
    if isinstance(run.first_input, SimulationStarted) and run.game.builtin_team:
        same = summary.scenario, "--config", options.config, *options.overrides
        with_model = "--model", "claude-sonnet-4-6", "--provider", "anthropic", "--max-cost", "5"
        say(f"  {command('run', *same, *with_model)}")


def dry_resume(run_dir: Path, options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    print_estimate(estimate_resume(run_dir, options, runs_dir, read_environment()), as_json=as_json)


def dry_run(options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    plan = plan_run(options, read_environment())
    opening, estimate = Recording(plan.opening_events()), estimate_cost(plan, runs_dir)
    briefings = {event.agent_id: event.text for event in opening.of_type(InjectionDelivered)}
    prompts = {
        seat.agent_id: {
            "system": seat.system_prompt,
            "briefing": briefings.get(seat.agent_id),
            "tools": seat.tool_names,
        }
        for seat in opening.of_type(AgentRegistered)
    }
    doubts = [*plan.new_scenario().knobs.warnings(), *caps_below(estimate.likely, plan.started.limits)]
    if as_json:
        knobs = plan.started.scenario_config
        print_json({"knobs": knobs, "prompts": prompts, "estimate": estimate, "warnings": doubts})
        return
    for seat in opening.of_type(AgentRegistered):
        say(f"===== {seat.agent_id}: {plan.started.players[seat.agent_id]}", "bold")
        say(f"{seat.system_prompt}\n\nTools: {', '.join(seat.tool_names)}\n", wrap=True)
        say("----- first briefing", "bold")
        say(briefings.get(seat.agent_id, "(none in round 1)") + "\n", wrap=True)
    say("===== Estimate", "bold")
    for line in (*heading(Recording([plan.started])), *(f"warning: {warning}" for warning in doubts)):
        say(line)
    print_estimate(estimate, as_json=False)
