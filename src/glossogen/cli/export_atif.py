"""`glossogen export-atif`."""

import json
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Option

from glossogen.cli.shared.flags import Json
from glossogen.cli.shared.output import print_json, say
from glossogen.journal.atif import occupant_name, trajectories
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


def export_atif(
    run_dir: Annotated[Path, Option(metavar="DIR", help="A run's folder.")],
    out_dir: Annotated[Path, Option(metavar="DIR", help="Where a file for each occupant is written.")],
    scenario: Annotated[str | None, Argument(help="If given, the run must be of this scenario.")] = None,
    agent_id: Annotated[str | None, Option(metavar="SEAT", help="Only this seat.")] = None,
    before: Annotated[int | None, Option("--round", metavar="N", help="Stop before this round.")] = None,
    as_json: Json = False,
) -> None:
    run, folder = read_run(run_dir), find_log(run_dir).parent
    run.require_scenario(scenario)
    files = {
        # A seat's id comes from the log, and must not lead out of the folder.
        out_dir / f"{occupant_name(quote(seat_id, safe=''), generation)}.json": trajectory
        for seat_id in ([agent_id] if agent_id else run.seats)
        for generation, trajectory in enumerate(trajectories(run, folder, seat_id, before), 1)
    }
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        for path, trajectory in files.items():
            write_atomically(path, json.dumps(trajectory, indent=2))
    except OSError as error:
        raise InputError(f"--out-dir: {out_dir} cannot be written to: {error.strerror}.") from error
    if as_json:
        print_json({"files": list(files)})
    else:
        say("\n".join(map(str, files)))
