"""The REST routes that go on from a recorded run: resuming it, forking it, and editing a message."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from glossogen.catalog.scenarios import load_scenario
from glossogen.models.event import Reconfigured, SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import read_environment
from glossogen.providers.gate import Gate
from glossogen.providers.projection import CostEstimate
from glossogen.runs.edits import estimate_edit, fork_at_message
from glossogen.runs.forks import Fork, Replacement, plan_fork
from glossogen.runs.opening import require_replayable
from glossogen.runs.options import RunOptions
from glossogen.runs.remaining_cost import estimate_fork, estimate_resume
from glossogen.runs.seat_assignment import everyone_in
from glossogen.server.caps import SpendingRequest
from glossogen.server.dependencies import RUN, TheRun, TheSite
from glossogen.server.detached import Order
from glossogen.server.launching import Started, capped, require_no_files, started
from glossogen.server.site import Conflict, Site
from glossogen.server.stored import StoredRun
from glossogen.support.errors import InputError
from glossogen.support.text import without_surrogates

router = APIRouter(tags=["a run"])


class ResumeRequest(SpendingRequest):
    """The caps count all that the run has spent. One that is not given stays as it was."""

    round_count: int | None = Field(None, description="A higher one extends the run.")


class Newcomer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent_id: str
    provider: str
    model: str | None = None
    visible_channels: list[str] | None = Field(None, description="The channels whose history it inherits.")
    history_from_round: int | None = None


class _AnyFork(SpendingRequest):
    rounds_after: int | None = Field(None, description="Beyond the first. By default, to the source's end.")
    labels: list[str] = []


class ForkRequest(_AnyFork):
    round_start: int = Field(description="The first round that is played anew.")
    knobs: dict[str, Any] = Field({}, description="Changes from the fork on, by knob.")
    merge_knobs: bool = Field(
        True, description="False: a mapping in `knobs` takes the place of the source's."
    )
    newcomer: Newcomer | None = None


class EditRequest(_AnyFork):
    message_id: str
    text: str = Field(description="What arrives instead. Empty: nothing does.")


@router.post(f"{RUN}/resume")
def resume_run(site: TheSite, stored: TheRun, request: ResumeRequest) -> Started:
    """Go on with a paused or killed run, perhaps under a higher cap, or add rounds to any."""
    options = _resume_options(site, stored, request)
    return started(Order(site.runs_dir, options, site.total_cap, resume=stored.folder))


@router.post(f"{RUN}/resume/estimate")
def estimate_resuming(site: TheSite, stored: TheRun, request: ResumeRequest) -> CostEstimate:
    """Check the request, and estimate what the rest of the run would cost. Nothing is started."""
    options = _resume_options(site, stored, request)
    return estimate_resume(stored.folder, options, site.runs_dir, read_environment())


@router.post(f"{RUN}/fork", status_code=201)
def fork_run(site: TheSite, stored: TheRun, request: ForkRequest) -> Started:
    """Play the run anew from a round, with other knobs or a newcomer in one seat."""
    return _start_fork(site, *_asked_fork(site, stored, request))


@router.post(f"{RUN}/fork/estimate")
def estimate_forking(site: TheSite, stored: TheRun, request: ForkRequest) -> CostEstimate:
    """Check the request, and estimate what the fork would cost. Nothing is started."""
    return estimate_fork(*_asked_fork(site, stored, request), site.runs_dir, read_environment())


@router.post(f"{RUN}/edit-message", status_code=201)
def edit_message(site: TheSite, stored: TheRun, request: EditRequest) -> Started:
    """Play the run anew from a message, which now arrives as `text`."""
    return _start_fork(site, *_asked_edit(site, stored, request))


@router.post(f"{RUN}/edit-message/estimate")
def estimate_editing(site: TheSite, stored: TheRun, request: EditRequest) -> CostEstimate:
    """Check the request, and estimate what the edited run would cost. Nothing is started."""
    fork, options = _asked_edit(site, stored, request)
    return estimate_edit(fork, 1, options, read_environment())


def _resume_options(site: Site, stored: StoredRun, request: ResumeRequest) -> RunOptions:
    if stored.is_live:
        raise Conflict(f"{stored.id} is running already.")
    run = stored.read()
    require_replayable(run)
    settings = run.settings
    rounds = request.round_count or settings.scenario_config["round_count"]
    if run.status == "scenario_complete" and rounds == settings.scenario_config["round_count"]:
        raise Conflict(f"{stored.id} is complete. More rounds than {rounds} extend it.")
    everyone = _still_to_play(run, settings, run.players())
    options = RunOptions(knobs={"round_count": rounds}, prices=request.prices)
    options = capped(site, request, options, everyone, run.started.model, settings.limits)
    limits = options.limits(settings.limits, run.started.model, [])
    if reason := Gate(limits, [Spend.of_run(run)]).cap_reached:
        raise InputError(reason)
    return options


def _asked_fork(site: Site, source: StoredRun, request: ForkRequest) -> tuple[Fork, RunOptions]:
    require_no_files(source.read().started.scenario_name, request.knobs)
    replacement = Replacement(**request.newcomer.model_dump()) if request.newcomer else None
    fork = Fork(source.folder, request.round_start, request.rounds_after, replacement)
    options = RunOptions(knobs=request.knobs, merge_knobs=request.merge_knobs)
    return fork, _fork_options(site, source, fork, request, options)


def _asked_edit(site: Site, source: StoredRun, request: EditRequest) -> tuple[Fork, RunOptions]:
    fork = fork_at_message(source.folder, request.message_id, request.text, request.rounds_after)
    return fork, _fork_options(site, source, fork, request, RunOptions())


def _fork_options(
    site: Site, source: StoredRun, fork: Fork, request: _AnyFork, options: RunOptions
) -> RunOptions:
    options = replace(options, labels=list(map(without_surrogates, request.labels)), prices=request.prices)
    copied, forked = plan_fork(fork, options, read_environment())
    players = copied.players() | ({forked.swap.agent_id: forked.swap.player} if forked.swap else {})
    own_model, earlier = (forked.swap or copied.started).model, source.read().settings.limits
    return capped(site, request, options, _still_to_play(copied, forked, players), own_model, earlier)


def _start_fork(site: Site, fork: Fork, options: RunOptions) -> Started:
    new = started(Order(site.runs_dir, options, site.total_cap, fork=fork))
    return new if new.seats else new.model_copy(update={"page": f"{new.page}/fork"})


def _still_to_play(
    run: Recording, settings: SimulationStarted | Reconfigured, players: dict[str, ModelRef]
) -> list[ModelRef]:
    scenario_class = load_scenario(run.started.scenario_name)
    scenario = scenario_class(scenario_class.knobs_class().model_validate(settings.scenario_config))
    return everyone_in(scenario, players, run.events[-1].round_number)
