"""`glossogen dictionary`."""

from collections.abc import Sequence

from glossogen.cli.shared.flags import Json, RunDir
from glossogen.cli.shared.interlinear import visible
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.evaluation.language.dictionary import Dictionary, Entry, Speaker, dictionary_of
from glossogen.evaluation.language.wording import FATES, Row, remarks_on, rows_of
from glossogen.journal.reader import read_run

_ROUNDS_A_LINE = 15


def dictionary(run_dir: RunDir, as_json: Json = False) -> None:
    run = read_run(run_dir)
    found = dictionary_of(run)
    if as_json:
        print_json(found)
        return
    say(f"The language of {run.started.run_id or run.started.scenario_name}", "bold")
    if not found.seats:
        say("Nobody sent a message.")
    for speaker in found.seats:
        _print_seat(found, speaker)
    if found.entries:
        _print_history(found)
        say(f"\nRead the messages with: {command('show', run_dir, '--gloss')}", "dim")


def _print_seat(found: Dictionary, speaker: Speaker) -> None:
    def own(entries: Sequence[Entry]) -> list[Row]:
        return rows_of([entry for entry in entries if entry.agent_id == speaker.agent_id])

    tested = "" if speaker.p_value is None else f", p = {speaker.p_value:.3f} against shuffled meanings"
    say(f"\n{speaker.agent_id}: {speaker.messages} message{'s' * (speaker.messages != 1)}{tested}", "bold")
    if speaker.note:
        say(f"  {speaker.note}", wrap=True)
        return
    templates = [each for each in found.grammar if each.agent_id == speaker.agent_id]
    for template in templates:
        say(f"  {template.template}", "bold cyan")
        say(f"    as in {template.example}; {remarks_on(template)}", wrap=True)
    print_table(
        ["Place", "Form", "Attribute", "Value", "Uses", "Reliable", "Since"],
        [
            [
                str(row.entry.place),
                visible(row.entry.form),
                row.attribute,
                row.value,
                str(row.entry.uses),
                f"{row.entry.reliability:.0%}",
                f"round {row.entry.first_round}",
            ]
            for row in own(found.entries)
        ],
        right=[0, 4, 5],
    )
    if unproven := own(found.unproven):
        guesses = "; ".join(f"{row.entry.form} = {row.attribute} {row.value}" for row in unproven)
        say(f"  Too little evidence: {guesses}", "dim", wrap=True)


def _print_history(found: Dictionary) -> None:
    hold = f"took hold in round {found.took_hold}" if found.took_hold else "never took hold"
    say(f"\nHistory: the code {hold}", "bold")
    for at in range(0, len(found.history), _ROUNDS_A_LINE):
        rounds = found.history[at : at + _ROUNDS_A_LINE]
        say("  Round" + "".join(f"{each.round_number:>5}" for each in rounds))
        say("  Code " + "".join(f"{each.code_share:>5.0%}" for each in rounds))
    for row in rows_of(found.entries):
        if fate := (entry := row.entry).fate:
            meant = f"{entry.agent_id}'s {entry.form} ({row.attribute} {row.value})"
            say(f"  {meant} {FATES[fate]} after round {entry.last_round}.", wrap=True)
