"""`glossogen ontology`."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glossogen.cli.shared.flags import (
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
from glossogen.cli.shared.judges import finish_calls, reachable_judge
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.spending import call_pool
from glossogen.evaluation.calls import Calls
from glossogen.evaluation.ontology import ONTOLOGY_FOLDER, OPEN_CODING, consolidate
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


def ontology(
    scenario: Annotated[str, Argument(help="The scenario whose runs were coded.")],
    model: JudgeModel = None,
    provider: JudgeProvider = None,
    runs_dir: RunsDir = Path("runs"),
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write it. [default: in the scenario's _ontology]")
    ] = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    pool, scenario_folder = call_pool(locals()), runs_dir / scenario
    judge = reachable_judge(model, provider, pool)
    if not (codings := sorted(scenario_folder.glob(f"*/{OPEN_CODING}.json"))):
        first = command(
            "evaluate", scenario_folder, "--metrics", OPEN_CODING, "--model", model, "--provider", provider
        )
        raise InputError(f"{scenario_folder}: no run there has been coded. First: {first}")
    folder, version = scenario_folder / ONTOLOGY_FOLDER, f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}"
    if out and (out.exists() or not out.parent.is_dir()):
        raise InputError(f"--out: {out}: expected a new file in a folder that exists.")
    if pool.planned is None:
        folder.mkdir(exist_ok=True)
    calls = Calls(folder, pool, judge)
    if not (ontology := finish_calls(consolidate(codings, calls), calls, as_json=as_json)):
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
