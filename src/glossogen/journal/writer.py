"""The one writer of a run's log."""

import asyncio
import os
from pathlib import Path
from typing import Self
from uuid import uuid4

from filelock import FileLock, Timeout

from glossogen.models.event_base import EventBase
from glossogen.support.errors import InputError, NoVerdictError

WRITER_LOCK = ".writer.lock"


class LogWriteError(NoVerdictError):
    pass


class LogWriter:
    """Holds the run's lock while open. It touches the file only once `continue_after` is called."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A reader that asks whether the run is live holds the lock for an instant.
        self._lock = FileLock(
            path.with_name(WRITER_LOCK), timeout=0.1, poll_interval=0.01, thread_local=False
        )
        self._descriptor: int | None = None
        self._unwritten = bytearray()
        self._next_seq = 0
        # An event's id is this stem and its `seq`. A new UUID for each would cost more than encoding it.
        self._id_stem = str(uuid4())[:-12]

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{self.path.parent}: another process is writing this run.") from None
        except OSError as error:
            raise InputError(f"{self.path.parent}: cannot be written to: {error.strerror}.") from error
        return self

    def __exit__(self, *exception: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._lock.release()

    def continue_after(self, event_count: int) -> None:
        """Open the log for appending, dropping a last line that has no end."""
        self._next_seq = event_count
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self.path, flags, 0o666)
            with self.path.open("rb") as file:
                os.ftruncate(self._descriptor, sum(len(line) for line in file if line.endswith(b"\n")))
        except OSError as error:
            raise self._failure(error) from error

    def append(self, event: EventBase) -> bytes:
        """Returns the event's line, which the next `flush` writes."""
        fields, seq = event.__dict__, self._next_seq
        fields["seq"], fields["event_id"] = seq, fields["event_id"] or f"{self._id_stem}{seq:012x}"
        line = event.__pydantic_serializer__.to_json(event) + b"\n"
        self._unwritten += line
        self._next_seq += 1
        return line

    def flush(self, *, durable: bool = False) -> None:
        """If a write fails, the unwritten bytes are kept, so that a later flush leaves no gap."""
        assert self._descriptor is not None
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._descriptor, self._unwritten)]
            if durable:
                os.fsync(self._descriptor)
        except OSError as error:
            raise self._failure(error) from error

    async def sync(self) -> None:
        """As a durable `flush`, without holding up the other runs of this process while the disk works."""
        self.flush()
        assert self._descriptor is not None
        try:
            await asyncio.to_thread(os.fsync, self._descriptor)
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> LogWriteError:
        return LogWriteError(f"the log cannot be written: {error.strerror}.")
