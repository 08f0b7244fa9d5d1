"""Commands that read a recorded run."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from glossogen.cli.flags import Json, RunDir
from glossogen.support.errors import InputError


def show(
    run_dir: RunDir,
    full: Annotated[bool, Option("--full", help="Add prompts, reasoning, results and ground truth.")] = False,
    round_number: Annotated[int | None, Option("--round", metavar="N", help="Only this round.")] = None,
    as_json: Json = False,
) -> None:
    """Print a recorded run as a transcript."""
    from glossogen.cli.output import print_json, say
    from glossogen.cli.summary import heading, print_summary
    from glossogen.cli.transcript import Transcript
    from glossogen.evaluation.summary import summarise
    from glossogen.journal.reader import read_run

    run = read_run(run_dir)
    events = [event for event in run.events if round_number in (None, event.round_number)]
    if not events:
        last = max(event.round_number for event in run.events)
        raise InputError(f"--round is {round_number}, but this run reached round {last}.")
    if as_json:
        print_json({**summarise(run).model_dump(), "events": [event.model_dump() for event in events]})
        return
    for line in heading(run):
        say(line)
    transcript = Transcript(full=full, clip=False)
    for event in events:
        for text, style in transcript.lines(event):
            say(text, style, wrap=True)
    print_summary(summarise(run))


def replay(run_dir: RunDir, as_json: Json = False) -> None:
    """Re-execute a run from its log, with no model, and confirm it."""
    from glossogen.cli.output import print_json, say
    from glossogen.journal.reader import read_run
    from glossogen.runs.lifecycle import require_replayable, restore
    from glossogen.runs.state import Diverged

    run = read_run(run_dir)
    require_replayable(run)
    try:
        restore(run)
    except Diverged as diverged:
        if not as_json:
            raise
        print_json({"confirmed": False, "line": diverged.line, "difference": diverged.difference})
        raise Exit(1) from None
    if as_json:
        print_json({"confirmed": True, "events": len(run.events), "status": run.status})
    else:
        so_far = "" if run.status == "scenario_complete" else " The run is not finished."
        say(f"Confirmed: the logged inputs give the same {len(run.events):,} events again.{so_far}")


def audit(run_dir: RunDir, as_json: Json = False) -> None:
    """Check that no seat was sent what was meant for another, and run the scenario's own checks."""
    from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
    from glossogen.cli.output import print_json, say
    from glossogen.evaluation.audit import privacy_breaches
    from glossogen.journal.reader import read_run
    from glossogen.runs.lifecycle import require_replayable
    from glossogen.runs.scenario_errors import scenario_code

    run = read_run(run_dir)
    require_replayable(run)
    name, faults = run.started.scenario_name, list(privacy_breaches(run))
    if installed := name in scenario_entry_points():
        with scenario_code(name):
            scenario = load_scenario(name)
            faults += scenario(scenario.knobs_class().model_validate(run.settings.scenario_config)).audit(run)
    else:
        say(f"warning: {name} is not installed, so its own checks did not run.", "yellow", stderr=True)
    if as_json:
        print_json({"passed": not faults, "faults": faults, "scenario_checks_ran": installed})
    else:
        for line in faults or [
            f"Passed: each of the {len(run.started.players)} seats was sent only its own."
        ]:
            say(line)
    raise Exit(1 if faults else 0)


def export_thread(
    run_dir: Annotated[Path, Option(metavar="DIR", help="A run's folder.")],
    agent_id: Annotated[str, Option(metavar="SEAT", help="Whose conversation.")],
    scenario: Annotated[str | None, Argument(help="If given, the run must be of this scenario.")] = None,
    before: Annotated[int | None, Option("--round", metavar="N", help="Stop before this round.")] = None,
    thread_format: Annotated[
        Literal["anthropic", "openai"] | None, Option("--format", help="[default: as the seat's provider]")
    ] = None,
    include_thinking: Annotated[bool, Option("--include-thinking", help="Keep the reasoning.")] = False,
    flatten_tools: Annotated[
        bool, Option("--flatten-tools", help="Write calls and results as text.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to stdout.")] = None,
) -> None:
    """Write a seat's conversation as a request body, with its tool definitions."""
    import json

    from glossogen.cli.output import print_json
    from glossogen.journal import threads
    from glossogen.journal.reader import read_run
    from glossogen.support.storage import write_atomically

    run = read_run(run_dir)
    run.require_scenario(scenario)
    thread = threads.export_thread(
        run, agent_id, before, thread_format, include_thinking=include_thinking, flatten_tools=flatten_tools
    )
    if not out:
        print_json(thread)
        return
    try:
        write_atomically(out, json.dumps(thread, indent=2))
    except OSError as error:
        raise InputError(f"--out: {out} cannot be written: {error.strerror}.") from error
