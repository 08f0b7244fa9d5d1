"""`glossogen export-thread`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from glossogen.cli.shared.output import print_json
from glossogen.journal import threads
from glossogen.journal.reader import read_run
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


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
