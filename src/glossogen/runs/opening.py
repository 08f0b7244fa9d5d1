"""Opening a run for `play`, new or resumed, and replaying one."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.summary import score_of_seat
from glossogen.journal.folders import find_log, new_log_path, run_id_of
from glossogen.journal.legacy import LEGACY_FORMAT, recorder
from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.models.event import Input, Reconfigured, RunForked, SettingsChanged, SimulationStarted
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import EXTERNAL, ModelRef
from glossogen.players.external import ExternalSeat
from glossogen.players.host import LocalPlayer
from glossogen.runs.build import build_version
from glossogen.runs.options import RunOptions
from glossogen.runs.person_seat import PersonSeat
from glossogen.runs.plan import RunPlan
from glossogen.runs.resume_changes import requested_changes, require_playable, with_defaults
from glossogen.runs.seat_assignment import everyone_in
from glossogen.runs.state import Diverged, RunState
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
    people: dict[str, PersonSeat] = field(init=False)
    stop_requested: asyncio.Event = field(init=False, default_factory=asyncio.Event)
    """Set it to pause the run once the replies in flight are in."""

    def __post_init__(self) -> None:
        self.external_seats = {
            seat_id: ExternalSeat(
                partial(self.game.conversations.__getitem__, seat_id), partial(self._score_of, seat_id)
            )
            for seat_id, player in self.game.players.items()
            if player.provider == EXTERNAL
        }
        self.people = {
            seat_id: PersonSeat(self.game, self.folder, seat_id)
            for seat_id, player in self._with_newcomer(self.game.players).items()
            if player.is_person
        }

    def _score_of(self, seat_id: str) -> dict[str, object] | None:
        score = score_of_seat(Recording(list(self.game.events)), seat_id)
        return score.model_dump() if score else None

    def _with_newcomer(self, players: Mapping[str, ModelRef]) -> dict[str, ModelRef]:
        swap = self.first_input.swap if isinstance(self.first_input, RunForked) else None
        return {**players, **({swap.agent_id: swap.player} if swap else {})}

    @property
    def folder(self) -> Path:
        return self.log.path.parent

    @property
    def is_complete(self) -> bool:
        return self.recorded.status == "scenario_complete" and not self.first_input

    @property
    def settings(self) -> SimulationStarted | Reconfigured:
        """The event that holds the knobs and limits that the run is about to be played with."""
        first = self.first_input
        return first if isinstance(first, SimulationStarted | Reconfigured) else self.recorded.settings

    @property
    def own_spend(self) -> Spend:
        return Spend() if isinstance(self.first_input, RunForked) else self.game.total_spend()

    def scenario_to_come(self) -> AnyScenario:
        played = self.game.engine.scenario
        return type(played)(played.knobs_class().model_validate(self.settings.scenario_config))

    def models_to_call(self) -> list[ModelRef]:
        if self.is_complete:
            return []
        game = self.game
        players = {seat_id: ref for seat_id, ref in game.players.items() if seat_id not in game.programs}
        next_round = game.engine.scenario.round_number + 1
        everyone = everyone_in(self.scenario_to_come(), self._with_newcomer(players), next_round)
        return [ref for ref in everyone if ref.is_model]


@contextmanager
def new_run(
    plan: RunPlan, runs_dir: Path, programs: Mapping[str, LocalPlayer] | None = None
) -> Iterator[OpenRun]:
    with LogWriter(new_log_path(runs_dir, plan.started.scenario_name)) as log:
        started = plan.started.model_copy(update={"run_id": run_id_of(log.path)})
        yield OpenRun(log, RunState(plan.scenario, started, programs), Recording([]), [], started)


@contextmanager
def resumed_run(run_dir: Path, options: RunOptions, environment: Mapping[str, str]) -> Iterator[OpenRun]:
    path = find_log(run_dir)
    as_read, recorded = _size_and_time(path), read_run(path)
    require_replayable(recorded)  # This comes first because taking the lock adds a file to the folder.
    with LogWriter(path) as log:
        if _size_and_time(path) != as_read:  # Another process wrote to it before we had the lock.
            recorded = read_run(path)
        game, unlogged, changes = check_resume(recorded, options, environment)
        yield OpenRun(log, game, recorded, unlogged, changes)


def check_resume(
    recorded: Recording, options: RunOptions, environment: Mapping[str, str]
) -> tuple[RunState, list[EventBase], SettingsChanged | None]:
    """The restored run, the outputs that its log lacks, and what `options` change. Nothing is written."""
    scenario_class = load_scenario(recorded.started.scenario_name)
    changes = requested_changes(recorded, scenario_class, options, environment)
    game, unlogged = restore(recorded)
    if changes:
        if changes.scenario_config != with_defaults(scenario_class, recorded.settings.scenario_config):
            require_playable(scratch_copy(recorded), changes)
        changes.round_number = game.engine.scenario.round_number
    return game, unlogged, changes


def _size_and_time(path: Path) -> tuple[int, int]:
    state = path.stat()
    return state.st_size, state.st_mtime_ns


def require_replayable(recorded: Recording) -> None:
    started = recorded.started
    if started.format_version == LEGACY_FORMAT:
        program = recorder(started.package_version)
        raise InputError(
            f"{started.run_id} was recorded by {program}, whose logs lack what re-executing a run needs. "
            "It can be shown and evaluated, but not resumed, replayed, audited or forked."
        )
    if recorded.is_partial_copy:
        raise InputError(
            f"{started.run_id} is a fork that was cut off while being copied. Fork the source again."
        )


def scratch_copy(recorded: Recording) -> RunState:
    """A throwaway state to try a change on. Only its engine is brought up to date, and nothing is checked."""
    game = RunState(load_scenario(recorded.started.scenario_name), recorded.started)
    game.engine.catch_up(recorded.each(Input))
    return game


def restore(recorded: Recording) -> tuple[RunState, list[EventBase]]:
    """Re-execute a log with no model. Raises `Diverged` at the first difference."""
    started = recorded.started
    game = RunState(load_scenario(started.scenario_name), started)
    try:
        return game, game.restore(recorded.events)
    except Diverged as diverged:
        if started.package_version != build_version():
            diverged.difference += (
                f"\nIt was recorded by glossogen {started.package_version}; try that version."
            )
        raise
