"""Every run in a folder. Digests are cached in a file that can be deleted at any time."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from glossogen.experiments.analysis.indexed_run import KILLED, RUNNING, IndexedRun
from glossogen.experiments.analysis.superseded import read_superseded
from glossogen.journal.locks import is_live
from glossogen.support.errors import InputError
from glossogen.support.workers import on_every_core

INDEX_FILE = ".index-8.sqlite"
"""Raise the number whenever a digest would come out differently."""

_RUNS_WORTH_A_WORKER = 150

_CREATE = "CREATE TABLE IF NOT EXISTS runs (run_id TEXT PRIMARY KEY, stamp TEXT, digest TEXT)"

Row = tuple[str, str]
"""The stamp of a run's files, and its digest as JSON."""
Folder = tuple[str, str, str]
"""A run's id, its path, and a stamp that changes with any of its files."""

_last_loaded: dict[Folder, IndexedRun] = {}


@dataclass
class RunIndex:
    """`runs` has the newest first. `unreadable` says, by run id, why each of the others was skipped."""

    runs: list[IndexedRun] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


def load_index(runs_dir: Path, on_reading: Callable[[int], None] = lambda count: None) -> RunIndex:
    """Reads only the runs that are new or changed, and counts them to `on_reading`.

    The next call may return the same objects, so they must not be changed.
    """
    global _last_loaded
    index, superseded = RunIndex(), read_superseded(runs_dir)
    folders = list(_run_folders(runs_dir, index.unreadable))
    loaded = {folder: _last_loaded[folder] for folder in folders if folder in _last_loaded}
    cached = {} if loaded and len(loaded) == len(folders) else _read_cache(runs_dir / INDEX_FILE)
    for folder in folders:
        run_id, _, stamp = folder
        row = cached.pop(run_id, None)
        if run := loaded.get(folder) or _cached_run(row, stamp):
            loaded[folder] = run
    fresh: dict[str, Row] = {}
    unread = [folder for folder in folders if folder not in loaded]
    for folder, digest in on_every_core(_digest, unread, _RUNS_WORTH_A_WORKER):
        run_id, _, stamp = folder
        if isinstance(digest, str):
            index.unreadable[run_id] = digest
            continue
        loaded[folder], fresh[run_id] = IndexedRun.model_validate_json(digest), (stamp, digest.decode())
        on_reading(len(fresh))
    for (run_id, path, _), run in loaded.items():
        run.path, run.is_superseded = path, run_id in superseded
    if fresh or cached:
        _update_cache(runs_dir / INDEX_FILE, fresh, gone=cached)
    _last_loaded = loaded
    index.runs = sorted(
        loaded.values(), key=lambda run: (run.started_at.timestamp(), run.run_id), reverse=True
    )
    return index


def with_true_status(run: IndexedRun) -> IndexedRun:
    """A digest says what the log does, to which a killed run is still in progress."""
    if run.status != RUNNING or is_live(run.folder):
        return run
    return run.model_copy(update={"status": KILLED})


def _digest(folder: Folder) -> bytes | str:
    """The run's digest as JSON, or in words why it has none."""
    from glossogen.experiments.analysis.digest import digest_folder

    _, path, _ = folder
    try:
        return digest_folder(Path(path)).model_dump_json(exclude_defaults=True).encode()
    except (InputError, OSError, ValueError, TypeError, KeyError) as error:
        return str(error) if isinstance(error, InputError) else f"{path}: {error}"


def _run_folders(runs_dir: Path, unreadable: dict[str, str]) -> Iterator[Folder]:
    try:
        scenarios = _visible(runs_dir) if runs_dir.exists() else []
    except OSError as error:
        raise InputError(f"{runs_dir}: cannot be listed: {error.strerror}.") from error
    for scenario in filter(os.DirEntry.is_dir, scenarios):
        with _skipped_if_unreadable(scenario.name, unreadable):
            for folder in filter(os.DirEntry.is_dir, _visible(scenario.path)):
                run_id = f"{scenario.name}/{folder.name}"
                with _skipped_if_unreadable(run_id, unreadable):
                    files = [(file.name, file.stat()) for file in _visible(folder.path)]
                    if any(name.endswith(".jsonl") for name, _ in files):
                        stamp = sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)
                        yield run_id, folder.path, ascii(stamp)


def _visible(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(".")]


@contextmanager
def _skipped_if_unreadable(name: str, unreadable: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        unreadable[name] = f"{error.filename}: cannot be read: {error.strerror}."


def _cached_run(row: Row | None, stamp: str) -> IndexedRun | None:
    with suppress(ValidationError):
        return IndexedRun.model_validate_json(row[1]) if row and row[0] == stamp else None
    return None


def _read_cache(path: Path) -> dict[str, Row]:
    if not path.is_file():
        return {}
    try:
        with closing(sqlite3.connect(path)) as cache:
            return {run_id: (stamp, digest) for run_id, stamp, digest in cache.execute("SELECT * FROM runs")}
    except sqlite3.OperationalError:
        return {}  # Busy, or not ours to read.
    except sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()
        return {}


def _update_cache(path: Path, fresh: Mapping[str, Row], gone: Mapping[str, Row]) -> None:
    """A folder that cannot be written to is only slower."""
    with suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(path)) as cache, cache:
        cache.execute(_CREATE)
        cache.executemany("DELETE FROM runs WHERE run_id = ?", [(run_id,) for run_id in gone])
        cache.executemany("REPLACE INTO runs VALUES (?, ?, ?)", [(key, *row) for key, row in fresh.items()])
