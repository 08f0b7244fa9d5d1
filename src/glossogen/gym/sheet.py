"""`calibration.csv`: one line for each trial, which a spreadsheet reads as text and never as a formula."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from glossogen.gym.trial import Trial, total_cost
from glossogen.support.storage import write_atomically
from glossogen.support.text import without_formulas

COLUMNS = [
    *("format_version", "timestamp", "trial_id", "batch_id", "label", "scenario_id", "tier", "seed"),
    *("target", "target_kind", "is_program", "outcome", "reason", "seconds", "cost_usd", "reviewed"),
    *("system_prompt", "context", "note"),
]
_HEADER = "\ufeff" + ",".join(COLUMNS) + "\r\n"  # Without the mark, Excel does not read it as UTF-8.
_LONGEST_CELL = 500
_CONTROL = re.compile("[\\s\x00-\x1f\x7f-\x9f]+")


def append(path: Path, trials: Iterable[Trial]) -> None:
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        opening = {b"": _HEADER, b"\n": ""}.get(file.read(1), "\r\n")
        file.write((opening + "".join(map(_row, trials))).encode())


def add_missing(path: Path, trials: Iterable[Trial]) -> None:
    present = set(map(_id_in, _lines(path)))
    append(path, [trial for trial in trials if trial.trial_id not in present])


def rewrite(path: Path, trials: Iterable[Trial]) -> None:
    """Brings these trials' rows up to date. Any other row stays."""
    set_aside_if_foreign(path)
    rows = {trial.trial_id: _row(trial) for trial in trials}
    kept = [rows.pop(_id_in(line), line + "\r\n") for line in _lines(path)[1:]]
    write_atomically(path, _HEADER + "".join([*kept, *rows.values()]))


def set_aside_if_foreign(path: Path) -> Path | None:
    """Another tool's file, or ours as a spreadsheet saved it, is kept whole under a new name."""
    if _lines(path)[:1] in ([], [",".join(COLUMNS)]):
        return None
    names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []


def _id_in(line: str) -> str:
    return "".join(line.split(",")[2:3])


def _row(trial: Trial) -> str:
    values = vars(trial) | {
        "timestamp": trial.started_at.isoformat(timespec="seconds"),
        "target_kind": trial.profile.kind,
        "is_program": trial.profile.is_program,
        "cost_usd": total_cost([trial]) if trial.charges else None,
        "reviewed": bool(trial.review),
        "system_prompt": trial.profile.system_prompt or "unknown",
        "context": trial.profile.context or "unknown",
    }
    line = io.StringIO()
    csv.writer(line).writerow(_cell(values[column]) for column in COLUMNS)
    return line.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else _CONTROL.sub(" ", str(value)).strip()[:_LONGEST_CELL]
    return without_formulas(text)
