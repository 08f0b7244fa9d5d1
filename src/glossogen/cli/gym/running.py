"""Running gym trials in the terminal."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, get_args

from typer import Exit

from glossogen.cli.gym import tables
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.spending import asked_limits, print_estimate, spending_limits
from glossogen.gym.batch import Batch
from glossogen.gym.bus.client import BusClient, BusSettings
from glossogen.gym.estimate import estimate_batch
from glossogen.gym.gate import gate_statuses
from glossogen.gym.junit import junit_xml
from glossogen.gym.library import load_scenarios
from glossogen.gym.rates import by_agent, by_task
from glossogen.gym.report import VARIES, build_report
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue
from glossogen.gym.targets.specs import Lineup
from glossogen.gym.trial import Outcome, Trial, total_cost
from glossogen.gym.verify.sentences import KeywordReader, Reader, best_reader
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.model import Models
from glossogen.support.errors import INTERRUPTED, InputError
from glossogen.support.interrupts import until_signalled
from glossogen.support.storage import write_atomically
from glossogen.support.text import counted, dollars
from glossogen.support.user_files import read_prompt

_OUTCOMES = get_args(Outcome)
_STYLES = {"pass": "green", "fail": "red"}


def models_of(arguments: Mapping[str, Any]) -> Models:
    """`arguments` are a command's own. A price that names no model is for its only one."""
    specs = (spec.partition("model:")[2] for spec in arguments.get("targets", ()))
    names = {spec.partition("/")[2] for spec in specs if spec} | {arguments.get("judge_model")} - {None}
    own_model = names.pop() if len(names) == 1 else None
    return Models(read_environment(), limits=spending_limits(asked_limits(arguments), own_model))


def lineup_of(targets: Sequence[str], bus: BusSettings, system_prompt: Path | None, models: Models) -> Lineup:
    return Lineup(targets, models, bus, read_prompt(system_prompt) if system_prompt else None)


def reader_of(provider: str | None, model: str | None, models: Models) -> Reader:
    if bool(provider) != bool(model):
        raise InputError("--judge-model and --judge-provider go together.")
    return best_reader(ModelRef(provider=provider, model=model) if provider and model else None, models)


def run_batch(batch: Batch, junit: Path | None) -> None:
    def show(trial: Trial) -> None:
        reason = "" if trial.outcome == "pass" else f": {tables.one_line(trial.reason)}"
        progress = f"[{len(batch.finished)}/{batch.size}] {trial.outcome:<12} {trial.agent}"
        say(
            f"{progress}  {trial.tier} {trial.scenario_id}{reason}",
            _STYLES.get(trial.outcome, "yellow"),
            stderr=True,
        )

    async def work() -> None:
        async with batch.lineup.connected():
            _prepare(batch)
            await batch.run(show)
        try:
            _bring_up_to_date(batch.results)  # A spreadsheet may have held the CSV, or saved it, meanwhile.
        except InputError as error:
            say(f"warning: {error} The next run adds the rows that the CSV lacks.", "yellow", stderr=True)

    try:
        with _junit_afterwards(junit, batch):
            until_signalled(work())
    except KeyboardInterrupt:
        kept = f"{len(batch.finished)} of {batch.size} trials are kept in {batch.results.csv_path}."
        say(f"\nInterrupted. {kept}", stderr=True)
        raise Exit(INTERRUPTED) from None
    if reason := batch.stopped_because:
        say(f"Stopped after {len(batch.finished)} of {batch.size} trials. {reason}", "yellow", stderr=True)


def exit_with_estimate(batch: Batch, *, as_json: bool) -> NoReturn:
    print_estimate(estimate_batch(batch), as_json=as_json)
    raise Exit


@contextmanager
def _junit_afterwards(path: Path | None, batch: Batch) -> Iterator[None]:
    """Written first too, so that a bad path stops nothing midway and an old file is never taken for ours."""
    if path is None:
        yield
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, junit_xml([]))
    except OSError as error:
        raise InputError(f"--junit {path}: cannot be written: {error.strerror}.") from error
    try:
        yield
    finally:
        write_atomically(path, junit_xml(batch.finished))


