"""`glossogen gym report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError


def report(
    label: flags.OnlyLabel = None,
    scenario_ids: flags.OnlyScenarios = None,
    k: Annotated[int, Option("--k", metavar="N", min=1, help="The k of pass^k.")] = 3,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    html: Annotated[
        bool, Option("--html", help="Write the dashboard as one HTML file to share, and print its path.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where --html writes. [default: report.html in --results]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show each agent's pass rates by scenario, tier and strategy."""
    from glossogen.cli.gym.stored import stored_trials
    from glossogen.cli.gym.tables import print_report
    from glossogen.cli.shared.output import print_json
    from glossogen.gym.report import build_report

    if html and as_json:
        raise InputError("--html and --json are two forms of the report. Choose one.")
    if out and not html:
        raise InputError("--out is where --html writes. Add --html.")
    trials = stored_trials(results_dir, label, scenario_ids)
    if html:
        from glossogen.cli.shared.reports import write_report
        from glossogen.server.reports import gym_report

        page = gym_report(trials, stored_trials(results_dir, None), label or "", scenario_ids or (), k)
        write_report(out or results_dir / "report.html", page)
    else:
        (print_json if as_json else print_report)(build_report(trials, k))
