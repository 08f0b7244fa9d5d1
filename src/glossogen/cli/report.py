"""`glossogen report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from glossogen.cli.shared.flags import RunDir
from glossogen.cli.shared.reports import write_report
from glossogen.journal.folders import find_log
from glossogen.server.reports import run_report
from glossogen.server.stored import StoredRun


def report(
    run_dir: RunDir,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="[default: report.html in the run's folder]")
    ] = None,
) -> None:

    log = find_log(run_dir)
    write_report(out or log.with_name("report.html"), run_report(StoredRun(log.resolve())))
