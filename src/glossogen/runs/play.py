"""Plays a run for every caller: the command line, sweeps, the Python API, the server, the gym and tests."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager, nullcontext

from glossogen.journal.folders import add_labels
from glossogen.models.event import RunForked, SimulationStarted
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate
from glossogen.providers.model import Models
from glossogen.runs.driver import Driver, Observer
from glossogen.runs.opening import OpenRun
from glossogen.runs.tracing import traced
from glossogen.support.interrupts import interruptible

Companion = Callable[[OpenRun], AbstractAsyncContextManager[Observer | None]]
"""A caller's context manager, open while the run plays, such as a live display. It may yield an observer."""


async def play(
    opening: AbstractContextManager[OpenRun],
    companion: Companion = lambda run: nullcontext(),
    *,
    labels: Sequence[str] = (),
    shared_models: Models | None = None,
) -> OpenRun:
    """Play a run from `new_run`, `resumed_run` or `forked_run` to its end. A pause raises `NoVerdictError`.

    The run's own caps apply, unless `shared_models` is given. Then the caps of the shared gate apply instead.
    """
    with opening as run, _removed_unless_begun(run):
        own_gate = Gate(run.settings.limits, [run.own_spend])
        own_or_shared = nullcontext(shared_models) if shared_models else Models(read_environment(), own_gate)
        async with own_or_shared as models:
            with interruptible():
                models.preload(run.models_to_call())
            add_labels(run.folder, labels)
            for person in () if run.is_complete else run.people.values():
                person.folder.open()
            async with companion(run) as observer:
                if not run.is_complete:
                    await _drive(run, models, observer or (lambda event: None))
    return run


async def _drive(run: OpenRun, models: Models, observer: Observer) -> None:
    try:
        with traced(observer, run.game.started, models.environment) as tracing_observer:
            await Driver(run, models, tracing_observer).play()
    finally:
        engine = run.game.engine
        for person in run.people.values():
            person.close()
        for seat_id, seat in run.external_seats.items():
            if not seat.over:
                reason = "the run is complete" if engine.finished else "the run has paused"
                unread = engine.undelivered(seat_id) if engine.finished else []
                seat.close(reason, unread)


@contextmanager
def _removed_unless_begun(run: OpenRun) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if not _has_begun(run):
            shutil.rmtree(run.folder, ignore_errors=True)
        raise


def _has_begun(run: OpenRun) -> bool:
    """False for a new run or fork whose first input is not yet on disk. Such a run could never be resumed."""
    if not isinstance(run.first_input, SimulationStarted | RunForked):
        return True
    logged = run.log.path.read_bytes().count(b"\n") if run.log.path.exists() else 0
    return logged > len(run.recorded.events) + len(run.unlogged)
