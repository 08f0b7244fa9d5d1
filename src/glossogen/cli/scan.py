"""`glossogen scan`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from glossogen.cli.shared.flags import (
    Concurrency,
    DryRun,
    Json,
    JudgeModel,
    JudgeProvider,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
    RunsDir,
)
from glossogen.cli.shared.judges import reachable_judge, until_answered
from glossogen.cli.shared.label_agreement import kappa_in_words
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.selection import (
    IdContains,
    Knobs,
    MaxRuns,
    RunIds,
    Scenarios,
    Status,
    Sweep,
    WithAgent,
    WithLabels,
    selected_runs,
)
from glossogen.cli.shared.spending import call_pool, print_estimate, show_spend
from glossogen.evaluation.metrics.newcomer_questions import NEWCOMER_QUESTIONS
from glossogen.evaluation.scanning import Scan, Unit
from glossogen.experiments.analysis.scans import (
    Agreement,
    ScannedRun,
    agreement,
    key_of,
    plan_scan,
    read_own_labels,
    scan_runs,
)
from glossogen.models.values import ModelRef
from glossogen.support.errors import InputError, NoVerdictError, unknown_name
from glossogen.support.text import counted, fingerprint, without_surrogates

_MOST_SHOWN = 10


def scan(
    context: Context,
    question: Annotated[
        str,
        Option(metavar="TEXT", help=f"One to answer yes or no, or the shipped {NEWCOMER_QUESTIONS.name}."),
    ],
    model: JudgeModel = None,
    provider: JudgeProvider = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The measure is scan_NAME. [default: from the question]"),
    ] = None,
    unit: Annotated[Unit, Option(help="What gets a label.")] = "message",
    agent_id: Annotated[str | None, Option(metavar="SEAT", help="Label only this seat's words.")] = None,
    only_newcomers: Annotated[
        bool, Option("--only-newcomers", help="Label only a newcomer's words.")
    ] = False,
    second_model: Annotated[
        str | None, Option(metavar="NAME", help="A second judge, to measure agreement on a sample.")
    ] = None,
    second_provider: Annotated[
        str | None, Option(metavar="NAME", help="Its provider. [default: the first judge's]")
    ] = None,
    sample: Annotated[int, Option(metavar="N", min=1, help="The rounds that the second judge labels.")] = 30,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Your own labels as CSV or TSV, to measure agreement.")
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    sweep: Sweep = None,
    scenario: Scenarios = None,
    label: WithLabels = None,
    knob: Knobs = None,
    run_id_contains: IdContains = None,
    contains_agent_id: WithAgent = None,
    status: Status = None,
    run_id: RunIds = None,
    max_runs: MaxRuns = 5000,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    concurrency: Concurrency = 8,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    pool = call_pool(locals())
    wanted = _scan_asked_for(question, name, unit, agent_id, only_newcomers)
    judge = reachable_judge(model, provider, pool)
    if second_provider and not second_model:
        raise InputError("--second-provider needs --second-model.")
    second = reachable_judge(second_model, second_provider or provider, pool) if second_model else None
    if second == judge:
        raise InputError(
            "the second judge is the first, and would get its answers from the cache. Name another."
        )
    selected = selected_runs(context)[::-1]
    if agent_id and agent_id not in (seats := {seat for run in selected for seat in run.players}):
        raise InputError(f"--agent-id: {unknown_name('seat', agent_id, seats)}")
    if not (runs := plan_scan(selected, wanted, judge, pool)):
        whose = " from a newcomer" if wanted.only_newcomers else ""
        raise InputError(f"none of the {counted(len(selected), 'run')} has a {unit} to label{whose}.")
    own = read_own_labels(labels, unit, runs) if labels else None
    try:
        until_answered(scan_runs(runs, wanted, second, sample), pool)
    finally:
        made = [calls for run in runs for calls in run.all_calls]
        show_spend(
            sum((calls.spend for calls in made[1:]), made[0].spend), sum(calls.reused for calls in made)
        )
    if dry_run:
        print_estimate(pool.estimate(), as_json=as_json)
        return
    theirs = {key_of(run.run_id, each): each.answer for run in runs for each in run.second_labels}
    checks = [agreement(runs, theirs, str(second))] if second else []
    checks += [agreement(runs, own, str(labels))] if own else []
    if any(run.labels for run in runs):
        (_print_as_json if as_json else _print_in_words)(wanted, judge, runs, checks)
        if not as_json:
            among = ("--runs-dir", runs_dir, *(("--sweep", sweep) if sweep else ()))
            say(f"Next:\n  {command('analyze', *among, '--measure', f'{wanted.name}:mean')}")
    if failed := [run for run in runs if run.failure]:
        raise NoVerdictError(
            f"{counted(len(failed), 'run')} could not be finished. {failed[0].failure}\n"
            "Run this again to go on: answers are cached."
        )


def _scan_asked_for(
    question: str, name: str | None, unit: Unit, agent_id: str | None, only_newcomers: bool
) -> Scan:
    """Unless it is named, a scan's measure changes with anything that it asks."""
    if not (question := without_surrogates(question).strip()):
        raise InputError("the question is empty.")
    if name is not None and not re.fullmatch(r"[a-z0-9_]{1,60}", name):
        raise InputError(f"--name is {name!r}: use up to 60 small letters, digits and underscores.")
    if question == NEWCOMER_QUESTIONS.name:
        if (name, unit, agent_id) == (None, NEWCOMER_QUESTIONS.unit, None):
            return NEWCOMER_QUESTIONS
        question, only_newcomers = NEWCOMER_QUESTIONS.question, True
    words = re.findall(r"[a-z0-9]+", question.lower())[:5]
    name = name or "_".join([*words, fingerprint([question, unit, agent_id, only_newcomers])[:4]])[-60:]
    return Scan(
        name=f"scan_{name}", question=question, unit=unit, agent_id=agent_id, only_newcomers=only_newcomers
    )


