"""`glossogen runs`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from glossogen.cli.shared.analysis_tables import print_runs
from glossogen.cli.shared.flags import Json, RunsDir
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.selection import (
    IdContains,
    Knobs,
    RunIds,
    Scenarios,
    Status,
    Sweep,
    WithAgent,
    WithLabels,
    selected_runs,
)
from glossogen.experiments.analysis.labels import change_labels
from glossogen.support.errors import InputError


def runs(
    context: Context,
    runs_dir: RunsDir = Path("runs"),
    sweep: Sweep = None,
    scenario: Scenarios = None,
    label: WithLabels = None,
    knob: Knobs = None,
    run_id_contains: IdContains = None,
    contains_agent_id: WithAgent = None,
    status: Status = None,
    run_id: RunIds = None,
    add_label: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Give each this label. Repeatable.")
    ] = None,
    remove_label: Annotated[list[str] | None, Option(metavar="TEXT", help="Take it off. Repeatable.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="The most to list. [default: 50, and all with --json]")
    ] = None,
    as_json: Json = False,
) -> None:

    add, remove = add_label or [], remove_label or []
    if not all(map(str.strip, add)):
        raise InputError("--add-label: a label cannot be empty.")
    if (add or remove) and limit:
        raise InputError("--limit only shortens the list: every run that matches would be labelled. Drop it.")
    found = selected_runs(context, may_be_none=not (add or remove))
    if add or remove:
        found = [run.model_copy(update={"labels": change_labels(run.folder, add, remove)}) for run in found]
        say(f"Runs labelled: {len(found):,}.", stderr=True)
    if as_json:
        print_json(found[:limit])
    else:
        print_runs(found, limit or 50)
