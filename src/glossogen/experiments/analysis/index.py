"""Every run in a folder. Digests are cached in a file that can be deleted at any time."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from glossogen.experiments.analysis.indexed_run import KILLED, RUNNING, IndexedRun
from glossogen.experiments.analysis.superseded import read_superseded
from glossogen.support.errors import InputError
from glossogen.support.workers import on_every_core

INDEX_FILE = ".index-9.sqlite"
"""Raise the number whenever a digest would come out differently."""

_RUNS_WORTH_A_WORKER = 150

_CREATE = "CREATE TABLE IF NOT EXISTS runs (run_id TEXT PRIMARY KEY, stamp TEXT, digest TEXT, facts TEXT)"

Row = tuple[str, str, str, str]
"""A run's id, the stamp of its files, and its digest and round facts as JSON."""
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
    gone = [] if loaded and len(loaded) == len(folders) else _load_cached(runs_dir, folders, loaded)
    fresh: list[Row] = []
    unread = [folder for folder in folders if folder not in loaded]
    for folder, row in on_every_core(_row_of, unread, _RUNS_WORTH_A_WORKER):
        if isinstance(row, str):
            index.unreadable[folder[0]] = row
            continue
        loaded[folder] = _run_in(row)
        fresh.append(row)
        on_reading(len(fresh))
    for (run_id, path, _), run in loaded.items():
        run.path, run.is_superseded = path, run_id in superseded
    if fresh or gone:
        _update_cache(runs_dir / INDEX_FILE, fresh, gone)
    _last_loaded = loaded
    index.runs = sorted(
        loaded.values(), key=lambda run: (run.started_at.timestamp(), run.run_id), reverse=True
    )
    return index


def with_true_status(run: IndexedRun) -> IndexedRun:
    """A digest says what the log does, to which a killed run is still in progress."""
    if run.status != RUNNING:
        return run
    # Locks load asyncio, which a folder of finished runs need not wait for.
    from glossogen.journal.locks import is_live

    return run if is_live(run.folder) else run.model_copy(update={"status": KILLED})


def _row_of(folder: Folder) -> Row | str:
    """The run's row for the cache, or in words why it has none."""
    from glossogen.experiments.analysis.digest import digest_folder

    run_id, path, stamp = folder
    try:
        run = digest_folder(Path(path))
        digest = run.model_dump_json(exclude_defaults=True, exclude_computed_fields=True)
        return run_id, stamp, digest, run.round_facts_json
    except (InputError, OSError, ValueError, TypeError, KeyError) as error:
        return str(error) if isinstance(error, InputError) else f"{path}: {error}"


def _run_in(row: Row) -> IndexedRun:
    _, _, digest, facts = row
    run = IndexedRun.model_validate_json(digest)
    run.round_facts_json = facts
    return run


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


def _load_cached(runs_dir: Path, folders: Sequence[Folder], loaded: dict[Folder, IndexedRun]) -> list[str]:
    """Adds the cached digests that are up to date to `loaded`. Returns the ids of runs that are gone."""
    by_id, gone = {folder[0]: folder for folder in folders}, []
    for row in _read_cache(runs_dir / INDEX_FILE):
        run_id, stamp, _, _ = row
        if not (folder := by_id.get(run_id)):
            gone.append(run_id)
        elif folder[2] == stamp and folder not in loaded:
            with suppress(ValidationError):
                loaded[folder] = _run_in(row)
    return gone


def _read_cache(path: Path) -> Iterator[Row]:
    """Rows come one by one, so that the text of all the digests is never in memory at once."""
    if not path.is_file():
        return
    try:
        with closing(sqlite3.connect(path)) as cache:
            yield from cache.execute("SELECT * FROM runs")
    except sqlite3.OperationalError:
        return  # Busy, or not ours to read.
    except sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()


def _update_cache(path: Path, fresh: Sequence[Row], gone: Sequence[str]) -> None:
    """A folder that cannot be written to is only slower."""
    with suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(path)) as cache, cache:
        cache.execute(_CREATE)
        cache.executemany("DELETE FROM runs WHERE run_id = ?", [(run_id,) for run_id in gone])
        cache.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?)", fresh)
