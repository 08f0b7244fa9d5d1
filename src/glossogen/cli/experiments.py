"""Commands for many runs at once."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from glossogen.cli.flags import Json, Prices, RunsDir
from glossogen.cli.selecting import (
    IdContains,
    Knobs,
    MaxRuns,
    Plot,
    RunIds,
    Scenarios,
    Status,
    Sweep,
    WithAgent,
    WithLabels,
    selected_runs,
)
from glossogen.support.errors import InputError

commands = Typer()


@commands.command()
def sweep(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A sweep file: YAML, JSON or TOML.", show_default=False)
    ],
    runs_dir: RunsDir = Path("runs"),
    dry_run: Annotated[bool, Option("--dry-run", help="Check every cell, and estimate the cost.")] = False,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Pause once the whole sweep has spent this much.")
    ] = None,
    price: Prices = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Play on a Dask cluster: its address, or its scheduler file."),
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Play and score a grid of runs, or finish one."""
    from glossogen.cli import sweeping
    from glossogen.experiments.sweep.planning import SweepRequest

    request = SweepRequest(file, runs_dir, max_cost, price or ())
    if dry_run:
        sweeping.dry_run(request, as_json=as_json)
    else:
        sweeping.play(request, scheduler, plot, as_json=as_json)


@commands.command()
def analyze(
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
    max_runs: MaxRuns = 5000,
    grain: Annotated[Literal["run", "round", "agent", "keyed"], Option(help="What one row is.")] = "run",
    group_by: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Such as knob.seed. Repeatable.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="KEY:AGGREGATE",
            help="By mean, median, sum, count, min, max, stddev or sem. Repeatable. "
            "[default: round_success:mean]",
        ),
    ] = None,
    filters: Annotated[
        list[str] | None,
        Option(
            "--filter",
            metavar="FIELD:OP[:VALUES]",
            help="With in, not_in, contains, gte, lte, is_empty or is_not_empty. Repeatable.",
        ),
    ] = None,
    contrasts: Annotated[bool, Option("--contrasts", help="Compare the cells, paired by seed.")] = False,
    detect: Annotated[
        float | None,
        Option(metavar="DIFFERENCE", help="Also say how many seeds would detect this difference."),
    ] = None,
    include_unfinished: Annotated[
        bool, Option("--include-unfinished", help="Count unfinished runs.")
    ] = False,
    include_flagged: Annotated[bool, Option("--include-flagged", help="Count flagged runs.")] = False,
    sort: Annotated[
        Literal["group", "measure_ascending", "measure_descending"], Option(help="The order of the cells.")
    ] = "group",
    sort_measure: Annotated[int, Option(metavar="N", help="The measure to sort by, from 0.")] = 0,
    limit: Annotated[int, Option(metavar="N", help="The most cells to show.")] = 5000,
    list_fields: Annotated[
        bool, Option("--list-fields", help="List what can be grouped and measured.")
    ] = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Compare runs, with 95% intervals."""
    from glossogen.cli.analysis_tables import print_analysis, print_fields
    from glossogen.cli.output import print_json, say
    from glossogen.experiments.analysis import cells, fields
    from glossogen.experiments.analysis.query import Query

    runs = selected_runs(context)
    if list_fields:
        (print_json if as_json else print_fields)(fields.list_fields(runs, grain))
        return
    query = Query(
        grain=grain,
        group_by=group_by or (),
        measures=measure or Query.measures,
        filters=filters or (),
        sort=sort,
        sort_measure=sort_measure,
        limit=limit,
        include_unfinished=include_unfinished or status is not None,
        include_flagged=include_flagged,
        contrasts=contrasts,
        detect=detect,
    )
    answer = cells.analyze(runs, query)
    if as_json:
        print_json(answer)
    else:
        print_analysis(answer, detect)
    if plot:
        from glossogen.experiments.analysis import figures

        figures.plot(runs, query, plot)
        say(f"Figure: {plot}", stderr=True)


@commands.command()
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
    """Write runs as CSV or Parquet tables."""
    from glossogen.cli.output import print_json, say
    from glossogen.experiments.analysis.export import Export, export_runs

    names = [name.strip() for name in frames.split(",")]
    wanted = Export(names, file_format, not no_repeat, summaries, raw, include_logs)
    runs = selected_runs(context)[::-1]
    files = export_runs(runs, out, wanted)
    if as_json:
        print_json({"runs": len(runs), "files": files})
    else:
        say("\n".join([f"Runs exported: {len(runs):,}.", *(f"  {file}" for file in files)]))


@commands.command()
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
    """List runs, newest first, and label them."""
    from glossogen.cli.analysis_tables import print_runs
    from glossogen.cli.output import print_json, say
    from glossogen.experiments.analysis.labels import change_labels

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
