"""Playing a scenario in a test. The engine, driver and log are the real ones; only the seats are scripted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from glossogen.authoring.knobs import JudgeKnobs
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import load_config, set_knobs
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentSwappedMidRun, RoundAdvanced
from glossogen.models.event_base import EventBase
from glossogen.models.values import RULES, ModelRef, RunLimits
from glossogen.providers.model import Models
from glossogen.runs.opening import OpenRun, new_run
from glossogen.runs.plan import RunPlan, set_up, started_event
from glossogen.runs.play import play
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError, unknown_name
from glossogen.testing.chatter import chat_turns
from glossogen.testing.credentials import credentials_hidden
from glossogen.testing.result import SimulationResult, typed
from glossogen.testing.scripts import SCRIPTED, PhaseTimedOut, ScriptedPlayer, ScriptedTurn, never_times_out

Scripts = Mapping[str, Sequence[ScriptedTurn]]

_RULES_JUDGE = ModelRef(provider=RULES, model=RULES)


class _NoModels(Models):
    def preload(self, refs: Iterable[ModelRef]) -> None:
        """Load nothing: a seat stays scripted even when a model is swapped into it."""


def build_scenario(
    scenario_name: str, preset_name: str, overrides: Mapping[str, Any] | None = None
) -> AnyScenario:
    """Build an installed scenario from a preset, with the checks of `glossogen run`.

    A dot in an override's name reaches a nested knob, as in `compaction.enabled`.
    """
    with credentials_hidden():
        scenario_class = load_scenario(scenario_name)
        config = load_config(scenario_class, preset_name)
        set_knobs(config, overrides or {})
        scenario, _ = set_up(scenario_name, scenario_class, config, default=None)
    if scenario is None or config.problems:
        raise InputError(*(problem.replace("command line", "overrides") for problem in config.problems))
    return scenario


def fast_round_overrides(round_count: int) -> dict[str, Any]:
    """Overrides for a short run. They set only the number of rounds, since time limits cost no real time."""
    return {"round_count": round_count}


async def run_rounds(
    scenario_name: str,
    preset_name: str,
    round_count: int,
    overrides: Mapping[str, Any],
    tmp_path: Path,
    monkeypatch: object = None,
) -> SimulationResult:
    """Build an installed scenario, and play it as `run_scenario` does."""
    scenario = build_scenario(scenario_name, preset_name, {**overrides, "round_count": round_count})
    return await run_scenario(scenario, round_count, tmp_path)


async def run_scenario(
    scenario: AnyScenario, round_count: int, tmp_path: Path, monkeypatch: object = None
) -> SimulationResult:
    """Play a run in which each seat that can write sends one message a round, and does nothing else."""
    return await _play(_changed(scenario, round_count=round_count), None, tmp_path, never_times_out)


async def run_simulation(
    *,
    scenario: AnyScenario,
    scripts: Scripts,
    tmp_path: Path,
    monkeypatch: object = None,
    phase_timed_out: PhaseTimedOut = never_times_out,
) -> SimulationResult:
    """Play a run in which each seat follows its script, and then waits. A seat with no script only waits.

    The rules judge gives every verdict. `monkeypatch` is ignored: it is accepted for tests that were written
    for GlossoGen 0.5.
    """
    seat_ids = [seat.id for seat in scenario.seats()]
    if unknown := [
        f"scripts: {unknown_name('seat', each, seat_ids)}" for each in scripts if each not in seat_ids
    ]:
        raise InputError(*unknown)
    return await _play(scenario, scripts, tmp_path, phase_timed_out)


async def _play(
    scenario: AnyScenario, scripts: Scripts | None, runs_dir: Path, timed_out: PhaseTimedOut
) -> SimulationResult:
    """Play the run. If `scripts` is None, each seat sends one message a round."""
    players = {
        seat.id: ScriptedPlayer((scripts or {}).get(seat.id, ()), scenario.knobs, timed_out)
        for seat in scenario.seats()
    }
    classes: dict[str, type[EventBase]] = {}
    writers: dict[int, list[str]] = {}

    def note_class(event: EventBase) -> None:
        classes[event.event_type] = type(event)

    def direct_seats(game: RunState, event: EventBase) -> None:
        if isinstance(event, AgentSwappedMidRun):
            game.programs[event.agent_id] = players[event.agent_id]
        elif isinstance(event, RoundAdvanced):
            turns = chat_turns(game.engine.scenario)
            writers[event.round_number] = list(turns)
            if scripts is None:
                for seat_id, turn in turns.items():
                    players[seat_id].turns.append(turn)

    @contextmanager
    def opened() -> Iterator[OpenRun]:
        with new_run(_plan(scenario), runs_dir, programs=players) as run:
            run.game.on_event = partial(direct_seats, run.game)
            played = run.game.engine.scenario
            # The scenario may name a model as its judge, whatever its knobs say.
            if played.get_judge_models():
                vars(played)["get_judge_models"] = lambda: [_RULES_JUDGE]
            yield run

    with credentials_hidden():
        run = await play(opened(), lambda run: nullcontext(note_class), shared_models=_NoModels({}))
    return SimulationResult(
        events=[typed(event, classes[event.event_type]) for event in read_run(run.log.path).events],
        log_path=run.log.path,
        scenario=run.game.engine.scenario,
        writers=writers,
        unplayed={seat_id: player.unplayed for seat_id, player in players.items() if player.unplayed},
    )


def _plan(scenario: AnyScenario) -> RunPlan:
    if isinstance(scenario.knobs, JudgeKnobs):
        scenario = _changed(scenario, judge_provider=RULES, judge_model=RULES)
    players = {seat.id: SCRIPTED for seat in scenario.seats()}
    started = started_event(_name_of(type(scenario)), scenario, players, RunLimits())
    started.provider, started.model = SCRIPTED.provider, SCRIPTED.model
    started.judge = started.judge and _RULES_JUDGE
    return RunPlan(type(scenario), started)


def _changed(scenario: AnyScenario, **knobs: object) -> AnyScenario:
    return type(scenario)(scenario.knobs_class().model_validate(scenario.knobs.model_dump() | knobs))


def _name_of(scenario_class: type[AnyScenario]) -> str:
    """The name under which the scenario is installed, or else the name of its folder."""
    value = f"{scenario_class.__module__}:{scenario_class.__qualname__}"
    installed = (name for name, point in scenario_entry_points().items() if point.value == value)
    return next(installed, scenario_class.folder().name)
