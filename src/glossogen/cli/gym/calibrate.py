"""`glossogen gym calibrate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices
from glossogen.support.errors import InputError


def calibrate(
    label: Annotated[
        str | None,
        Option(metavar="TEXT", help="Only this label or batch id. With --search, the new batch's."),
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        Option("--scenario", metavar="ID", help="Only this one. With --search, a file too. Repeatable."),
    ] = None,
    apply: Annotated[bool, Option("--apply", help="Move generated scenarios as advised.")] = False,
    search: Annotated[
        bool, Option("--search", help="Run trials to find each tier's size for these targets, and save it.")
    ] = False,
    targets: flags.Targets = [],  # noqa: B006
    trials: Annotated[
        int | None, Option(metavar="N", min=4, help="The most for each tier of a search. [default: 59]")
    ] = None,
    wait: flags.Wait = 300.0,
    pace: flags.Pace = 0.0,
    seed: flags.Seed = None,
    system_prompt: flags.SystemPrompt = None,
    judge_model: flags.JudgeModel = None,
    judge_provider: flags.JudgeProvider = None,
    bus: flags.Bus = None,
    bus_mapping: flags.BusMapping = None,
    agent_id: flags.AgentId = "gym",
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Say whether each scenario is as hard as its tier claims, or search for sizes that are."""
    if search and apply:
        raise InputError("--search saves the sizes that it finds, so it takes no --apply.")
    if search:
        raise Exit(_search(locals()))
    for flag, is_given in {"--target": targets, "--trials": trials, "--dry-run": dry_run}.items():
        if is_given:
            raise InputError(f"{flag} is for --search. Without that, calibrate only reads stored trials.")
    _advise(results_dir, label, scenarios, apply=apply, as_json=as_json)


def _advise(
    folder: Path, label: str | None, scenario_ids: list[str] | None, *, apply: bool, as_json: bool
) -> None:
    from glossogen.cli.gym.stored import stored_trials
    from glossogen.cli.gym.tables import print_calibrations
    from glossogen.cli.shared.output import print_json, say
    from glossogen.gym import calibration
    from glossogen.gym.report import VARIES
    from glossogen.gym.results import Results

    found = calibration.calibrate(stored_trials(folder, label, scenario_ids))
    moved = calibration.apply_moves(found, Results(folder)) if apply else {}
    if as_json:
        print_json({"scenarios": found, "moved": moved})
        return
    if not found:
        say("These trials are all a search's. gym report has the 50% sizes, and gym run uses the saved ones.")
        return
    print_calibrations(found)
    say(VARIES)
    advised = [each for each in found if each.next_tier]
    for each in advised if apply else ():
        if each.scenario_id in moved:
            say(
                f"Moved {each.scenario_id} to {each.next_tier}{', on thin evidence' if each.is_thin else ''}."
            )
        elif each.is_generated:
            say(f"{each.scenario_id} has no size for {each.next_tier}, so it stays. --search finds one.")
        else:
            say(f"{each.scenario_id} is not generated, so it stays. Edit it to change its difficulty.")
    if not apply and any(each.is_generated for each in advised):
        say("--apply moves the generated scenarios. --search finds the size that suits each tier.")


def _search(arguments: dict[str, Any]) -> int:
    from glossogen.cli.gym import running, tables
    from glossogen.cli.shared.output import print_json, say
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.report import build_report
    from glossogen.gym.results import Results
    from glossogen.gym.search import Search
    from glossogen.gym.staircase import MOST_TRIALS_A_TIER
    from glossogen.gym.trial import total_cost
    from glossogen.support.text import counted, dollars

    loaded, results = load_scenarios(arguments["scenarios"] or ["all"]), Results(arguments["results_dir"])
    running.require_generated(loaded, "--search")
    lineup = running.lineup_of(arguments)
    search = Search(
        [each for each in loaded if each.generator],
        lineup,
        running.reader_of(arguments["judge_provider"], arguments["judge_model"], lineup.models),
        results,
        trials=arguments["trials"] or MOST_TRIALS_A_TIER,
        wait=arguments["wait"],
        seed=arguments["seed"],
        label=flags.storable(arguments["label"]),
    )
    if arguments["dry_run"]:
        running.exit_with_estimate(search, as_json=arguments["as_json"])
    running.run_batch(search, None)
    report, cost = build_report([*search.earlier, *search.finished]), total_cost(search.finished)
    if arguments["as_json"]:
        summary = {"batch_id": search.id, "sizings": search.sizings, "cost_usd": cost}
        halves = {agent.target: agent.half_sizes for agent in report.agents}
        print_json(summary | {"half_sizes": halves, "stopped_because": search.stopped_because})
        return search.exit_code
    tables.print_sizings(search.sizings)
    tables.print_half_sizes(report)
    spent = f" Model calls: {dollars(cost)}." if cost != 0 else ""
    say(f"{counted(len(search.finished), 'new trial')}, and {len(search.earlier):,} from before.{spent}")
    if any(landing.is_found for each in search.sizings for landing in each.landings):
        say(f"The sizes are in {results.rungs_path}. gym run uses them with this results folder.")
    return search.exit_code
