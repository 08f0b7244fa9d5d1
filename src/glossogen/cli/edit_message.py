"""`glossogen edit-message`."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from glossogen.cli.shared.ctrl_c import until_stopped
from glossogen.cli.shared.flags import (
    DryRun,
    Json,
    Labels,
    MaxAgentTurns,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
    RunDir,
    RunsDir,
)
from glossogen.cli.shared.output import print_json, print_table, say
from glossogen.cli.shared.spending import asked_limits, print_estimate, show_spend
from glossogen.journal.reader import read_run
from glossogen.models.event import MessageSent, RunForked
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.providers.endpoints import read_environment
from glossogen.runs.driver import Stopped
from glossogen.runs.edits import Aftermath, aftermath, estimate_edit, fork_at_message, play_replicas
from glossogen.runs.fork_copies import find_message
from glossogen.runs.opening import OpenRun
from glossogen.runs.resume_hints import resume_command
from glossogen.support.errors import INTERRUPTED, NoVerdictError


def edit_message(
    run_dir: RunDir,
    message_id: Annotated[str, Option(metavar="ID", help="Such as link-7, as `glossogen show` prints it.")],
    text: Annotated[str, Option("--text", metavar="TEXT", help="What arrives instead. Empty: nothing does.")],
    replicas: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many forks to play.")] = 1,
    rounds_after: Annotated[
        int | None,
        Option(
            metavar="N", help="Play this many rounds beyond the message's. [default: to the source's end]"
        ),
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    label: Labels = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    max_agent_turns: MaxAgentTurns = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    options, environment = replace(asked_limits(locals()), labels=label or ()), read_environment()
    fork, source = fork_at_message(run_dir, message_id, text, rounds_after), read_run(run_dir)
    if dry_run:
        print_estimate(estimate_edit(fork, replicas, options, environment), as_json=as_json)
        return
    folders: list[Path] = []
    stop_requested = asyncio.Event()

    def announced(run: OpenRun) -> AbstractAsyncContextManager[None]:
        run.stop_requested = stop_requested
        folders.append(run.folder)
        say(f"Logging to {run.folder}", stderr=True)
        return nullcontext()

    try:
        until_stopped(
            play_replicas(fork, replicas, options, runs_dir, environment, announced), stop_requested
        )
    except (KeyboardInterrupt, Stopped):
        say(f"\nInterrupted. {_how_to_resume(folders)}", stderr=True)
        raise Exit(INTERRUPTED) from None
    except NoVerdictError as paused:
        raise NoVerdictError(f"a fork is paused. {paused}\n{_how_to_resume(folders)}") from paused
    forks = [read_run(folder) for folder in folders]
    before, after = aftermath(source, message_id), [aftermath(each, message_id) for each in forks]
    if as_json:
        edited = [
            {"run_dir": folder, **each.model_dump()} for folder, each in zip(folders, after, strict=True)
        ]
        print_json(
            {"message_id": message_id, "round_number": fork.round_start, "source": before, "edited": edited}
        )
        return
    _print_side_by_side(find_message(source, message_id), before, after)
    show_spend(Spend.of(event for each in forks for event in _own_events(each)), 0)


def _own_events(fork: Recording) -> Sequence[EventBase]:
    return fork.events[fork.of_type(RunForked)[-1].seq + 1 :]


def _how_to_resume(folders: Sequence[Path]) -> str:
    forks = ((folder, read_run(folder)) for folder in folders if folder.exists())
    commands = [resume_command(folder, fork) for folder, fork in forks if fork.status != "scenario_complete"]
    return "\n  ".join(["Nothing is lost. To go on:", *commands]) if commands else ""


def _print_side_by_side(sent: MessageSent, before: Aftermath, after: Sequence[Aftermath]) -> None:
    message, pair = sent.message, (before, after[0])
    say(f"{message.message_id}, from {message.sender_agent_id} in round {sent.round_number}", "bold")
    rows = [
        ["Run", *(each.run_id for each in pair)],
        ["Arrived as", *(each.arrived_as or "(nothing)" for each in pair)],
        ["Then", *("\n".join(each.moves) or "(nothing)" for each in pair)],
        [f"Round {sent.round_number}", *map(_verdict, pair)],
    ]
    if any(each.later_rounds for each in pair):
        rows.append(
            ["Later rounds", *(f"won {each.later_successes} of {each.later_rounds}" for each in pair)]
        )
    print_table(["", "Source", "Edited"], rows, whole=(0,))
    if len(after) > 1:
        won = sum(bool(each.success) for each in after)
        say(f"\nRound {sent.round_number} was won in {won} of the {len(after)} edited runs.", "bold")
        rows = [
            [each.run_id, _verdict(each), f"{each.later_successes} of {each.later_rounds}"] for each in after
        ]
        print_table(["Run", f"Round {sent.round_number}", "Later rounds won"], rows, whole=(0,))


def _verdict(outcome: Aftermath) -> str:
    word = {True: "won", False: "lost", None: "unfinished"}[outcome.success]
    return f"{word}: {outcome.reason}" if outcome.reason else word
