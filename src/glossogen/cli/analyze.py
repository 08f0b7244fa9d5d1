"""`glossogen analyze`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from glossogen.cli.shared.analysis_tables import print_analysis, print_fields
from glossogen.cli.shared.flags import Json, RunsDir
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.selection import (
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
from glossogen.experiments.analysis import cells, rows
from glossogen.experiments.analysis.query import Query
from glossogen.support.machine import expect_many_objects, expect_no_linear_algebra, leave_unfreed_at_exit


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

    expect_many_objects()
    expect_no_linear_algebra()
    runs = selected_runs(context)
    leave_unfreed_at_exit(runs)
    if list_fields:
        (print_json if as_json else print_fields)(rows.list_fields(runs, grain))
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
