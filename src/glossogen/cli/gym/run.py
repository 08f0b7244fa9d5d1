"""`glossogen gym run`."""

from typing import Annotated

from typer import Exit, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices
from glossogen.support.errors import InputError, unknown_name


def run(
    scenarios: flags.Scenarios,
    targets: flags.Targets = [],  # noqa: B006
    cast: Annotated[
        list[str],
        Option(metavar="ROLE=SPEC", help="Who plays a participant. Targets play the rest. Repeatable."),
    ] = [],  # noqa: B006
    trials: flags.Trials = 1,
    wait: flags.Wait = 30.0,
    pace: flags.Pace = 0.0,
    open_trials: Annotated[
        int, Option(metavar="N", min=1, max=256, help="How many one target has at once.")
    ] = 1,
    rung: Annotated[str | None, Option(metavar="TIER", help="Run generated scenarios at this tier.")] = None,
    size: flags.Size = None,
    seed: flags.Seed = None,
    label: flags.Label = None,
    note: flags.Note = None,
    system_prompt: flags.SystemPrompt = None,
    judge_model: flags.JudgeModel = None,
    judge_provider: flags.JudgeProvider = None,
    bus: flags.Bus = None,
    bus_mapping: flags.BusMapping = None,
    agent_id: flags.AgentId = "gym",
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    junit: flags.Junit = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Send scenarios to agents, and verify their replies."""
    from glossogen.cli.gym import running
    from glossogen.gym.batch import Batch
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.results import Results
    from glossogen.gym.tiers import TIERS

    results, loaded = Results(results_dir), load_scenarios(scenarios)
    if rung is not None and rung not in TIERS:
        raise InputError(f"--rung: {unknown_name('tier', rung, TIERS)}")
    if rung or size:
        running.require_generated(loaded, "--rung" if rung else "--size")
    placed = [results.placed(scenario, rung) for scenario in loaded]
    if size:
        placed = [each.at_rung(rung or each.tier, size) for each in placed]
    if stuck := [each.id for each in placed if each.generator and rung not in (None, each.tier)]:
        raise InputError(
            f"no size is known for {stuck[0]} at {rung}. Give --size, or run gym calibrate --search."
        )
    lineup = running.lineup_of(locals())
    batch = Batch(
        placed,
        lineup,
        running.reader_of(judge_provider, judge_model, lineup.models),
        results,
        trials=trials,
        wait=wait,
        open_trials=open_trials,
        seed=seed,
        label=label,
        note=note,
    )
    if dry_run:
        running.exit_with_estimate(batch, as_json=as_json)
    running.run_batch(batch, junit)
    running.print_batch(batch, as_json=as_json)
    raise Exit(batch.exit_code)
