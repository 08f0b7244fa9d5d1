"""Commands that read a recorded run."""

from typing import Annotated

from typer import Exit, Option

from glossogen.cli.flags import Json, RunDir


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
    from glossogen.models.errors import InputError

    run = read_run(run_dir)
    events = [event for event in run.events if round_number in (None, event.round_number)]
    if not events:
        last = max(event.round_number for event in run.events)
        raise InputError(f"--round is {round_number}, but this run reached round {last}.")
    if as_json:
        print_json({**summarise(run).model_dump(), "events": [event.model_dump() for event in events]})
        return
    for line in heading(run.started):
        say(line)
    transcript = Transcript(full=full, clip=False)
    for event in events:
        for text, style in transcript.lines(event):
            say(text, style)
    print_summary(summarise(run))


def replay(run_dir: RunDir, as_json: Json = False) -> None:
    """Re-execute a run from its log, with no model, and confirm it."""
    from glossogen.cli.output import print_json, say
    from glossogen.journal.reader import read_run
    from glossogen.runs.game import Diverged
    from glossogen.runs.lifecycle import restore

    run = read_run(run_dir)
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
