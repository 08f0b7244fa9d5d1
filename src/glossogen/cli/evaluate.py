"""`glossogen evaluate`."""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from glossogen.cli.flags import Json
from glossogen.models.errors import InputError

commands = Typer()


@commands.command()
def evaluate(
    run_dir: Annotated[Path, Option(metavar="DIR", help="The run to score.")],
    metrics: Annotated[str, Option(metavar="A,B", help="Metric names, separated by commas.")],
    scenario: Annotated[str | None, Argument(help="If given, the run must be of this scenario.")] = None,
    as_json: Json = False,
) -> None:
    """Score a recorded run."""
    from glossogen.cli.output import print_json, print_table, say
    from glossogen.evaluation.scenario_evaluation_runner import run_scenario_evaluation
    from glossogen.journal.folders import find_log
    from glossogen.journal.reader import read_run

    run = read_run(run_dir)
    name = run.started.scenario_name
    if scenario not in (None, name):
        raise InputError(f"{run_dir} is a run of {name}, not of {scenario}.")
    names = list(dict.fromkeys(filter(None, map(str.strip, metrics.split(",")))))
    path = find_log(run_dir).with_name(f"{name}_report.json")
    measurements = asyncio.run(run_scenario_evaluation(log_path=run_dir, metric_names=names)).measurements
    if as_json:
        print_json({"report": path, "measurements": measurements})
        return
    rows = [[each.metric_name, f"{each.score:.4g}", each.score_unit, each.summary] for each in measurements]
    print_table(["Metric", "Score", "Unit", ""], rows, right=(1,))
    say(f"Written to {path}", stderr=True)
