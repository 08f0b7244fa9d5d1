"""The arguments of the gym commands that run trials."""

from typing import Annotated

from typer import Exit, Option

from glossogen.cli.gym import flags as flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices
from glossogen.support.errors import InputError, unknown_name


def run(
    scenarios: flags.Scenarios,
    targets: flags.Targets,
    trials: flags.Trials = 1,
    wait: flags.Wait = 30.0,
    open_trials: Annotated[
        int, Option(metavar="N", min=1, max=256, help="How many one target has at once.")
    ] = 1,
    rung: Annotated[str | None, Option(metavar="TIER", help="Run generated scenarios at this tier.")] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Fix the generated cases. [default: new ones]")
    ] = None,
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
    from glossogen.gym.bus.client import BusSettings
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.results import Results
    from glossogen.gym.tiers import TIERS

    results, loaded = Results(results_dir), load_scenarios(scenarios)
    rungs = results.rungs()
    if rung is not None:
        if rung not in TIERS:
            raise InputError(f"--rung: {unknown_name('tier', rung, TIERS)}")
        if not any(scenario.generator for scenario in loaded):
            raise InputError("--rung would do nothing: none of these scenarios is generated.")
        rungs = {scenario.id: rung for scenario in loaded}
    lineup = running.lineup_of(
        targets, BusSettings(bus, agent_id, bus_mapping), system_prompt, running.models_of(locals())
    )
    batch = Batch(
        [scenario.at_rung(rungs.get(scenario.id, scenario.tier)) for scenario in loaded],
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


def gate(
    targets: flags.Targets,
    scenarios: flags.Scenarios = ["onboarding"],  # noqa: B006
    trials: flags.Trials = 5,
    threshold: Annotated[
        float, Option(metavar="RATE", callback=flags.between_0_and_1, help="The pass rate to be shown.")
    ] = 0.7,
    recorded: Annotated[
        bool, Option("--recorded", help="Answer from the last attempt, with no new trial.")
    ] = False,
    wait: flags.Wait = 30.0,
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
    """Run the onboarding suite, and answer pass, fail or inconclusive."""
    from glossogen.cli.gym import running
    from glossogen.gym.batch import Batch
    from glossogen.gym.bus.client import BusSettings
    from glossogen.gym.gate import can_be_passed
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.results import Results
    from glossogen.gym.trial import GateTerms

    results = Results(results_dir)
    lineup = running.lineup_of(
        targets, BusSettings(bus, agent_id, bus_mapping), system_prompt, running.models_of(locals())
    )
    if not recorded:
        loaded = load_scenarios(scenarios)
        terms = GateTerms(threshold=threshold, scenario_ids=[each.id for each in loaded], trials=trials)
        if not can_be_passed(terms):
            raise InputError(
                f"{trials * len(loaded)} trials cannot show a rate of {threshold:.0%}, even if all pass. "
                "Raise --trials, or lower --threshold."
            )
        reader = running.reader_of(judge_provider, judge_model, lineup.models)
        batch = Batch(loaded, lineup, reader, results, trials, wait, note=note, gate=terms)
        if dry_run:
            running.exit_with_estimate(batch, as_json=as_json)
        running.run_batch(batch, junit)
    raise Exit(running.answer_gate(lineup, results, as_json=as_json))


def demo(
    trials: flags.Trials = 5,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS / "demo",
    as_json: Json = False,
) -> None:
    """Test three sample programs on a local bus. It needs no key."""
    from glossogen.cli.gym import running

    running.run_demo(results_dir, trials, as_json=as_json)
