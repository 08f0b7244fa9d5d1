"""Playing a run for a server, in a process that outlives it."""

import asyncio
import json
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import FileLock

from glossogen.models.event import Input, RunResumed
from glossogen.models.event_base import EventBase
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate
from glossogen.providers.model import Models
from glossogen.runs.driver import Observer
from glossogen.runs.forks import Fork, forked_run
from glossogen.runs.opening import OpenRun, new_run, resumed_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.play import play
from glossogen.runs.scenario_errors import describe_exception
from glossogen.server.stored import STOP_REQUEST, STOPPABLE_LOCK, STOPPING, StoredRun
from glossogen.server.total_cap import TotalCap, under_total
from glossogen.support.errors import GlossogenError, InputError, NoVerdictError
from glossogen.support.interrupts import until_signalled

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Order:
    """A new run, unless it names a run to `resume` or a `fork` to make."""

    runs_dir: Path
    options: RunOptions
    total_cap: TotalCap | None
    resume: Path | None = None
    fork: Fork | None = None

    def opening(self) -> AbstractContextManager[OpenRun]:
        environment = read_environment()
        if self.resume:
            return resumed_run(self.resume, self.options, environment)
        if self.fork:
            return forked_run(self.fork, self.options, self.runs_dir, environment)
        return new_run(plan_run(self.options, environment), self.runs_dir)


def launch(order: Order) -> str:
    """Returns the run's id once it is playing. Its process reads the order, and answers in one line."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    Thread(target=process.wait, daemon=True).start()
    assert process.stdin
    assert process.stdout
    with process.stdin, process.stdout:
        pickle.dump(order, process.stdin)
        process.stdin.close()
        answer = json.loads(process.stdout.readline() or '{"error": "its process ended without a word."}')
    if "problems" in answer:
        raise InputError(*answer["problems"])
    if "error" in answer:
        raise NoVerdictError(f"the run could not be started: {answer['error']}")
    return str(answer["run_id"])


def main() -> None:
    try:
        until_signalled(_play(pickle.load(sys.stdin.buffer)))
    except KeyboardInterrupt:
        pass
    except InputError as error:
        _answer(problems=error.problems)
    except Exception as error:
        _answer(error=_in_words(error))


async def _play(order: Order) -> None:
    with order.opening() as run:
        gate = under_total(Gate(run.settings.limits, [run.own_spend]), order.total_cap)
        async with Models(read_environment(), gate) as models:
            await play(nullcontext(run), _stoppable, labels=order.options.labels, shared_models=models)


def _in_words(error: Exception) -> str:
    return str(error) if isinstance(error, GlossogenError) else describe_exception(error)


def _answer(**fields: object) -> None:
    """The server may be gone by now, or have had its answer."""
    with suppress(OSError, ValueError):
        print(json.dumps(fields), flush=True)
        sys.stdout.close()


@asynccontextmanager
async def _stoppable(run: OpenRun) -> AsyncIterator[Observer]:
    stored, stop_request, stopping = StoredRun(run.log.path), run.folder / STOP_REQUEST, run.folder / STOPPING

    def announce(event: EventBase) -> None:
        if not sys.stdout.closed and isinstance(event, Input | RunResumed):
            _answer(run_id=stored.id)

    async def pass_on_stops(playing: asyncio.Task[Any] | None) -> None:
        """A second request does not wait for the replies in flight."""
        while playing:
            await asyncio.sleep(_POLL_SECONDS)
            if run.stop_requested.is_set() and (stop_request.exists() or stopping.stat().st_size > 1):
                playing.cancel()
                return
            if stop_request.exists():
                stop_request.replace(stopping)
                run.stop_requested.set()

    for left_over in (stop_request, stopping, stored.output_path):
        left_over.unlink(missing_ok=True)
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
            for marker in (stop_request, stopping):
                marker.unlink(missing_ok=True)
