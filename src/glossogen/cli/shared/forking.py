"""What the commands that fork a run have in common."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from glossogen.cli.shared import terminal_run
from glossogen.cli.shared.flags import split_words
from glossogen.cli.shared.spending import asked_limits, print_estimate
from glossogen.providers.endpoints import read_environment
from glossogen.runs.forks import Fork
from glossogen.runs.remaining_cost import estimate_fork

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


def play_fork(fork: Fork, arguments: Mapping[str, Any]) -> None:
    """`arguments` are a command's own, of which all three have these."""
    scenario, overrides = split_words(arguments["words"])
    options = replace(
        asked_limits(arguments),
        scenario=scenario,
        config=arguments["knobs"],
        overrides=overrides,
        labels=arguments["label"] or (),
    )
    if arguments.get("dry_run"):
        estimate = estimate_fork(fork, options, arguments["runs_dir"], read_environment())
        print_estimate(estimate, as_json=arguments["as_json"])
    else:
        terminal_run.fork(fork, options, arguments["runs_dir"], as_json=arguments["as_json"])
