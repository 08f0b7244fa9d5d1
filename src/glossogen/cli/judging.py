"""`glossogen rejudge` and `glossogen ontology`."""

import json
from collections import Counter
from collections.abc import Awaitable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from glossogen.cli.calling import show_spend
from glossogen.cli.output import command, print_json, print_table, say
from glossogen.cli.signals import until_signalled
from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.ontology import ONTOLOGY_FOLDER, OPEN_CODING, consolidate
from glossogen.evaluation.rejudging import Comparison, rejudge
from glossogen.evaluation.scenario_evaluation_runner import named_judge
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.values import RULES, ModelRef
from glossogen.providers.endpoints import find_endpoint
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.storage import write_atomically
from glossogen.support.text import to_json
from glossogen.support.user_files import read_prompt

T = TypeVar("T")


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
    judge = ModelRef(provider=RULES, model=RULES) if provider == RULES else _reachable(model, provider, pool)
    run, calls = read_run(run_dir), Calls(find_log(run_dir).parent, pool, judge)
    comparisons = _finish(rejudge(run, calls, read_prompt(instructions) if instructions else None), calls)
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


def make_ontology(
    scenario_folder: Path,
    model: str | None,
    provider: str | None,
    pool: CallPool,
    out: Path | None,
    *,
    as_json: bool,
) -> None:
    judge = _reachable(model, provider, pool)
    if not (codings := sorted(scenario_folder.glob(f"*/{OPEN_CODING}.json"))):
        first = command(
            "evaluate", scenario_folder, "--metrics", OPEN_CODING, "--model", model, "--provider", provider
        )
        raise InputError(f"{scenario_folder}: no run there has been coded. First: {first}")
    folder, version = scenario_folder / ONTOLOGY_FOLDER, f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}"
    if out and (out.exists() or not out.parent.is_dir()):
        raise InputError(f"--out: {out}: expected a new file in a folder that exists.")
    folder.mkdir(exist_ok=True)
    calls = Calls(folder, pool, judge)
    if not (ontology := _finish(consolidate(codings, calls), calls)):
        raise InputError(f"{scenario_folder}: open coding gave its runs no labels.")
    runs = [path.parent.name for path in codings]
    content = {"version": version, "judge": judge.model_dump(), "source_runs": runs, **ontology.model_dump()}
    out = out or folder / f"{version}.json"
    write_atomically(out, json.dumps(content, indent=2, ensure_ascii=False))
    if as_json:
        print_json({"path": out, **content})
    else:
        print_table(["Category", ""], [[each.id, each.description] for each in ontology.categories])
    say(f"Model-labelled, from the open coding of {len(runs)} runs. Written to {out}", stderr=True)


def _reachable(model: str | None, provider: str | None, pool: CallPool) -> ModelRef:
    if not (judge := named_judge(model, provider)):
        raise InputError("name the judge with --model and --provider.")
    find_endpoint(judge, pool.models.environment)
    return judge


def _finish(work: Awaitable[T], calls: Calls) -> T:
    async def with_connections() -> T:
        async with calls.pool:
            return await work

    try:
        return until_signalled(with_connections())
    finally:
        show_spend(calls.spend, calls.reused)
