"""`glossogen rejudge`."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glossogen.cli.shared.flags import (
    Concurrency,
    DryRun,
    Json,
    JudgeModel,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
)
from glossogen.cli.shared.judges import finish_calls, reachable_judge
from glossogen.cli.shared.label_agreement import kappa_in_words, print_label_agreement
from glossogen.cli.shared.output import print_json, print_table, say
from glossogen.cli.shared.spending import call_pool
from glossogen.evaluation import labelled_pairs, rejudging
from glossogen.evaluation.calls import Calls
from glossogen.evaluation.rejudging import Comparison
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.recording import Recording
from glossogen.models.values import RULES, ModelRef
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import to_json
from glossogen.support.user_files import read_prompt


def rejudge(
    run_dir: Annotated[
        Path,
        Argument(
            metavar="RUN_DIR",
            help="A run's folder, or labelled pairs as CSV, TSV or JSON.",
            show_default=False,
        ),
    ],
    model: JudgeModel = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="A model's provider, or rules for the offline judge.")
    ] = None,
    instructions: Annotated[
        Path | None, Option(metavar="FILE", help="Text for the judge to follow. [default: as recorded]")
    ] = None,
    scenario: Annotated[
        str | None, Option(metavar="NAME", help="For labelled pairs: whose judge to try, such as veyru.")
    ] = None,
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
    if provider == RULES and instructions:
        raise InputError("--instructions is for a model: the rules judge reads none.")
    judge = (
        ModelRef(provider=RULES, model=RULES) if provider == RULES else reachable_judge(model, provider, pool)
    )
    text = read_prompt(instructions) if instructions else None
    if run_dir.suffix.lower() in labelled_pairs.SUFFIXES and not run_dir.is_dir():
        calls = Calls(run_dir.parent, pool, judge)
        unjudged = _against_labels(run_dir, scenario, calls, text, as_json=as_json)
    else:
        run, calls = read_run(run_dir), Calls(find_log(run_dir).parent, pool, judge)
        run.require_scenario(scenario)
        unjudged = _against_recorded(run, calls, text, as_json=as_json)
    if unjudged:
        raise NoVerdictError(f"{judge} gave no verdict on {unjudged} more. Run this again to ask for those.")


def _against_labels(
    path: Path, scenario: str | None, calls: Calls, text: str | None, *, as_json: bool
) -> int:
    """Returns the number of pairs that got no verdict."""
    pairs = labelled_pairs.read_pairs(path)
    if not scenario:
        raise InputError("name the scenario whose judge is to read these pairs, as in --scenario veyru.")
    _require_a_place_for_verdicts(calls, path.name)
    verdicts = finish_calls(rejudging.judge_pairs(scenario, pairs, calls, text), calls, as_json=as_json)
    print_label_agreement(pairs, verdicts, calls, as_json=as_json)
    return verdicts.count(None)


def _against_recorded(run: Recording, calls: Calls, text: str | None, *, as_json: bool) -> int:
    """Returns the number of submissions that got no verdict."""
    _require_a_place_for_verdicts(calls, "the run")
    comparisons = finish_calls(rejudging.rejudge(run, calls, text), calls, as_json=as_json)
    judge, kappa = calls.judge_ref, rejudging.kappa_of(comparisons)
    judged = [each for each in comparisons if each.again is not None]
    disagreements = [each for each in judged if each.differs_on]
    agreed, unjudged = len(judged) - len(disagreements), len(comparisons) - len(judged)
    if as_json:
        print_json(
            {
                "run_id": run.started.run_id,
                "judge": judge,
                "submissions": len(comparisons),
                "agreed": agreed,
                "agreement": agreed / len(judged),
                "kappa": kappa,
                "disagreements": disagreements,
                "unjudged": [each for each in comparisons if each.again is None],
                "cost_usd": calls.spend.cost,
            }
        )
    else:
        for each in disagreements:
            _print_disagreement(each)
        recorded_by = " and ".join(dict.fromkeys(each.recorded_by for each in comparisons))
        share = f"{agreed} of {len(judged)} submissions ({agreed / len(judged):.1%})"
        say(f"{judge} agrees with the recorded judge, {recorded_by}, on {share}.", "bold")
        say(kappa_in_words(kappa))
        _print_flips(disagreements)
    return unjudged


def _require_a_place_for_verdicts(calls: Calls, source: str) -> None:
    is_paid_for = calls.judge_ref and calls.judge_ref.is_model and calls.pool.planned is None
    if is_paid_for and not os.access(calls.folder, os.W_OK):
        raise InputError(f"{calls.folder}: the paid verdicts cannot be kept here. Copy {source} elsewhere.")


def _print_disagreement(comparison: Comparison) -> None:
    say(f"Round {comparison.round_number}, {comparison.agent_id}: {', '.join(comparison.differs_on)}", "bold")
    for name, value in (
        *comparison.shown.items(),
        ("recorded", comparison.recorded),
        ("now", comparison.again),
    ):
        say(f"  {name}: {to_json(value)}")
    say()


def _print_flips(disagreements: Sequence[Comparison]) -> None:
    flips = Counter(
        (name, to_json(each.recorded.get(name)), to_json(each.again[name]))
        for each in disagreements
        if each.again
        for name in each.differs_on
    )
    if flips:
        rows = [[*flip, str(count)] for flip, count in flips.most_common()]
        print_table(["Field", "Recorded", "Now", "Times"], rows, right=(3,))
