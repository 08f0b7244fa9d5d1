"""`glossogen resume-at-round`."""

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
    Knobs,
    RoundsBeyondFirst,
    RoundStart,
    Source,
    Words,
    play_fork,
)


def resume_at_round(
    source_run_dir: Source,
    round_start: RoundStart,
    words: Words = None,
    rounds_after_resume: RoundsBeyondFirst = None,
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
