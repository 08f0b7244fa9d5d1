"""`glossogen audit`."""

from typer import Exit

from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.cli.shared.flags import Json, RunDir
from glossogen.cli.shared.output import print_json, say
from glossogen.evaluation.audit import privacy_breaches
from glossogen.journal.reader import read_run
from glossogen.runs.opening import require_replayable
from glossogen.runs.scenario_errors import scenario_code


def audit(run_dir: RunDir, as_json: Json = False) -> None:

    run = read_run(run_dir)
    require_replayable(run)
    name, faults = run.started.scenario_name, list(privacy_breaches(run))
    if installed := name in scenario_entry_points():
        with scenario_code(name):
            scenario = load_scenario(name)
            faults += scenario(scenario.knobs_class().model_validate(run.settings.scenario_config)).audit(run)
    else:
        say(f"warning: {name} is not installed, so its own checks did not run.", "yellow", stderr=True)
    if as_json:
        print_json({"passed": not faults, "faults": faults, "scenario_checks_ran": installed})
    else:
        for line in faults or [
            f"Passed: each of the {len(run.started.players)} seats was sent only its own."
        ]:
            say(line)
    raise Exit(1 if faults else 0)
