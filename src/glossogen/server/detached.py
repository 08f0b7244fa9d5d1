"""The process that plays a run for a server: its order comes on stdin, and one line of answer goes back."""

import asyncio
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from glossogen.journal.folders import add_labels
from glossogen.models.event_base import EventBase
from glossogen.providers.endpoints import read_environment
from glossogen.providers.model import Models
from glossogen.runs.opening import OpenRun, new_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.scenario_errors import describe_exception
from glossogen.server.stored import STOP_REQUEST, STOPPABLE_LOCK, StoredRun
from glossogen.support.errors import GlossogenError, NoVerdictError

_POLL_SECONDS = 0.1


def main() -> None:
    order = json.load(sys.stdin)
    options, stored = RunOptions(**order["options"]), None
    try:
        models = Models(read_environment())
        plan = plan_run(options, models.environment)
        with new_run(plan, Path(order["runs_dir"])) as run, FileLock(run.folder / STOPPABLE_LOCK):
            stored = StoredRun(run.log.path)
            add_labels(run.folder, options.labels)
            with suppress(asyncio.CancelledError, NoVerdictError):  # The log says why it paused.
                asyncio.run(_play(run, models, stored))
    except Exception as error:
        why = str(error) if isinstance(error, GlossogenError) else describe_exception(error)
        _answer(error=why)
        if stored:
            stored.output_path.write_text(" ".join(why.split()) + "\n", encoding="utf-8")


def _answer(**fields: str) -> None:
    """The server may be gone by now, or have had its answer."""
    with suppress(OSError, ValueError):
        print(json.dumps(fields), flush=True)
        sys.stdout.close()


async def _play(run: OpenRun, models: Models, stored: StoredRun) -> None:
    def announce(event: EventBase) -> None:
        if event.seq == 0:
            _answer(run_id=stored.id)

    stop_request = run.folder / STOP_REQUEST
    async with models:
        playing = asyncio.create_task(run.play(models, announce))
        with suppress(NotImplementedError):  # Windows.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, playing.cancel)
        while not (playing.done() or stop_request.exists()):
            await asyncio.wait([playing], timeout=_POLL_SECONDS)
        stop_request.unlink(missing_ok=True)
        playing.cancel()
        await playing


if __name__ == "__main__":
    main()
