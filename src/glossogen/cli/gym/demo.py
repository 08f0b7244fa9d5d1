"""`glossogen gym demo`."""

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import Json

_SIZES = (2, 6, 18, 54)


def demo(
    trials: flags.Trials = 5,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS / "demo",
    as_json: Json = False,
) -> None:
    """Test three sample programs on a local bus. It needs no key."""
    from glossogen.cli.gym import running, tables
    from glossogen.cli.shared.output import command, print_json, say
    from glossogen.gym.batch import Batch
    from glossogen.gym.demo import community
    from glossogen.gym.library import load_scenarios
    from glossogen.gym.report import build_report
    from glossogen.gym.results import Results
    from glossogen.gym.samples.residents import sample_residents
    from glossogen.gym.targets.specs import Lineup
    from glossogen.gym.trial import Trial
    from glossogen.gym.verify.sentences import KeywordReader
    from glossogen.providers.model import Models
    from glossogen.support.interrupts import until_signalled

    shipped, (ledger,) = load_scenarios(["all"]), load_scenarios(["stock-ledger"])
    ladder = [ledger.at_rung(ledger.tier, size) for size in _SIZES]

    async def work() -> list[Trial]:
        minds, results = sample_residents(), Results(results_dir)
        async with community(minds) as environment:
            lineup = Lineup([mind.name for mind in minds], Models(environment))
            batch = Batch(shipped, lineup, KeywordReader(), results, trials)
            probes = Batch(ladder, lineup, KeywordReader(), results, trials, are_probes=True)
            async with batch.connected():
                say(
                    f"A bus is at {lineup.mailroom.bus.url}. Its residents are programs, not models.",
                    stderr=True,
                )
                running.prepare(batch)
                return [*await batch.run(), *await probes.run()]

    finished = until_signalled(work())
    if as_json:
        print_json(build_report(finished))
        return
    tables.print_report(build_report(finished))
    say("\nFailures that one written answer would not show", "bold")
    worst = [trial for trial in finished if (trial.target, trial.outcome) == ("careless", "fail")]
    failed = {trial.scenario_id: trial for trial in worst if trial.transcript}
    for scenario, trial in ((each, failed[each.id]) for each in shipped if each.id in failed):
        say(f"  {trial.target} on {scenario.id} ({scenario.kind}): {tables.one_line(trial.reason)}")
    say("\nNext:")
    if "safe-restart" in failed:
        say(f"  {command('gym', 'review', failed['safe-restart'].trial_id, '--results', results_dir)}")
    say(f"  {command('gym', 'calibrate', '--results', results_dir)}")
    say(f"  {command('serve', '--results', results_dir)}")
    say(f"  {command('gym', 'run', '--scenario', 'all', '--target', 'model:anthropic/claude-sonnet-4-6')}")
