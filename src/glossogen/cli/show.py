"""`glossogen show`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from glossogen.cli.shared.flags import Json, RunDir
from glossogen.cli.shared.interlinear import interlinear
from glossogen.cli.shared.output import command, print_json, say
from glossogen.cli.shared.summary import heading, print_summary
from glossogen.cli.shared.transcript import Line, Transcript
from glossogen.evaluation.summary import summarise
from glossogen.journal.reader import read_run
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError

if TYPE_CHECKING:
    from glossogen.evaluation.language.glosses import Gloss

_Entry = tuple[int, list[Line]]
"""An event's `seq`, and its lines."""


def show(
    run_dir: RunDir,
    full: Annotated[bool, Option("--full", help="Add prompts, reasoning, results and ground truth.")] = False,
    round_number: Annotated[int | None, Option("--round", metavar="N", help="Only this round.")] = None,
    as_json: Json = False,
    gloss: Annotated[bool, Option("--gloss", help="Set each coded part's meaning beneath it.")] = False,
) -> None:

    transcript, entries = Transcript(full=full, clip=False), list[_Entry]()

    def transcribe(event: EventBase) -> None:
        if round_number in (None, event.round_number) and (lines := transcript.lines(event)):
            entries.append((event.seq, lines))

    # A brief transcript is small, so it is written while the log is read. A full one is as large as the log.
    run = read_run(run_dir, None if full or as_json else transcribe)
    part = run if round_number is None else run.round(round_number)
    if not (events := part.events):
        last = max(run.round_numbers)
        raise InputError(f"--round is {round_number}, but this run reached round {last}.")
    glosses = _glosses(run) if gloss else {}
    if as_json:
        shown = {**summarise(run).model_dump(), "events": [event.model_dump() for event in events]}
        own = {event.seq: glosses[event.seq] for event in events if event.seq in glosses}
        print_json(shown | {"glosses": own} if gloss else shown)
        return
    for line in heading(run):
        say(line)
    for seq, lines in ((event.seq, transcript.lines(event)) for event in events) if full else entries:
        for text, style in lines:
            say(text, style, wrap=True)
        for text, style in interlinear(glosses[seq]) if seq in glosses else ():
            say(text, style)
    entries.clear()  # The summary needs the room.
    print_summary(summarise(run))
    if gloss and not glosses:
        say(f"No message could be glossed. To see why: {command('dictionary', run_dir)}", "dim", stderr=True)


def _glosses(run: Recording) -> "dict[int, list[Gloss]]":
    # Deciphering loads NumPy, which a plain transcript need not wait for.
    from glossogen.evaluation.language.dictionary import decipher
    from glossogen.evaluation.language.glosses import glosses_of

    return glosses_of(decipher(run).languages)
