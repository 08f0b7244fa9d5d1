"""Playing a run in the terminal, and saying what to do when it stops."""

import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from typer import Exit

from glossogen.cli.shared.live_view import LiveView
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.signals import until_signalled
from glossogen.cli.shared.summary import heading, print_summary
from glossogen.evaluation.summary import RunSummary, summarise
from glossogen.journal.folders import add_labels
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentRegistered, InjectionDelivered, RunForked, SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Models
from glossogen.runs.estimate import estimate_cost
from glossogen.runs.forks import Fork, forked_run
from glossogen.runs.opening import OpenRun, new_run, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.seat_assignment import scheduled_players
from glossogen.support.errors import INTERRUPTED, NoVerdictError
from glossogen.support.text import dollars


def start(options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    models = Models(read_environment())
    plan = plan_run(options, models.environment)
    started = plan.started
    _load_clients(models, [*started.players.values(), started.judge])  # While a kill leaves no folder.
    with new_run(plan, runs_dir) as run:
        _play_to_the_end(run, models, options, as_json=as_json)


def resume(run_dir: Path, options: RunOptions, *, as_json: bool) -> None:
    models = Models(read_environment())
    with resumed_run(run_dir, options, models) as run:
        _play_to_the_end(run, models, options, as_json=as_json)


def fork(wanted: Fork, options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    models = Models(read_environment())
    with forked_run(wanted, options, runs_dir, models.environment) as run:
        if not as_json:
            print(f"new_run_id={run.game.started.run_id}\nnew_run_dir={run.folder}", flush=True)
        _play_to_the_end(run, models, options, as_json=as_json)


def _play_to_the_end(run: OpenRun, models: Models, options: RunOptions, *, as_json: bool) -> None:
    how_to_resume = f"Nothing is lost. To go on:\n  {command('run', '--resume', run.folder)}"
    try:
        with _removed_unless_begun(run), warnings.catch_warnings():
            view = LiveView(run.recorded.events, discreet=bool(run.external_seats))
            # Such as a library's word that a model is to be retired.
            warnings.showwarning = lambda message, *_: view.warn(str(message))
            add_labels(run.folder, options.labels)
            _get_ready(run, models, view)
            with view:
                until_signalled(_play(run, models, view))
    except KeyboardInterrupt:
        left = how_to_resume if run.folder.exists() else "The run had not begun, and left nothing behind."
        say(f"\nInterrupted. {left}", stderr=True)
        raise Exit(INTERRUPTED) from None
    except NoVerdictError as obstacle:
        if not run.folder.exists():
            raise
        with suppress(OSError):  # On a full disk, why it paused matters more than the summary.
            _print_outcome(read_run(run.folder), run.folder, as_json=as_json)
        if isinstance(obstacle, CallFailed) and obstacle.fault is Fault.UNKNOWN_MODEL:
            how_to_resume = (
                f"A run keeps its models: another name needs a new run, or a fork.\n{how_to_resume}"
            )
        raise NoVerdictError(f"the run is paused. {obstacle}\n{how_to_resume}") from obstacle
    summary = _print_outcome(Recording(run.game.events), run.folder, as_json=as_json)
    if not as_json:
        _suggest_next(summary, run, options)


@contextmanager
def _removed_unless_begun(run: OpenRun) -> Iterator[None]:
    """A new run or fork that stops before its first input is on disk could never be resumed."""
    try:
        yield
    except BaseException:
        if isinstance(run.first_input, SimulationStarted | RunForked):
            logged = run.log.path.read_bytes().count(b"\n") if run.log.path.exists() else 0
            if logged <= len(run.recorded.events) + len(run.unlogged):
                shutil.rmtree(run.folder, ignore_errors=True)
        raise


def _get_ready(run: OpenRun, models: Models, view: LiveView) -> None:
    so_far = Recording([*run.recorded.events, *filter(None, [run.first_input])])
    for line in (*heading(so_far), f"Logging to {run.folder}"):
        say(line, stderr=True)
    if run.is_complete:
        say("This run is complete already. A higher round_count extends it.", stderr=True)
        return
    played = run.game.engine.scenario
    to_come = type(played)(played.knobs_class().model_validate(so_far.settings.scenario_config))
    for warning in to_come.knobs.warnings():
        view.warn(warning)
    players = so_far.players()
    if isinstance(run.first_input, RunForked) and (swap := run.first_input.swap):
        players[swap.agent_id] = swap.player
    newcomers = scheduled_players(to_come, played.round_number + 1)
    _load_clients(models, [*players.values(), *newcomers, so_far.judge])
    if run.external_seats:
        import_module("glossogen.players.seat_server")  # As slow as an SDK.


def _load_clients(models: Models, needed: Iterable[ModelRef | None]) -> None:
    """An SDK takes seconds to import. In the event loop that would hold up Ctrl-C, and count as latency."""
    for ref in needed:
        if ref and ref.is_model:
            models.get(ref)


async def _play(run: OpenRun, models: Models, view: LiveView) -> None:
    async with models, AsyncExitStack() as stack:
        if run.external_seats:
            from glossogen.players.seat_server import serve_seats

            for seat_id, access in (await stack.enter_async_context(serve_seats(run.external_seats))).items():
                view.tell(
                    f"\nSeat {seat_id} waits at {access.url} (MCP, bearer token {access.token}). To play it:"
                )
                view.tell(f"  {command('play', access.url, '--token', access.token)}")
        await run.play(models, view.show)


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
    say(f"  {command('evaluate', summary.scenario, '--run-dir', run.folder, '--metrics', metrics)}")
    if isinstance(run.first_input, SimulationStarted) and run.game.builtin_team:
        same = summary.scenario, "--config", options.config, *options.overrides
        with_model = "--model", "claude-sonnet-4-6", "--provider", "anthropic", "--max-cost", "5"
        say(f"  {command('run', *same, *with_model)}")


def dry_run(options: RunOptions, *, as_json: bool) -> None:
    plan = plan_run(options, read_environment())
    opening, estimate = Recording(plan.opening_events()), estimate_cost(plan)
    briefings = {event.agent_id: event.text for event in opening.of_type(InjectionDelivered)}
    prompts = {
        seat.agent_id: {
            "system": seat.system_prompt,
            "briefing": briefings.get(seat.agent_id),
            "tools": seat.tool_names,
        }
        for seat in opening.of_type(AgentRegistered)
    }
    doubts = list(plan.new_scenario().knobs.warnings())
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
    rows = [
        [name, f"{each.calls:,}", f"{each.tokens:,}", dollars(each.cost_usd)]
        for name, each in (("low", estimate.low), ("high", estimate.high))
    ]
    print_table(["", "Model calls", "Tokens", "Cost"], rows, right=(1, 2, 3))
    for line in (*estimate.assumptions, "Every check passed. Nothing was sent, and no folder was made."):
        say(line, wrap=True)
