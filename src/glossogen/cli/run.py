"""`glossogen run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.cli.shared.flags import (
    GroupSlug,
    Json,
    Labels,
    MaxAgentTurns,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
    RunsDir,
    split_words,
)
from glossogen.models.provider_registry import PROVIDERS

EPILOG = "\b\nInstalled scenarios:\n" + "\n".join(f"  {name}" for name in scenario_entry_points())


def run(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="SCENARIO [KNOB=VALUE]...",
            help="Dots nest. agents.SEAT.model and agents.SEAT.provider set one seat.",
        ),
    ] = None,
    config: Annotated[
        str | None, Option(metavar="NAME", help="A preset, or a JSON, YAML or TOML file. Required.")
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="The model in every seat. Without one, the reference team plays."),
    ] = None,
    provider: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"{', '.join(PROVIDERS)}, builtin, person or external.",
        ),
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    resume: Annotated[
        Path | None, Option(metavar="RUN_DIR", help="Go on with a run from its last turn.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check everything, print the first prompts, and estimate the cost.")
    ] = False,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    group_slug: GroupSlug = "local",
    as_json: Json = False,
) -> None:
    from glossogen.cli.shared import terminal_run
    from glossogen.runs.options import RunOptions

    scenario, overrides = split_words(words)
    options = RunOptions(
        scenario=scenario,
        config=config,
        overrides=overrides,
        model=model,
        provider=provider,
        labels=label or (),
        max_agent_turns=max_agent_turns,
        max_cost=max_cost,
        max_tokens=max_tokens,
        patience=patience,
        request_timeout=request_timeout,
        prices=price or (),
    )
    if dry_run and resume:
        terminal_run.dry_resume(resume, options, runs_dir, as_json=as_json)
    elif dry_run:
        terminal_run.dry_run(options, runs_dir, as_json=as_json)
    elif resume:
        terminal_run.resume(resume, options, as_json=as_json)
    else:
        terminal_run.start(options, runs_dir, as_json=as_json)
