"""Playing a run in the terminal, and saying what to do when it stops."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from typer import Exit

from glossogen.cli.live import LiveView
from glossogen.cli.output import command, print_json, print_table, say
from glossogen.cli.signals import until_signalled
from glossogen.cli.summary import heading, print_summary
from glossogen.evaluation.summary import RunSummary, summarise
from glossogen.journal.folders import add_labels
from glossogen.journal.reader import read_run
from glossogen.models.errors import INTERRUPTED, NoVerdictError
from glossogen.models.event import AgentRegistered, InjectionDelivered, RunForked
from glossogen.models.recording import Recording
from glossogen.models.text import dollars
from glossogen.providers.endpoints import read_environment
from glossogen.providers.model import Models
from glossogen.runs.estimate import estimate_cost
from glossogen.runs.forks import Fork, forked_run
from glossogen.runs.lifecycle import OpenRun, new_run, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run


def start(options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    models = Models(read_environment())
    plan = plan_run(options, models.environment)
    _load_clients(models, Recording([plan.started]))
    with new_run(plan, runs_dir) as run:
        play(run, models, options.labels, as_json=as_json)


def resume(run_dir: Path, options: RunOptions, *, as_json: bool) -> None:
    models = Models(read_environment())
    with resumed_run(run_dir, options, models) as run:
        play(run, models, options.labels, as_json=as_json)


def fork(wanted: Fork, options: RunOptions, runs_dir: Path, *, as_json: bool) -> None:
    models = Models(read_environment())
    with forked_run(wanted, options, runs_dir, models.environment) as run:
        if not as_json:
            print(f"new_run_id={run.game.started.run_id}\nnew_run_dir={run.folder}", flush=True)
        play(run, models, options.labels, as_json=as_json)


def play(run: OpenRun, models: Models, labels: Sequence[str], *, as_json: bool) -> None:
    add_labels(run.folder, labels)
    so_far = Recording([*run.recorded.events, *filter(None, [run.first_input])])
    for line in (
        *heading(so_far),
        f"Logging to {run.folder}",
    ):
        say(line, stderr=True)
    for warning in run.game.engine.scenario.knobs.warnings():
        say(f"warning: {warning}", "yellow", stderr=True)
    how_to_resume = f"Nothing is lost. To go on:\n  {command('run', '--resume', run.folder)}"
    try:
        if not run.is_complete:
            _load_clients(models, so_far)
        with LiveView(run.recorded.events, discreet=bool(run.external_seats)) as view:
            until_signalled(_play(run, models, view))
    except KeyboardInterrupt:
        say(f"\nInterrupted. {how_to_resume}", stderr=True)
        raise Exit(INTERRUPTED) from None
    except NoVerdictError as obstacle:
        if not run.log.path.exists() or b"\n" not in run.log.path.read_bytes():
            raise
        _print_outcome(read_run(run.folder), run.folder, as_json=as_json)
        raise NoVerdictError(f"the run is paused. {obstacle}\n{how_to_resume}") from obstacle
    summary = _print_outcome(Recording(run.game.events), run.folder, as_json=as_json)
    if not as_json:
        _suggest_next(summary, run.folder)


def _load_clients(models: Models, run: Recording) -> None:
    """An SDK takes seconds to import. In the event loop that would hold up Ctrl-C, and count as latency."""
    players = run.players()
    for fork in run.of_type(RunForked)[-1:]:
        players |= {fork.swap.agent_id: fork.swap.player} if fork.swap else {}
    for ref in (*players.values(), run.judge):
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


def _suggest_next(summary: RunSummary, folder: Path) -> None:
    say("Next:")
    metrics = "round_success,mean_chars_per_round"
    say(f"  {command('show', folder)}")
    say(f"  {command('evaluate', summary.scenario, '--run-dir', folder, '--metrics', metrics)}")
    if not any(player.is_model for player in summary.players.values()):
        with_model = "--model", "claude-sonnet-4-6", "--provider", "anthropic", "--max-cost", "5"
        say(f"  {command('run', summary.scenario, '--config', summary.config, *with_model)}")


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
    warnings = list(plan.new_scenario().knobs.warnings())
    if as_json:
        knobs = plan.started.scenario_config
        print_json({"knobs": knobs, "prompts": prompts, "estimate": estimate, "warnings": warnings})
        return
    for seat in opening.of_type(AgentRegistered):
        say(f"===== {seat.agent_id}: {plan.started.players[seat.agent_id]}", "bold")
        say(f"{seat.system_prompt}\n\nTools: {', '.join(seat.tool_names)}\n")
        say("----- first briefing", "bold")
        say(briefings.get(seat.agent_id, "(none in round 1)") + "\n")
    say("===== Estimate", "bold")
    for line in (*heading(Recording([plan.started])), *(f"warning: {warning}" for warning in warnings)):
        say(line)
    rows = [
        [name, f"{each.calls:,}", f"{each.tokens:,}", dollars(each.cost_usd)]
        for name, each in (("low", estimate.low), ("high", estimate.high))
    ]
    print_table(["", "Model calls", "Tokens", "Cost"], rows, right=(1, 2, 3))
    for line in (*estimate.assumptions, "Every check passed. Nothing was sent, and no folder was made."):
        say(line)
