"""`glossogen replay`."""

from typer import Exit

from glossogen.cli.shared.flags import Json, RunDir
from glossogen.cli.shared.output import print_json, say
from glossogen.journal.reader import read_run
from glossogen.runs.opening import require_replayable, restore
from glossogen.runs.state import Diverged


def replay(run_dir: RunDir, as_json: Json = False) -> None:

    run = read_run(run_dir)
    require_replayable(run)
    try:
        restore(run)
    except Diverged as diverged:
        if not as_json:
            raise
        print_json({"confirmed": False, "line": diverged.line, "difference": diverged.difference})
        raise Exit(1) from None
    if as_json:
        print_json({"confirmed": True, "events": len(run.events), "status": run.status})
    else:
        so_far = "" if run.status == "scenario_complete" else " The run is not finished."
        say(f"Confirmed: the logged inputs give the same {len(run.events):,} events again.{so_far}")
