"""Where a run lives: `<runs dir>/<scenario>/<unix seconds>/<scenario>.jsonl`."""

import json
import time
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically
from glossogen.support.text import decode_file

_LABELS = "labels.json"
NOTE_FILE = "note.md"

_last_claimed: dict[Path, int] = {}
"""The latest name taken in each folder. Without it, runs that start together would try each other's names."""


def new_log_path(runs_dir: Path, scenario_name: str) -> Path:
    """Claim a folder. If this second is taken the next is tried, without waiting for it."""
    parent = runs_dir / scenario_name
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for second in count(max(int(time.time()), _last_claimed.get(parent.absolute(), 0))):
            try:
                (parent / str(second)).mkdir()
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise InputError(f"cannot make a run folder in {runs_dir}: {error.strerror}.") from error
    _last_claimed[parent.absolute()] = second
    return parent / str(second) / f"{scenario_name}.jsonl"


def run_id_of(log_path: Path) -> str:
    return f"{log_path.stem}/{log_path.resolve().parent.name}"


def find_log(run_dir: Path) -> Path:
    """The log in a run folder, even one that has been moved or renamed. The log's own path works too."""
    if run_dir.is_file():
        return run_dir
    if not run_dir.is_dir():
        raise InputError(f"{run_dir}: no such run folder.")
    usual = run_dir / f"{run_dir.resolve().parent.name}.jsonl"
    if usual.is_file():
        return usual
    for path in sorted(run_dir.glob("*.jsonl"), key=lambda path: path.stem.endswith("_source")):
        with path.open("rb") as file:
            if b'"simulation_started"' in file.readline(1_000_000):
                return path
    inside = sorted(
        {path.parent for pattern in ("*/*.jsonl", "*/*/*.jsonl") for path in run_dir.glob(pattern)}
    )
    advice = f" Name one run, such as {inside[-1]}." if inside else ""
    raise InputError(f"{run_dir}: not a run folder: it holds no run log.{advice}")


def read_labels(run_dir: Path) -> list[str]:
    path = run_dir / _LABELS
    try:
        labels = json.loads(path.read_bytes()) if path.exists() else []
    except ValueError:
        labels = None
    if not (isinstance(labels, list) and all(isinstance(label, str) for label in labels)):
        raise InputError(f"{path}: expected a JSON list of strings.")
    return labels


def add_labels(run_dir: Path, labels: Iterable[str]) -> None:
    before = read_labels(run_dir)
    if (after := list(dict.fromkeys([*before, *labels]))) != before:
        write_atomically(run_dir / _LABELS, json.dumps(after))


def read_note(folder: Path) -> str:
    """A link is not followed: a note is shown to whoever can see the run."""
    path = folder / NOTE_FILE
    return decode_file(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
