"""One run on disk: finding it by name, reading it, and the few things that may be done to it."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from glossogen.evaluation.report import EvaluationReport, open_report, report_path_of
from glossogen.evaluation.summary import summarise
from glossogen.experiments.analysis.indexed_run import KILLED, RUNNING
from glossogen.experiments.analysis.labels import change_labels
from glossogen.journal.folders import NOTE_FILE, find_log, read_labels, read_note
from glossogen.journal.locks import is_held, is_live
from glossogen.journal.reader import read_run
from glossogen.journal.skimming import is_skimmed, skim_run
from glossogen.journal.writer import WRITER_LOCK, LogWriter
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.server.site import Conflict, NotFound
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.storage import write_atomically
from glossogen.support.text import decode_file, fingerprint, without_surrogates

STOPPABLE_LOCK = ".stoppable.lock"
STOP_REQUEST, STOPPING = ".stop", ".stopping"
"""A run's process renames the first to the second once it has heard."""
NOT_FOLLOWED = "a link, which a server does not follow."

_SECONDS_TO_STOP = 30.0


@dataclass(frozen=True)
class StoredRun:
    log: Path

    @classmethod
    def find(cls, runs_dir: Path, run_id: str) -> "StoredRun":
        """`run_id` is `<scenario>/<folder>`. Neither a name nor a link can lead out of `runs_dir`."""
        parts = run_id.split("/")
        missing = NotFound(f"there is no run {run_id[:200]!r}.")
        if len(parts) != 2 or not all(part and not part.startswith(".") for part in parts):
            raise missing
        try:
            folder = runs_dir.resolve().joinpath(*parts)
            log = find_log(folder)
            if log.resolve().parent != folder:
                raise missing
        except (InputError, OSError, ValueError):
            raise missing from None
        return cls(log)

    @property
    def folder(self) -> Path:
        return self.log.parent

    @property
    def id(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def page(self) -> str:
        return page_of(self.id)

    def read(self) -> Recording:
        """Every event is checked. A run's pages ask for the same log many times, so it is kept."""
        return self._kept_or_read(skim=False)

    def _kept_or_read(self, *, skim: bool) -> Recording:
        state, kept = self.log.stat(), _kept_of(self.log)
        stamp = state.st_size, state.st_mtime_ns
        if (run := kept.get(stamp)) and (skim or not is_skimmed(run)):
            return run
        del run  # A long run takes much memory, and a live one has a new version for each request.
        kept.clear()
        run = kept[stamp] = skim_run(self.log) if skim else read_run(self.log)
        return run

    @property
    def is_live(self) -> bool:
        return is_live(self.folder)

    @property
    def can_be_stopped(self) -> bool:
        return is_held(self.folder / STOPPABLE_LOCK)

    @property
    def is_stopping(self) -> bool:
        return any((self.folder / name).exists() for name in (STOP_REQUEST, STOPPING))

    @property
    def version(self) -> str:
        """It changes with anything that the run's page shows, and costs no reading."""
        is_running, files = self.is_live, []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):  # The draft of a file is there only for a moment.
                if not path.name.startswith("."):
                    files.append((path.name, path.stat().st_size, path.stat().st_mtime_ns))
        return fingerprint([is_running, self.is_stopping, sorted(files)])

    def read_with_status(self, *, skim: bool = False) -> tuple[Recording, str]:
        """A log cannot tell a live run from a killed one, but its lock can.

        With `skim`, the log may be checked only as far as `skim_run` checks it.
        """
        was_live = self.is_live  # Asked first: a run that ends in between must not look killed.
        run = self._kept_or_read(skim=skim)
        return run, KILLED if run.status == RUNNING and not was_live else run.status

    def described(self, wanted: Callable[[EventBase], bool]) -> dict[str, Any]:
        run, status = self.read_with_status()
        return summarise(run).model_dump(mode="json") | {
            "run_id": self.id,
            "status": status,
            "knobs": run.settings.scenario_config,
            "labels": self.labels(),
            "note": self.note(),
            "events": [each.model_dump(mode="json") for each in run.events if wanted(each)],
        }

    def labels(self) -> list[str]:
        return read_labels(self.folder)

    def set_labels(self, labels: Sequence[str]) -> list[str]:
        wanted = [text for label in labels if (text := without_surrogates(label).strip())]
        return change_labels(
            self.folder, add=wanted, remove=[each for each in self.labels() if each not in wanted]
        )

    def note(self) -> str:
        return read_note(self.folder)

    def set_note(self, content: str) -> None:
        write_atomically(self.folder / NOTE_FILE, without_surrogates(content))

    @property
    def output_path(self) -> Path:
        """Where the process of a run that was started from a server says why it failed."""
        return self.folder / f"{self.log.stem}_stdout.log"

    def last_words(self) -> str:
        path = self.output_path
        text = decode_file(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        return text.strip().rpartition("\n")[2]

    def evaluation(self) -> EvaluationReport:
        return self.evaluation_of(self.read())

    def evaluation_of(self, run: Recording) -> EvaluationReport:
        path = report_path_of(self.log, run)
        if path.is_symlink():
            raise InputError(f"{path}: {NOT_FOLLOWED}")
        return open_report(path, run)

    def set_evaluation(self, report: EvaluationReport) -> None:
        run = self.read()
        run.require_scenario(report.scenario_name)
        try:
            text = report.model_dump_json(indent=2)
            EvaluationReport.model_validate_json(text)
        except ValueError as error:
            raise InputError("a report holds only finite numbers and well-formed text.") from error
        write_atomically(report_path_of(self.log, run), text)

    def stop(self, *, wait: bool = True) -> None:
        """With `wait`, it returns once the run has paused."""
        if not self.is_live:
            raise Conflict(f"{self.id} is not running.")
        if not self.can_be_stopped:
            raise Conflict(f"{self.id} was started from a command line. Stop it there, with Ctrl-C.")
        with (self.folder / STOP_REQUEST).open("a", encoding="ascii") as requests:
            requests.write(".")  # Two that come between two looks of the run's still count as two.
        if wait and is_held(self.folder / WRITER_LOCK, patience=_SECONDS_TO_STOP):
            raise NoVerdictError(
                f"{self.id} will stop once the replies that it has paid for are in. "
                "Stop it again to do without them."
            )

    def delete(self) -> None:
        if self.is_live:
            raise Conflict(f"{self.id} is running. Stop it first.")
        with LogWriter(self.log):  # Its lock keeps a resume from starting on half a folder.
            self.log.unlink()
        shutil.rmtree(self.folder)

    def files(self) -> Iterator[Path]:
        """What is worth handing on: no lock, no process output, and no link to elsewhere."""
        for path in sorted(self.folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(self.folder).parts)
            if path.is_file() and path.resolve() == path and not hidden and path != self.output_path:
                yield path

    def write_zip(self, out: IO[bytes]) -> None:
        with ZipFile(out, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in self.files():
                archive.write(path, path.relative_to(self.folder.parent.parent))


@lru_cache(maxsize=2)  # A fork and its source.
def _kept_of(log: Path) -> dict[tuple[int, int], Recording]:
    return {}


def page_of(run_id: str) -> str:
    return f"/runs/{quote(run_id)}"