def _print_as_json(
    wanted: Scan, judge: ModelRef, runs: Sequence[ScannedRun], checks: Sequence[Agreement]
) -> None:
    answers = [each.answer for run in runs for each in run.labels]
    hidden = {"question", "labelled_by"}
    print_json(
        {
            "measure": wanted.name,
            "question": wanted.question,
            "unit": wanted.unit,
            "model_labelled_by": judge,
            "yes": answers.count(True),
            "no": answers.count(False),
            "unlabelled": answers.count(None),
            "agreement": checks,
            "labels": [
                {"run_id": run.run_id, **each.model_dump(exclude=hidden)}
                for run in runs
                for each in run.labels
            ],
        }
    )


def _print_in_words(
    wanted: Scan, judge: ModelRef, runs: Sequence[ScannedRun], checks: Sequence[Agreement]
) -> None:
    found = [(run.run_id, each) for run in runs for each in run.labels if each.answer]
    answers = [each.answer for run in runs for each in run.labels]
    known, with_any = len(answers) - answers.count(None), len({run_id for run_id, _ in found})
    say(wanted.question, "bold", wrap=True)
    scanned = counted(sum(bool(run.labels) for run in runs), "run")
    share = len(found) / max(known, 1)
    say(
        f"Yes in {len(found):,} of {counted(known, wanted.unit)} ({share:.1%}), and in "
        f"{with_any:,} of {scanned}. Model-labelled by {judge}."
    )
    if known < len(answers):
        say(f"Left out, for want of a label with a true quotation: {len(answers) - known:,}.", "yellow")
    if found:
        rows = [
            [run_id, str(each.round_number), each.message_id or "", each.quotation[:200]]
            for run_id, each in found[:_MOST_SHOWN]
        ]
        print_table(["Run", "Round", "Message", "Quotation"], rows, right=(1,), whole=(0, 2))
    if len(found) > _MOST_SHOWN:
        say(f"  and {len(found) - _MOST_SHOWN:,} more, which --json lists.")
    for each in checks:
        say(
            f"It agrees with {each.against} on {each.agreed} of {counted(each.units, wanted.unit)} "
            f"({each.agreed / max(each.units, 1):.1%}). {kappa_in_words(each.kappa)} "
            f"Yes from the judge alone: {len(each.only_judge)}. "
            f"From the other alone: {len(each.only_other)}.",
            wrap=True,
        )
        if each.unmatched:
            say(f"Labels of {each.against} that match none of the judge's: {each.unmatched:,}.", "yellow")
