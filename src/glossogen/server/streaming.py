"""A run's events as server-sent events: what is logged so far, then each new one until the run stops."""

import asyncio
from collections.abc import AsyncIterator

from glossogen.server.stored import StoredRun
from glossogen.support.text import to_json

_POLL_SECONDS = 0.1
_POLLS_BETWEEN_KEEPALIVES = 150


async def event_stream(stored: StoredRun, after: int) -> AsyncIterator[bytes]:
    """Each event's id is its `seq`. The last, named `end`, holds the run's status."""
    if stored.is_live:
        async for chunk in _follow(stored, after):
            yield chunk
        _, status = await asyncio.to_thread(stored.read_with_status)
    else:  # Through the reader, which upgrades a log of GlossoGen 0.5.
        run, status = await asyncio.to_thread(stored.read_with_status)
        yield b"".join(
            _message(each.seq, each.model_dump_json().encode()) for each in run.events[after + 1 :]
        )
    yield f"event: end\ndata: {to_json({'status': status})}\n\n".encode()


async def _follow(stored: StoredRun, after: int) -> AsyncIterator[bytes]:
    """A live log has one event a line, numbered from 0. Its lines are passed on as they are."""
    position = seq = quiet_polls = 0
    live = True
    while live:
        live = await asyncio.to_thread(lambda: stored.is_live)
        with stored.log.open("rb") as file:
            file.seek(position)
            lines = file.read().split(b"\n")[:-1]
        position += sum(len(line) + 1 for line in lines)
        if fresh := [_message(number, line) for number, line in enumerate(lines, seq) if number > after]:
            yield b"".join(fresh)
        seq += len(lines)
        quiet_polls = 0 if lines else quiet_polls + 1
        if quiet_polls and not quiet_polls % _POLLS_BETWEEN_KEEPALIVES:
            yield b": still running\n\n"
        await asyncio.sleep(_POLL_SECONDS * live)


def _message(seq: int, event: bytes) -> bytes:
    return b"id: %d\ndata: %s\n\n" % (seq, event)
