"""`glossogen show`."""

from typing import Annotated

from typer import Option

from glossogen.cli.shared.flags import Json, RunDir
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.summary import heading, print_summary
from glossogen.cli.shared.transcript import Transcript
from glossogen.evaluation.summary import summarise
from glossogen.journal.reader import read_run
from glossogen.support.errors import InputError


def show(
    run_dir: RunDir,
    full: Annotated[bool, Option("--full", help="Add prompts, reasoning, results and ground truth.")] = False,
    round_number: Annotated[int | None, Option("--round", metavar="N", help="Only this round.")] = None,
    as_json: Json = False,
) -> None:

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
