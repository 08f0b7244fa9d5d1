"""Opening a run to play it, new or resumed, and replaying one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path

from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.folders import find_log, new_log_path, run_id_of
from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.models.event import Input, RunForked, RunResumed
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import EXTERNAL
from glossogen.players.external import ExternalSeat
from glossogen.players.host import LocalPlayer
from glossogen.providers.model import Models
from glossogen.runs.driver import Driver, Observer
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan
from glossogen.runs.resume_changes import requested_changes
from glossogen.runs.state import Diverged, RunState
from glossogen.runs.tracing import traced
from glossogen.support.errors import InputError


@dataclass
class OpenRun:
    """A run whose lock is held and whose log has not been touched yet."""

    log: LogWriter
    game: RunState
    recorded: Recording
    unlogged: list[EventBase]
    first_input: Input | None
    external_seats: dict[str, ExternalSeat] = field(init=False)

    def __post_init__(self) -> None:
        self.external_seats = {
            seat_id: ExternalSeat(partial(self.game.conversations.__getitem__, seat_id))
            for seat_id, player in self.game.players.items()
            if player.provider == EXTERNAL
        }

    @property
    def folder(self) -> Path:
        return self.log.path.parent

    @property
    def is_complete(self) -> bool:
        return self.recorded.status == "scenario_complete" and not self.first_input

    async def play(self, models: Models, observer: Observer = lambda event: None) -> None:
        """Raises `NoVerdictError` if the run pauses."""
        if self.is_complete:
            return
        with traced(observer, self.game.started, models.environment) as tracing_observer:
            await self._play(models, tracing_observer)

    async def _play(self, models: Models, observer: Observer) -> None:
        driver = Driver(self.game, self.log, models, self.external_seats, observer)
        driver.remember(self.recorded.events)
        driver.record(self.unlogged)
        if self.recorded.events and not isinstance(self.first_input, RunForked):
            driver.note(RunResumed(package_version=version("glossogen")))
        if self.first_input:
            driver.feed(self.first_input)
        try:
            await driver.play()
        finally:
            engine = self.game.engine
            for seat_id, seat in self.external_seats.items():
                if not seat.over:
                    reason = "the run is complete" if engine.finished else "the run has paused"
                    unread = engine.undelivered(seat_id) if engine.finished else []
                    seat.close({"type": "done", "reason": reason, "notifications": unread})


@contextmanager
def new_run(
    plan: RunPlan, runs_dir: Path, programs: Mapping[str, LocalPlayer] | None = None
) -> Iterator[OpenRun]:
    with LogWriter(new_log_path(runs_dir, plan.started.scenario_name)) as log:
        started = plan.started.model_copy(update={"run_id": run_id_of(log.path)})
        yield OpenRun(log, RunState(plan.scenario, started, programs), Recording([]), [], started)


@contextmanager
def resumed_run(run_dir: Path, options: RunOptions, models: Models) -> Iterator[OpenRun]:
    path = find_log(run_dir)
    as_read, recorded = _state_of(path), read_run(path)
    require_replayable(recorded)  # Before the lock, whose file would be a change to the folder.
    with LogWriter(path) as log:
        if _state_of(path) != as_read:
            recorded = read_run(path)
        scenario_class = load_scenario(recorded.started.scenario_name)
        changes = requested_changes(recorded, scenario_class, options, models.environment)
        game, unlogged = restore(recorded)
        if changes:
            changes.round_number = game.engine.scenario.round_number
        yield OpenRun(log, game, recorded, unlogged, changes)


def _state_of(path: Path) -> tuple[int, int]:
    state = path.stat()
    return state.st_size, state.st_mtime_ns


def require_replayable(recorded: Recording) -> None:
    started = recorded.started
    if started.format_version == 0:
        raise InputError(
            f"{started.run_id} was recorded by GlossoGen 0.5, whose logs lack what re-executing a run needs. "
            "It can be shown and evaluated, but not resumed, replayed, audited or forked."
        )
    if len(recorded.of_type(RunForked)) < len(started.fork_rounds):
        raise InputError(
            f"{started.run_id} is a fork that was cut off while being copied. Fork the source again."
        )


def restore(recorded: Recording) -> tuple[RunState, list[EventBase]]:
    """Re-execute a log with no model. Raises `Diverged` at the first difference."""
    started = recorded.started
    game = RunState(load_scenario(started.scenario_name), started)
    try:
        return game, game.restore(recorded.events)
    except Diverged as diverged:
        if started.package_version != version("glossogen"):
            diverged.difference += (
                f"\nIt was recorded by glossogen {started.package_version}; try that version."
            )
        raise
