"""What the commands that fork a run have in common."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from glossogen.cli.shared import terminal_run
from glossogen.cli.shared.flags import split_words
from glossogen.cli.shared.spending import asked_limits, print_estimate
from glossogen.journal.reader import read_run
from glossogen.providers.endpoints import read_environment
from glossogen.runs.fork_copies import finished_rounds
from glossogen.runs.forks import Fork, Replacement
from glossogen.runs.opening import require_replayable
from glossogen.runs.remaining_cost import estimate_fork
from glossogen.support.errors import InputError

Words = Annotated[
    list[str] | None, Argument(metavar="[SCENARIO] [KNOB=VALUE]...", help="Knobs to change from the fork on.")
]
Source = Annotated[Path, Option(metavar="DIR", help="The run to fork. It is left untouched.")]
RoundStart = Annotated[
    int | None, Option(metavar="N", help="The first round that is played anew; at least 2.")
]
RoundsBeyondFirst = Annotated[
    int | None,
    Option(metavar="N", help="Play this many rounds beyond the first. [default: to the source's end]"),
]
AfterRound = Annotated[
    int | None, Option(metavar="N", help="The last round that is kept, with its postmortem.")
]
RoundsAfter = Annotated[
    int | None,
    Option(metavar="K", min=1, help="Play this many new rounds. [default: to the source's end]"),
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


def play_fork(source: Path, arguments: Mapping[str, Any], newcomer: Replacement | None = None) -> None:
    """`arguments` is the command's `locals()`. Its parameters must have their usual names."""
    scenario, overrides = split_words(arguments["words"])
    beyond_first = _rounds_beyond_first(arguments)
    sets_length = beyond_first is not None or bool(overrides or arguments["knobs"])
    fork = Fork(source, _first_round(source, arguments, sets_length), beyond_first, newcomer)
    options = replace(
        asked_limits(arguments),
        scenario=scenario,
        config=arguments["knobs"],
        overrides=overrides,
        labels=arguments["label"] or (),
    )
    if arguments["dry_run"]:
        estimate = estimate_fork(fork, options, arguments["runs_dir"], read_environment())
        print_estimate(estimate, as_json=arguments["as_json"])
    else:
        terminal_run.fork(fork, options, arguments["runs_dir"], as_json=arguments["as_json"])


def _first_round(source: Path, arguments: Mapping[str, Any], sets_length: bool) -> int:
    """`--after-round` is checked here, so that an error can quote that flag and the number given."""
    round_start: int | None = arguments.get("round_start")
    after_round: int | None = arguments.get("after_round")
    if after_round is None and round_start is not None:
        return round_start
    if after_round is None or round_start is not None:
        raise InputError(
            "give either --after-round, the last round kept, or --round-start, the first played."
        )
    run = read_run(source)
    require_replayable(run)
    finished = finished_rounds(run)
    if not 1 <= after_round <= finished:
        allowed = f"from 1 to {finished}" if finished else "a round that has ended, and none has"
        raise InputError(f"--after-round is {after_round}: for this run it must be {allowed}.")
    if after_round == run.settings.scenario_config["round_count"] and not sets_length:
        raise InputError(
            f"round {after_round} is this run's last. --rounds-after says how many more to play."
        )
    return after_round + 1


def _rounds_beyond_first(arguments: Mapping[str, Any]) -> int | None:
    beyond_first: int | None = arguments.get("rounds_after_swap", arguments.get("rounds_after_resume"))
    in_all: int | None = arguments.get("rounds_after")
    if in_all is None:
        return beyond_first
    if beyond_first is not None:
        raise InputError("give either --rounds-after or --rounds-after-swap, which counts one round fewer.")
    return in_all - 1
