"""`glossogen rejudge`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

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
    RunDir,
)
from glossogen.cli.shared.judges import finish_calls, reachable_judge
from glossogen.cli.shared.output import print_json, print_table, say
from glossogen.cli.shared.spending import call_pool
from glossogen.evaluation import rejudging
from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.rejudging import Comparison
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.values import RULES, ModelRef
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import to_json
from glossogen.support.user_files import read_prompt


def rejudge(
    run_dir: RunDir,
    model: JudgeModel = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="A model's provider, or rules for the offline judge.")
    ] = None,
    instructions: Annotated[
        Path | None, Option(metavar="FILE", help="Text for the judge to follow. [default: as recorded]")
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
    compare_judges(run_dir, model, provider, pool, instructions, as_json=as_json)


def compare_judges(
    run_dir: Path,
    model: str | None,
    provider: str | None,
    pool: CallPool,
    instructions: Path | None,
    *,
    as_json: bool,
) -> None:
    if provider == RULES and instructions:
        raise InputError("--instructions is for a model: the rules judge reads none.")
    judge = (
        ModelRef(provider=RULES, model=RULES) if provider == RULES else reachable_judge(model, provider, pool)
    )
    run, calls = read_run(run_dir), Calls(find_log(run_dir).parent, pool, judge)
    comparisons = finish_calls(
        rejudging.rejudge(run, calls, read_prompt(instructions) if instructions else None),
        calls,
        as_json=as_json,
    )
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
        _print_flips(disagreements)
    if unjudged:
        raise NoVerdictError(f"{judge} gave no verdict on {unjudged} more. Run this again to ask for those.")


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
