"""Asking whether a process holds a lock. A log cannot tell a live run from a killed one, but its lock can."""

from pathlib import Path

from filelock import FileLock, Timeout

from glossogen.journal.writer import WRITER_LOCK


def is_live(folder: Path) -> bool:
    return is_held(folder / WRITER_LOCK)


def is_held(lock: Path, patience: float = 0.02) -> bool:
    """The default `patience` is long enough for another reader, who is asking the same, to let go."""
    if not lock.is_file():
        return False
    try:
        with FileLock(lock, timeout=patience, poll_interval=0.005):
            return False
    except Timeout:
        return True
    except OSError:
        return False
