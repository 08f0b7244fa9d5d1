"""The process that plays a run for a server: its order comes on stdin, and one line of answer goes back."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from glossogen.models.event_base import EventBase
from glossogen.providers.endpoints import read_environment
from glossogen.runs.driver import Observer
from glossogen.runs.opening import OpenRun, new_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.play import play
from glossogen.runs.scenario_errors import describe_exception
from glossogen.server.stored import STOP_REQUEST, STOPPABLE_LOCK, StoredRun
from glossogen.support.errors import GlossogenError, NoVerdictError
from glossogen.support.interrupts import until_signalled

_POLL_SECONDS = 0.1


def main() -> None:
    order = json.load(sys.stdin)
    options = RunOptions(**order["options"])
    try:
        opening = new_run(plan_run(options, read_environment()), Path(order["runs_dir"]))
        until_signalled(play(opening, _stoppable, labels=options.labels))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        _answer(error=_in_words(error))


def _in_words(error: Exception) -> str:
    return str(error) if isinstance(error, GlossogenError) else describe_exception(error)


def _answer(**fields: str) -> None:
    """The server may be gone by now, or have had its answer."""
    with suppress(OSError, ValueError):
        print(json.dumps(fields), flush=True)
        sys.stdout.close()


@asynccontextmanager
async def _stoppable(run: OpenRun) -> AsyncIterator[Observer]:
    stored, stop_request = StoredRun(run.log.path), run.folder / STOP_REQUEST

    def announce(event: EventBase) -> None:
        if event.seq == 0:
            _answer(run_id=stored.id)

    async def pass_on_stops(playing: asyncio.Task[Any] | None) -> None:
        """A second request does not wait for the replies in flight."""
        while playing:
            await asyncio.sleep(_POLL_SECONDS)
            if stop_request.exists():
                if run.stop_requested.is_set():
                    playing.cancel()
                run.stop_requested.set()
                stop_request.unlink()

    with FileLock(run.folder / STOPPABLE_LOCK):
        watching = asyncio.create_task(pass_on_stops(asyncio.current_task()))
        try:
            yield announce
        except Exception as error:
            if not isinstance(error, NoVerdictError):  # Else the log says why it paused.
                stored.output_path.write_text(" ".join(_in_words(error).split()) + "\n", encoding="utf-8")
            raise
        finally:
            watching.cancel()
            stop_request.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
