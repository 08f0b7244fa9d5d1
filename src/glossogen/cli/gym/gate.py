"""`glossogen gym gate`."""

from typing import Annotated

from typer import Exit, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices
from glossogen.support.errors import InputError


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
    size: flags.Size = None,
    wait: flags.Wait = 30.0,
    pace: flags.Pace = 0.0,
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
    from glossogen.cli.gym.admission import answer_gate
    from glossogen.gym.batch import Batch
    from glossogen.gym.gate import can_be_passed
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.results import Results
    from glossogen.gym.trial import GateTerms

    results = Results(results_dir)
    lineup = running.lineup_of(locals())
    if not recorded:
        loaded = load_scenarios(scenarios)
        if size:
            running.require_generated(loaded, "--size")
            loaded = [each.at_rung(each.tier, size) for each in loaded]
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
    raise Exit(answer_gate(lineup, results, as_json=as_json))
