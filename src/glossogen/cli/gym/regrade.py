"""`glossogen gym regrade`."""

from typing import TYPE_CHECKING

from typer import Exit

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices

if TYPE_CHECKING:
    from glossogen.gym.regrading import Regrading


def regrade(
    scenarios: flags.Scenarios = ["all"],  # noqa: B006
    label: flags.OnlyLabel = None,
    judge_model: flags.JudgeModel = None,
    judge_provider: flags.JudgeProvider = None,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Verify stored replies again, after a check is mended or a judge added."""
    from glossogen.cli.gym.running import models_of, reader_of
    from glossogen.cli.gym.stored import stored_trials
    from glossogen.cli.shared.ctrl_c import until_drained
    from glossogen.cli.shared.output import print_json
    from glossogen.cli.shared.spending import print_estimate
    from glossogen.gym import regrading
    from glossogen.gym.estimate import CountingReader
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.results import Results
    from glossogen.providers.projection import estimate_requests

    models, results = models_of(locals()), Results(results_dir)
    loaded, trials = load_scenarios(scenarios), stored_trials(results_dir, label)
    reader = reader_of(judge_provider, judge_model, models)
    counter = CountingReader(reader)

    async def work() -> "Regrading":
        async with models:
            return await regrading.regrade(
                trials, loaded, counter if dry_run else reader, None if dry_run else results
            )

    try:
        found = until_drained(work(), models.gate)
    finally:
        if not dry_run:
            results.rewrite_sheet()
    estimate = estimate_requests(counter.requests, models.limits.prices)
    if as_json:
        print_json(vars(found) | ({"estimate": estimate} if dry_run else {}))
    else:
        _print(found, dry_run=dry_run)
        if dry_run:
            print_estimate(estimate, as_json=False)
    raise Exit(0 if dry_run or (found.verified and not found.unjudged) else 3)


def _print(found: "Regrading", *, dry_run: bool) -> None:
    from glossogen.cli.gym.tables import one_line
    from glossogen.cli.shared.output import print_table, say
    from glossogen.support.text import counted

    rows = [
        [each.trial_id, each.agent, each.scenario_id, each.before, each.after, one_line(each.reason)]
        for each in found.changes
    ]
    if rows:
        print_table(["Trial", "Agent", "Scenario", "Was", "Is", "Reason"], rows)
    changed = "would change" if dry_run else "changed"
    say(f"Verified {counted(found.verified, 'trial')} again: {len(rows)} {changed}.")
    for why, count in found.left.items():
        say(f"Not verified again, since {why}: {count:,}.")
    if found.unjudged:
        say(f"No new verdict for {counted(found.unjudged, 'trial')}: {found.obstacle}")
