"""The one reader of run logs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import orjson
from pydantic import ValidationError

from glossogen.journal import legacy
from glossogen.journal.folders import find_log
from glossogen.journal.legacy_additions import Fields
from glossogen.models.event import FORMAT_VERSION
from glossogen.models.event_base import EventBase
from glossogen.models.event_log import EventLog, parse_event
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError

_NOT_AN_EVENT = "this line is not an event"
_MOST_BYTES_AS_OBJECTS = 32_000_000
"""A log up to this size is kept decoded, which is quicker to read through and takes about 170 MB at most."""

_Line = tuple[int, Fields, bytes | None]
"""A line's number, its fields, and its text. The text is None if the line was upgraded from an old format."""


def read_run(run_dir: Path, on_event: Callable[[EventBase], None] | None = None) -> Recording:
    """A last line with no end is a write that was cut short or is under way, and is ignored.

    `on_event` sees each event as it is read, which spares a second decoding of a long log. A later line may
    still prove to be damaged.
    """
    path = find_log(run_dir)
    try:
        with path.open("rb", buffering=2**20) as file:
            parsed = _parse_each(_in_this_format(_decode(file, path), path), path, on_event)
            if path.stat().st_size <= _MOST_BYTES_AS_OBJECTS:
                return Recording([event for event, _ in parsed])
            events = EventLog()
            for event, line in parsed:
                events.append(event, line)
            return Recording(events)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error


def _decode(file: Iterable[bytes], path: Path) -> Iterator[_Line]:
    for number, marked in enumerate(file, start=1):
        if marked.endswith(b"\n") and not marked.isspace():
            line = marked.removeprefix(b"\xef\xbb\xbf")
            try:
                fields = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise _damaged(path, number, _NOT_AN_EVENT) from error
            if not (isinstance(fields, dict) and isinstance(fields.get("event_type"), str)):
                raise _damaged(path, number, _NOT_AN_EVENT)
            yield number, fields, line


def _in_this_format(lines: Iterator[_Line], path: Path) -> Iterable[_Line]:
    number, first, line = next(lines, (0, {}, None))
    if first.get("event_type") != "simulation_started":
        raise InputError(f"{path}: not a run log: it does not begin with simulation_started.")
    if "format_version" not in first:
        try:
            upgraded = legacy.upgrade([(number, first), *(each[:2] for each in lines)])
        except legacy.Unreadable as error:
            raise _damaged(path, error.line_number, _NOT_AN_EVENT) from error
        return ((number, fields, None) for number, fields in upgraded)
    version = first["format_version"]
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path}:{number}: this log has format {version}, and this glossogen reads formats up to "
            f"{FORMAT_VERSION}. Upgrade glossogen."
        )
    return chain([(number, first, line)], lines)


def _parse_each(
    lines: Iterable[_Line], path: Path, on_event: Callable[[EventBase], None] | None
) -> Iterator[tuple[EventBase, bytes | None]]:
    for seq, (number, fields, line) in enumerate(lines):
        try:
            event = parse_event(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            raise _damaged(path, number, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
        if event.seq != seq:
            raise _damaged(path, number, f"event {seq} should be here, not event {event.seq}")
        if on_event:
            on_event(event)
        yield event, line


def _damaged(path: Path, number: int, how: str) -> InputError:
    return InputError(f"{path}:{number}: the log is damaged: {how}. The file was left as it is.")
