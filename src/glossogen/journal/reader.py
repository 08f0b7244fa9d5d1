"""The one reader of run logs."""

from pathlib import Path

import orjson
from pydantic import ValidationError

from glossogen.journal.folders import find_log
from glossogen.models.errors import InputError
from glossogen.models.event import FORMAT_VERSION, PLATFORM_EVENTS, SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording


def read_run(run_dir: Path) -> Recording:
    """A last line with no end is a write that was cut short or is under way, and is ignored."""
    path = find_log(run_dir)
    events: list[EventBase] = []
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if line.endswith(b"\n") and line.strip():
                    events.append(_parse(line, len(events), f"{path}:{number}"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    if not events or not isinstance(events[0], SimulationStarted):
        raise InputError(f"{path}: not a run log: it does not begin with simulation_started.")
    return Recording(events)


def _parse(line: bytes, seq: int, place: str) -> EventBase:
    try:
        fields = orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
        if seq == 0:
            _check_format(fields["format_version"], place)
        event = PLATFORM_EVENTS.get(fields["event_type"], EventBase).model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _damaged(place, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    except (orjson.JSONDecodeError, KeyError, TypeError) as error:
        raise _damaged(place, "this line is not an event") from error
    if event.seq != seq:
        raise _damaged(place, f"event {seq} should be here, not event {event.seq}")
    return event


def _check_format(version: int, place: str) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place}: this log has format {version}, and this glossogen reads formats up to "
            f"{FORMAT_VERSION}. Upgrade glossogen."
        )


def _damaged(place: str, how: str) -> InputError:
    return InputError(f"{place}: the log is damaged: {how}. The file was left as it is.")
