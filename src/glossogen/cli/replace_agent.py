"""`glossogen replace-agent`."""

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
from glossogen.providers.setting_checks import read_settings
from glossogen.runs.forks import Replacement


def replace_agent(
    source_run_dir: Source,
    replaced_agent_id: SeatId,
    provider: Annotated[str, Option(metavar="NAME", help="The newcomer's provider, or person.")],
    model: Annotated[str | None, Option(metavar="NAME", help="The newcomer's model.")] = None,
    words: Words = None,
    round_start: RoundStart = None,
    rounds_after_swap: RoundsBeyondFirst = None,
    after_round: AfterRound = None,
    rounds_after: RoundsAfter = None,
    visible_history_channel: Visible = None,
    history_from_round: Annotated[
        int | None, Option(metavar="N", help="The newcomer inherits nothing from before this round.")
    ] = None,
    model_settings: Annotated[
        str | None, Option(metavar="JSON", help="The newcomer's model settings. [default: the seat's]")
    ] = None,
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
    settings = None if model_settings is None else read_settings(model_settings, "--model-settings")
    newcomer = Replacement(
        replaced_agent_id,
        provider,
        model,
        visible_history_channel,
        history_from_round,
        model_settings=settings,
    )
    play_fork(source_run_dir, locals(), newcomer)
