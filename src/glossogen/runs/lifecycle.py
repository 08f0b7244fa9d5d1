"""Opening a run to play it, new or resumed, and replaying one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.folders import find_log, new_log_path, run_id_of
from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.models.event import Input, RunResumed
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.providers.model import Models
from glossogen.runs.changes import requested_changes
from glossogen.runs.driver import Driver, Observer
from glossogen.runs.game import Diverged, Game
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan


@dataclass
class OpenRun:
    """A run whose lock is held and whose log has not been touched yet."""

    log: LogWriter
    game: Game
    recorded: Recording
    unlogged: list[EventBase]
    first_input: Input | None

    @property
    def folder(self) -> Path:
        return self.log.path.parent

    async def play(self, models: Models, observer: Observer = lambda event: None) -> None:
        """Raises `NoVerdictError` if the run pauses."""
        if self.recorded.status == "scenario_complete" and not self.first_input:
            return
        driver = Driver(self.game, self.log, models, observer)
        driver.remember(self.recorded.events)
        driver.record(self.unlogged)
        if self.recorded.events:
            driver.note(RunResumed(package_version=version("glossogen")))
        if self.first_input:
            driver.feed(self.first_input)
        await driver.play()


@contextmanager
def new_run(
    plan: RunPlan,
    runs_dir: Path,
) -> Iterator[OpenRun]:
    with LogWriter(new_log_path(runs_dir, plan.started.scenario_name)) as log:
        started = plan.started.model_copy(update={"run_id": run_id_of(log.path)})
        yield OpenRun(log, Game(plan.scenario, started), Recording([]), [], started)


@contextmanager
def resumed_run(run_dir: Path, options: RunOptions, models: Models) -> Iterator[OpenRun]:
    with LogWriter(find_log(run_dir)) as log:
        recorded = read_run(log.path)
        scenario_class = load_scenario(recorded.started.scenario_name)
        changes = requested_changes(recorded, scenario_class, options, models.environment)
        game, unlogged = restore(recorded)
        if changes:
            changes.round_number = game.engine.scenario.round_number
        yield OpenRun(log, game, recorded, unlogged, changes)


def restore(recorded: Recording) -> tuple[Game, list[EventBase]]:
    """Re-execute a log with no model. Raises `Diverged` at the first difference."""
    started = recorded.started
    game = Game(load_scenario(started.scenario_name), started)
    try:
        return game, game.restore(recorded.events)
    except Diverged as diverged:
        if started.package_version != version("glossogen"):
            diverged.difference += (
                f"\nIt was recorded by glossogen {started.package_version}; try that version."
            )
        raise