def _bring_up_to_date(results: Results) -> None:
    if moved := results.prepare():
        say(f"warning: {results.csv_path} had other columns, and is now {moved}.", "yellow", stderr=True)


def _prepare(batch: Batch) -> None:
    _bring_up_to_date(batch.results)
    say(f"Batch {batch.id}, seed {batch.seed}: {counted(batch.size, 'trial')}.", stderr=True)


def print_batch(batch: Batch, *, as_json: bool) -> None:
    trials = batch.finished
    outcomes = Counter[str](trial.outcome for trial in trials)
    if as_json:
        counts = {outcome: outcomes[outcome] for outcome in _OUTCOMES}
        summary = {"batch_id": batch.id, "label": batch.label, "seed": batch.seed, "outcomes": counts}
        print_json(summary | {"exit_code": batch.exit_code, "cost_usd": total_cost(trials), "trials": trials})
        return
    seen = [outcome for outcome in _OUTCOMES if outcome in ("pass", "fail") or outcomes[outcome]]
    rows = [
        [
            own[0].agent,
            " ".join(task),
            *(str(sum(trial.outcome == outcome for trial in own)) for outcome in seen),
        ]
        for agents in by_agent(trials).values()
        for task, own in by_task(agents).items()
    ]
    print_table(["Agent", "Scenario", *seen], rows, right=range(2, 2 + len(seen)))
    if len(trials) == 1:
        say()
        tables.print_findings(trials[0])
    spent = f" Model calls: {dollars(total_cost(trials))}." if any(trial.charges for trial in trials) else ""
    say(f"\nAdded to {batch.results.csv_path}; the replies are in {batch.results.log_path}.{spent}")
    if waiting := len(review_queue(trials)):
        review = command("gym", "review", "--results", batch.results.folder)
        say(f"To settle {counted(waiting, 'trial')}: {review}")


def answer_gate(lineup: Lineup, results: Results, *, as_json: bool) -> int:
    """Admits the residents that passed, if the bus is ours. Returns the exit code."""
    names = [target.name for target in lineup.targets]
    statuses = [status for status in gate_statuses(results.trials()) if status.target in names]
    if untried := set(names) - {status.target for status in statuses}:
        raise InputError(f"{results.folder} has no attempt at the gate by {', '.join(sorted(untried))}.")
    passed = [
        each.target
        for each in statuses
        if (each.answer, each.kind) == ("pass", "resident") and each.target in lineup.residents
    ]
    admitted: list[str] = []
    try:
        admitted = asyncio.run(_admit(passed, lineup)) if passed else []
    finally:
        if as_json:
            print_json({"statuses": statuses, "admitted": admitted})
        else:
            for status in statuses:
                tables.print_gate(status, is_admitted=status.target in admitted)
            say(VARIES)
    answers = {status.answer for status in statuses}
    return 1 if "fail" in answers else 3 if "inconclusive" in answers else 0


async def _admit(residents: list[str], lineup: Lineup) -> list[str]:
    async with BusClient.of(lineup.bus_settings, lineup.models.environment) as bus:
        if not bus.is_ours:
            return []
        for resident in residents:
            await bus.admit(resident)
        return residents


def run_demo(results_dir: Path, trials: int, *, as_json: bool) -> None:
    from glossogen.gym.demo import community
    from glossogen.gym.samples.residents import sample_residents

    async def work() -> list[Trial]:
        minds = sample_residents()
        async with community(minds) as environment:
            lineup = Lineup([mind.name for mind in minds], Models(environment))
            batch = Batch(load_scenarios(["all"]), lineup, KeywordReader(), Results(results_dir), trials)
            async with lineup.connected():
                say(
                    f"A bus is at {lineup.mailroom.bus.url}. Its residents are programs, not models.",
                    stderr=True,
                )
                _prepare(batch)
                return await batch.run()

    report = build_report(until_signalled(work()))
    if as_json:
        print_json(report)
        return
    tables.print_report(report)
    say("Next:")
    for name in ("calibrate", "review"):
        say(f"  {command('gym', name, '--results', results_dir)}")
    say(f"  {command('gym', 'run', '--scenario', 'all', '--target', 'model:anthropic/claude-sonnet-4-6')}")
