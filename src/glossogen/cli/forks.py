"""The arguments of the commands that fork a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from glossogen.cli.flags import (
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

if TYPE_CHECKING:
    from glossogen.runs.forks import Fork

commands = Typer()

Words = Annotated[
    list[str] | None, Argument(metavar="[SCENARIO] [KNOB=VALUE]...", help="Knobs to change from the fork on.")
]
Source = Annotated[Path, Option(metavar="DIR", help="The run to fork. It is left untouched.")]
RoundStart = Annotated[int, Option(metavar="N", help="The first round that is played anew; at least 2.")]
RoundsAfter = Annotated[
    int | None,
    Option(metavar="N", help="Play this many rounds beyond the first. [default: to the source's end]"),
]
Knobs = Annotated[str | None, Option(metavar="FILE", help="A file of knobs to change from the fork on.")]
SeatId = Annotated[str, Option(metavar="SEAT", help="The seat that the newcomer takes.")]
Visible = Annotated[
    list[str] | None,
    Option(
        metavar="CHANNEL",
        help="A channel whose history the newcomer inherits. Repeatable. "
        "[default: as replace_agent_default_channel_visibility says]",
    ),
]


@commands.command()
def resume_at_round(
    source_run_dir: Source,
    round_start: RoundStart,
    words: Words = None,
    rounds_after_resume: RoundsAfter = None,
    knobs: Knobs = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    group_slug: GroupSlug = "local",
    as_json: Json = False,
) -> None:
    """Fork a run at a round, with the same players."""
    from glossogen.runs.forks import Fork

    fork = Fork(source_run_dir, round_start, rounds_after_resume)
    _play(fork, locals())


@commands.command()
def replace_agent(
    source_run_dir: Source,
    round_start: RoundStart,
    replaced_agent_id: SeatId,
    model: Annotated[str, Option(metavar="NAME", help="The newcomer's model.")],
    provider: Annotated[str, Option(metavar="NAME", help="The newcomer's provider.")],
    words: Words = None,
    visible_history_channel: Visible = None,
    history_from_round: Annotated[
        int | None, Option(metavar="N", help="The newcomer inherits no message from before this round.")
    ] = None,
    rounds_after_swap: RoundsAfter = None,
    knobs: Knobs = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    group_slug: GroupSlug = "local",
    as_json: Json = False,
) -> None:
    """Fork a run at a round, with a newcomer in one seat."""
    from glossogen.runs.forks import Fork, Replacement

    newcomer = Replacement(replaced_agent_id, provider, model, visible_history_channel, history_from_round)
    fork = Fork(source_run_dir, round_start, rounds_after_swap, newcomer)
    _play(fork, locals())


@commands.command()
def cross_run_replace_agent(
    source_a_run_dir: Source,
    source_b_run_dir: Annotated[Path, Option(metavar="DIR", help="The run that the newcomer comes from.")],
    round_start: RoundStart,
    replaced_agent_id: SeatId,
    words: Words = None,
    source_b_round_end: Annotated[
        int | None,
        Option(metavar="N", help="The last round that it remembers. [default: the one before the fork]"),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="[default: the model that it was]")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="[default: the provider that it had]")
    ] = None,
    visible_history_channel: Visible = None,
    rounds_after_swap: RoundsAfter = None,
    knobs: Knobs = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    group_slug: GroupSlug = "local",
    as_json: Json = False,
) -> None:
    """Fork a run, seating an agent from another run with that run's memories."""
    from glossogen.runs.forks import Fork, Replacement

    newcomer = Replacement(
        replaced_agent_id,
        provider,
        model,
        visible_history_channel,
        None,
        source_b_run_dir,
        source_b_round_end,
    )
    fork = Fork(source_a_run_dir, round_start, rounds_after_swap, newcomer)
    _play(fork, locals())


def _play(fork: "Fork", arguments: Mapping[str, Any]) -> None:
    """`arguments` are a command's own, of which all three have these."""
    from glossogen.cli import playing
    from glossogen.runs.options import RunOptions

    scenario, overrides = split_words(arguments["words"])
    limits = "max_cost", "max_tokens", "max_agent_turns", "patience", "request_timeout"
    options = RunOptions(
        scenario=scenario,
        config=arguments["knobs"],
        overrides=overrides,
        labels=arguments["label"] or (),
        prices=arguments["price"] or (),
        **{name: arguments[name] for name in limits},
    )
    playing.fork(fork, options, arguments["runs_dir"], as_json=arguments["as_json"])
