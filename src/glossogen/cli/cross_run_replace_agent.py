"""`glossogen cross-run-replace-agent`."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
    RoundsBeyondFirst,
    RoundStart,
    SeatId,
    Source,
    Visible,
    Words,
    play_fork,
)
from glossogen.runs.forks import Replacement


def cross_run_replace_agent(
    source_a_run_dir: Source,
    source_b_run_dir: Annotated[Path, Option(metavar="DIR", help="The run that the newcomer comes from.")],
    replaced_agent_id: SeatId,
    words: Words = None,
    round_start: RoundStart = None,
    rounds_after_swap: RoundsBeyondFirst = None,
    after_round: AfterRound = None,
    rounds_after: RoundsAfter = None,
    source_b_round_end: Annotated[
        int | None,
        Option(metavar="N", help="The last round that it remembers. [default: the one before the fork]"),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="[default: the model that it was]")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="[default: the provider that it had]")
    ] = None,
    visible_history_channel: Visible = None,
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
    newcomer = Replacement(
        replaced_agent_id,
        provider,
        model,
        visible_history_channel,
        None,
        source_b_run_dir,
        source_b_round_end,
    )
    play_fork(source_a_run_dir, locals(), newcomer)
