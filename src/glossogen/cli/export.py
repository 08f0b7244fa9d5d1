"""`glossogen export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from glossogen.cli.shared.flags import Json, RunsDir
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.selection import (
    IdContains,
    Knobs,
    MaxRuns,
    RunIds,
    Scenarios,
    Status,
    Sweep,
    WithAgent,
    WithLabels,
    selected_runs,
)
from glossogen.experiments.analysis.export import Export, export_runs


def export(
    context: Context,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write in.")],
    runs_dir: RunsDir = Path("runs"),
    sweep: Sweep = None,
    scenario: Scenarios = None,
    label: WithLabels = None,
    knob: Knobs = None,
    run_id_contains: IdContains = None,
    contains_agent_id: WithAgent = None,
    status: Status = None,
    run_id: RunIds = None,
    max_runs: MaxRuns = 5000,
    frames: Annotated[
        str, Option(metavar="NAMES", help="The tables, with commas between. There is also round_context.")
    ] = "run_level,round_level,agent_level,message_level",
    file_format: Annotated[
        Literal["csv", "parquet"], Option("--format", help="Parquet keeps text exact.")
    ] = "csv",
    summaries: Annotated[
        bool, Option("--include-metric-summaries", help="Add each metric's sentence.")
    ] = False,
    no_repeat: Annotated[
        bool, Option("--no-repeat-run-columns", help="Give a run's knobs and labels in run_level only.")
    ] = False,
    raw: Annotated[bool, Option("--raw", help="Also write the run folders, as runs.zip.")] = False,
    include_logs: Annotated[bool, Option("--include-logs", help="Keep diagnostic logs in runs.zip.")] = False,
    as_json: Json = False,
) -> None:

    names = [name.strip() for name in frames.split(",")]
    wanted = Export(names, file_format, not no_repeat, summaries, raw, include_logs)
    runs = selected_runs(context)[::-1]
    files = export_runs(runs, out, wanted)
    if as_json:
        print_json({"runs": len(runs), "files": files})
    else:
        say("\n".join([f"Runs exported: {len(runs):,}.", *(f"  {file}" for file in files)]))
