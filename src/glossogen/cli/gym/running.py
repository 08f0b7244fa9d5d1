"""Running gym trials in the terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, get_args

from typer import Exit

from glossogen.cli.gym import tables
from glossogen.cli.shared.ctrl_c import until_stopped
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.spending import asked_limits, print_estimate, spending_limits
from glossogen.gym.batch import Batch
from glossogen.gym.bus.client import BusSettings
from glossogen.gym.estimate import estimate_batch
from glossogen.gym.junit import junit_xml
from glossogen.gym.rates import by_agent, by_task, task_name
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue
from glossogen.gym.scenario import GymScenario
from glossogen.gym.targets.specs import Lineup
from glossogen.gym.trial import Outcome, Trial, total_cost
from glossogen.gym.verify.sentences import Reader, best_reader
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.model import Models
from glossogen.support.errors import INTERRUPTED, InputError
from glossogen.support.storage import write_atomically
from glossogen.support.text import counted, dollars
from glossogen.support.user_files import read_prompt

_OUTCOMES = get_args(Outcome)
_STYLES = {"pass": "green", "fail": "red"}


def models_of(arguments: Mapping[str, Any]) -> Models:
    """`arguments` is a command's `locals()`. If it calls just one model, a --price need not name it."""
    specs = (
        spec.partition("model:")[2] for spec in (*arguments.get("targets", ()), *arguments.get("cast", ()))
    )
    names = {spec.partition("{")[0].strip().partition("/")[2] for spec in specs if spec} | {
        arguments.get("judge_model")
    } - {None}
    own_model = names.pop() if len(names) == 1 else None
    return Models(read_environment(), limits=spending_limits(asked_limits(arguments), own_model))


def lineup_of(arguments: Mapping[str, Any]) -> Lineup:
    """`arguments` is a command's `locals()`. Its parameters for targets must have their usual names."""
    bus = BusSettings(
        arguments["bus"], arguments["agent_id"], arguments["bus_mapping"], arguments.get("pace", 0.0)
    )
    prompt = read_prompt(path) if (path := arguments["system_prompt"]) else None
    return Lineup(arguments["targets"], models_of(arguments), bus, prompt, arguments.get("cast", ()))


def reader_of(provider: str | None, model: str | None, models: Models) -> Reader:
    if bool(provider) != bool(model):
        raise InputError("--judge-model and --judge-provider go together.")
    return best_reader(ModelRef(provider=provider, model=model) if provider and model else None, models)


def require_generated(scenarios: Sequence[GymScenario], flag: str) -> None:
    if not any(scenario.generator for scenario in scenarios):
        raise InputError(f"{flag} would do nothing: none of these scenarios is generated.")


def run_batch(batch: Batch, junit: Path | None) -> None:
    def show(trial: Trial) -> None:
        reason = "" if trial.outcome == "pass" else f": {tables.one_line(trial.reason)}"
        progress = f"[{len(batch.finished)}/{batch.size}] {trial.outcome:<12} {trial.agent}"
        say(
            f"{progress}  {trial.tier} {task_name(trial.scenario_id, trial.size)}{reason}",
            _STYLES.get(trial.outcome, "yellow"),
            stderr=True,
        )

    async def work() -> None:
        async with batch.connected():
            prepare(batch)
            await batch.run(show)
        try:
            _bring_up_to_date(batch.results)  # A spreadsheet may have held the CSV, or saved it, meanwhile.
        except InputError as error:
            say(f"warning: {error} The next run adds the rows that the CSV lacks.", "yellow", stderr=True)

    try:
        with _junit_afterwards(junit, batch):
            until_stopped(work(), batch.stop_requested, "the trials under way have ended")
            if batch.stop_requested.is_set():
                raise KeyboardInterrupt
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
    """Writes an empty report first, so that a bad path fails early and no stale report survives."""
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


def prepare(batch: Batch) -> None:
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
