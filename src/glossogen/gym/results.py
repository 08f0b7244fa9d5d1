"""The results folder. `trials.jsonl` is the record, and `calibration.csv` has a row for each trial in it."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from glossogen.gym import sheet
from glossogen.gym.scenario import digest_of
from glossogen.gym.tiers import Tier
from glossogen.gym.trial import FORMAT_VERSION, Trial
from glossogen.support.errors import InputError, NoVerdictError, unknown_name
from glossogen.support.storage import write_atomically
from glossogen.support.user_files import read_as


class _Rungs(BaseModel):
    format_version: Literal[1] = 1
    rungs: dict[str, Tier]


@dataclass(frozen=True)
class Results:
    """Any number of processes may write at once. A later line for a trial replaces an earlier one."""

    folder: Path

    @property
    def csv_path(self) -> Path:
        return self.folder / "calibration.csv"

    @property
    def log_path(self) -> Path:
        return self.folder / "trials.jsonl"

    def trials(self, label: str | None = None) -> list[Trial]:
        """Oldest first. `label` may also be a batch's id."""
        lines = _whole_lines(self.log_path.read_bytes()).splitlines() if self.log_path.is_file() else []
        parsed = (self._parse(line, number) for number, line in enumerate(lines, 1) if line.strip())
        trials = list({trial.trial_id: trial for trial in parsed}.values())
        return trials if label is None else labelled(trials, label)

    def prepare(self) -> Path | None:
        """Make the folder ready for a batch. Returns where a CSV of another layout was moved, if one was."""
        try:
            with self._locked():
                trials = self.trials()
                self._append_line(b"")
                moved = sheet.set_aside_if_foreign(self.csv_path)
                sheet.add_missing(self.csv_path, trials)
                return moved
        except OSError as error:
            raise InputError(
                f"{error.filename or self.folder}: cannot be written: {error.strerror}."
            ) from error

    def add(self, trial: Trial) -> None:
        try:
            with self._locked():
                self._append_line(trial.model_dump_json().encode() + b"\n")
                with suppress(OSError):  # Excel locks a file that it has open. `prepare` adds the row later.
                    sheet.append(self.csv_path, [trial])
        except OSError as error:
            raise NoVerdictError(f"{self.folder}: results cannot be written: {error.strerror}.") from error

    def amend(self, trial_id: str, change: Callable[[Trial], Trial]) -> Trial:
        with self._locked():
            trials = {trial.trial_id: trial for trial in self.trials()}
            if trial_id not in trials:
                raise InputError(f"{self.folder} has no trial {trial_id!r}.")
            trial = trials[trial_id] = change(trials[trial_id])
            self._append_line(trial.model_dump_json().encode() + b"\n")
            sheet.set_aside_if_foreign(self.csv_path)
            sheet.add_missing(self.csv_path, trials.values())
            sheet.replace_row(self.csv_path, trial)
            return trial

    def keep_system_prompt(self, text: str) -> None:
        (self.folder / "prompts").mkdir(exist_ok=True)
        write_atomically(self.folder / "prompts" / f"{digest_of(text)}.txt", text)

    def rungs(self) -> dict[str, Tier]:
        """Where calibration has moved generated scenarios."""
        path = self.folder / "rungs.json"
        return read_as(_Rungs, path).rungs if path.is_file() else {}

    def move_rungs(self, moves: dict[str, Tier]) -> None:
        with self._locked():
            moved = _Rungs(rungs=self.rungs() | moves)
            write_atomically(self.folder / "rungs.json", moved.model_dump_json(indent=2) + "\n")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            yield

    def _append_line(self, line: bytes) -> None:
        with self.log_path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                kept = _whole_lines(self.log_path.read_bytes())
                file.truncate(len(kept))
                line = b"\n" * (kept[-1:] not in (b"", b"\n")) + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def _parse(self, line: bytes, number: int) -> Trial:
        place = f"{self.log_path}:{number}"
        try:
            record = json.loads(line)
            if (version := record["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{place}: results format {version} needs a newer glossogen.")
            return Trial.model_validate(record)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{place}: not the record of a trial. Mend the line or remove it.") from error


def _whole_lines(content: bytes) -> bytes:
    """An unended last line is dropped if a writer was killed in it, and kept if an editor saved it so."""
    start = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    try:
        json.loads(content[start:])
    except ValueError:
        return content[:start]
    return content


def labelled(trials: Sequence[Trial], label: str) -> list[Trial]:
    if chosen := [trial for trial in trials if label in (trial.label, trial.batch_id)]:
        return chosen
    raise InputError(unknown_name("label", label, {trial.label or trial.batch_id for trial in trials}))
