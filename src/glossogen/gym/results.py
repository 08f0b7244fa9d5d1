"""The results folder. `trials.jsonl` is the record, and `calibration.csv` has a row for each trial in it."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, Field

from glossogen.gym import sheet
from glossogen.gym.families.family import MAX_SIZE
from glossogen.gym.scenario import GymScenario, digest_of
from glossogen.gym.tiers import Tier
from glossogen.gym.trial import FORMAT_VERSION, Trial
from glossogen.support.errors import InputError, NoVerdictError, unknown_name
from glossogen.support.storage import write_atomically
from glossogen.support.user_files import read_as


class _Rungs(BaseModel):
    format_version: Literal[1] = 1
    rungs: dict[str, Tier] = {}
    sizes: dict[str, dict[Tier, Annotated[int, Field(ge=1, le=MAX_SIZE)]]] = {}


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

    @property
    def rungs_path(self) -> Path:
        return self.folder / "rungs.json"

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
                self._append_trial(trial)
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
            self._append_trial(trial)
            sheet.rewrite(self.csv_path, trials.values())
            return trial

    def supersede(self, trial: Trial) -> None:
        """Store a new version of a trial. Call `rewrite_sheet` after the last."""
        with self._locked():
            self._append_trial(trial)

    def rewrite_sheet(self) -> None:
        with self._locked():
            sheet.rewrite(self.csv_path, self.trials())

    def keep_system_prompt(self, text: str) -> None:
        (self.folder / "prompts").mkdir(exist_ok=True)
        write_atomically(self.folder / "prompts" / f"{digest_of(text)}.txt", text)

    def rungs(self) -> dict[str, Tier]:
        """Where calibration has moved generated scenarios."""
        return self._calibrated().rungs

    def sizes(self, scenario_id: str) -> dict[Tier, int]:
        """What a search has found for each tier."""
        return self._calibrated().sizes.get(scenario_id, {})

    def placed(self, scenario: GymScenario, tier: Tier | None = None) -> GymScenario:
        """The scenario at `tier`, or else its calibrated tier, with any size that a search found for it."""
        tier = tier or self.rungs().get(scenario.id, scenario.tier)
        return scenario.at_rung(tier, self.sizes(scenario.id).get(tier))

    def move_rungs(self, moves: dict[str, Tier]) -> None:
        with self._recalibrating() as calibrated:
            calibrated.rungs |= moves

    def save_sizes(self, scenario_id: str, sizes: dict[Tier, int], *, keep_others: bool) -> None:
        with self._recalibrating() as calibrated:
            calibrated.sizes[scenario_id] = (self.sizes(scenario_id) if keep_others else {}) | sizes

    def _calibrated(self) -> _Rungs:
        return read_as(_Rungs, self.rungs_path) if self.rungs_path.is_file() else _Rungs()

    @contextmanager
    def _recalibrating(self) -> Iterator[_Rungs]:
        with self._locked():
            yield (calibrated := self._calibrated())
            write_atomically(self.rungs_path, calibrated.model_dump_json(indent=2) + "\n")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            yield

    def _append_trial(self, trial: Trial) -> None:
        self._append_line(trial.model_dump_json().encode() + b"\n")

    def _append_line(self, line: bytes) -> None:
        """First ends or removes an unfinished last line, so that the new one is not joined to it."""
        with self.log_path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                kept = _whole_lines(self.log_path.read_bytes())
                file.truncate(len(kept))
                if kept[-1:] not in (b"", b"\n"):
                    line = b"\n" + line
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
    """Drops a last line that a killed writer left half written. A whole one with no line end is kept."""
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
