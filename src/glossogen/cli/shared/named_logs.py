"""Finding the logs that a command line names, as runs or as folders of runs."""

from collections.abc import Sequence
from pathlib import Path

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.evaluation.ontology import ONTOLOGY_FOLDER
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.support.errors import InputError


def named_logs(words: Sequence[str], run_dirs: Sequence[Path]) -> list[Path]:
    """`words` are folders. The first may instead name a scenario, and then only its runs are taken."""
    scenario = None
    if words and _names_scenario(words[0], has_folders=bool(words[1:] or run_dirs)):
        scenario, *words = words
    if not (places := [*run_dirs, *map(Path, words)]):
        raise InputError("name a run, or a folder of runs, with --run-dir.")
    # A shell's `runs/veyru/*` takes in the ontologies.
    places = [place for place in places if place.name != ONTOLOGY_FOLDER] or places
    logs = [log for place in places for log in _logs_in(place, scenario)]
    return list({log.resolve(): log for log in logs}.values())


def _names_scenario(word: str, *, has_folders: bool) -> bool:
    """The scenario need not be installed, and a folder may have a scenario's name."""
    installed, exists = word in scenario_entry_points(), Path(word).exists()
    if has_folders:
        return installed or (word.isidentifier() and not exists)
    return installed and not exists


def _logs_in(place: Path, scenario: str | None) -> list[Path]:
    if log := _log_of(place):
        if scenario not in (None, log.stem):
            read_run(log).require_scenario(scenario)
        return [log]
    folders = sorted(
        {path.parent for pattern in ("*/*.jsonl", "*/*/*.jsonl") for path in place.glob(pattern)}
    )
    logs = [log for log in map(_log_of, folders) if log and scenario in (None, log.stem)]
    if not logs:
        of_scenario = f" of {scenario}" if scenario else ""
        raise InputError(
            f"{place}: {f'holds no run{of_scenario}' if place.exists() else 'no such run folder'}."
        )
    return logs


def _log_of(folder: Path) -> Path | None:
    try:
        return find_log(folder)
    except InputError:
        return None
