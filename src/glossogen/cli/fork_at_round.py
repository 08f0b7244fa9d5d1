"""`glossogen fork-at-round`: `resume-at-round`, counted from the last round that is kept."""

from pathlib import Path

from glossogen.cli.shared.flags import (
    DryRun,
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
)
from glossogen.cli.shared.forking import (
    AfterRound,
    Knobs,
    RoundsAfter,
    Source,
    Words,
    play_fork,
)


def fork_at_round(
    source_run_dir: Source,
    after_round: AfterRound,
    words: Words = None,
    rounds_after: RoundsAfter = None,
    knobs: Knobs = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    dry_run: DryRun = False,
    group_slug: GroupSlug = "local",
    as_json: Json = False,
) -> None:
    play_fork(source_run_dir, locals())
