"""The REST routes, at the paths of GlossoGen 0.5. Their docstrings are the OpenAPI descriptions."""

import asyncio
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict

from glossogen.evaluation.report import EvaluationReport
from glossogen.experiments.analysis.cells import Analysis
from glossogen.experiments.analysis.fields import Fields
from glossogen.experiments.analysis.rows import fields_in
from glossogen.gym.calibration import Calibration, calibrate
from glossogen.gym.gate import GateStatus, gate_statuses
from glossogen.gym.report import Report, build_report
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue, settle
from glossogen.gym.trial import Outcome, Trial
from glossogen.journal.atif import trajectory
from glossogen.journal.threads import ThreadFormat, export_thread
from glossogen.providers.projection import CostEstimate
from glossogen.server import annotating, continuing, launching, listing, measuring, scenarios
from glossogen.server.analysing import AnalysisRequest, FieldsRequest
from glossogen.server.annotating import Labels
from glossogen.server.dependencies import RUN, TheRun, TheSite, as_download
from glossogen.server.site import NotFound
from glossogen.server.streaming import event_stream
from glossogen.server.views.shareable import as_served

_CHUNK_BYTES = 2**16


def _only_local(group_slug: str) -> None:
    if group_slug != "local":
        raise NotFound(f"there is no group {group_slug[:80]!r}: the only one is 'local'.")


router = APIRouter(prefix="/api/g/{group_slug}", dependencies=[Depends(_only_local)])
router.include_router(annotating.router)
router.include_router(continuing.router)


class ReportBody(EvaluationReport):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns about a body that is built late.


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    passed: bool
    note: str = ""
    seen_as: Outcome | None = None


@router.get("/scenarios", tags=["scenarios"])
def list_scenarios() -> dict[str, Any]:
    """Every installed scenario, with its seats, presets, knob schema and README."""
    return scenarios.scenarios()


@router.get("/scenarios/{scenario_name}", tags=["scenarios"])
def get_scenario(scenario_name: str) -> dict[str, Any]:
    return scenarios.scenario(scenario_name)


@router.get("/scenarios/{scenario_name}/filterable-knobs", tags=["scenarios"])
def get_filterable_knobs(scenario_name: str) -> dict[str, Any]:
    """The names that `knob=` can compare, each with its value in the first preset."""
    return {"knobs": scenarios.filterable_knobs(scenario_name)}


@router.get("/scenarios/{scenario_name}/knobs/{knobs_name}", tags=["scenarios"])
def get_preset(scenario_name: str, knobs_name: str) -> dict[str, Any]:
    return {"name": knobs_name, "knobs": scenarios.preset(scenario_name, knobs_name)}


@router.get("/runs", tags=["runs"])
def list_runs(site: TheSite, asked: Annotated[listing.PagedFilter, Query()]) -> dict[str, Any]:
    """The newest first, a page at a time."""
    return listing.list_runs(site, asked)


@router.post("/runs", status_code=201, tags=["runs"])
def start_run(site: TheSite, request: launching.RunRequest) -> launching.Started:
    """Start a run under a spend cap. It goes on if the server stops."""
    return launching.start_run(site, request)


@router.post("/runs/estimate", tags=["runs"])
def estimate_run(site: TheSite, request: launching.RunRequest) -> CostEstimate:
    """Make every check that starting this run would, and estimate its cost. Nothing is started."""
    return launching.estimate_run(site, request)


@router.get("/branches", tags=["runs"])
def list_branches(site: TheSite) -> dict[str, Any]:
    """Every fork, with its lineage."""
    return {"runs": listing.forks_of(site)}


@router.get("/labels", tags=["runs"])
def list_labels(site: TheSite) -> Labels:
    return Labels(labels=sorted({label for run in listing.index_of(site).runs for label in run.labels}))


@router.post("/runs/analysis/fields", tags=["analysis"])
def analysis_fields(site: TheSite, request: FieldsRequest) -> Fields:
    """What these runs can be grouped by and measured with."""
    return fields_in(request.rows(listing.index_of(site).runs))


@router.post("/runs/analysis/query", tags=["analysis"])
def analysis_query(site: TheSite, request: AnalysisRequest) -> Analysis:
    """What `glossogen analyze --json` gives."""
    return request.answer(listing.index_of(site).runs)


@router.get(RUN, tags=["a run"])
def get_run(
    stored: TheRun, events: bool = True, round_number: Annotated[int | None, Query(alias="round")] = None
) -> dict[str, Any]:
    """What `glossogen show --json` gives, with the run's knobs, labels and note."""
    return stored.described(lambda event: events and round_number in (None, event.round_number))


@router.delete(RUN, status_code=204, tags=["a run"])
def delete_run(stored: TheRun) -> None:
    """For good. A live run must be stopped first."""
    stored.delete()


@router.get(f"{RUN}/events", response_class=StreamingResponse, tags=["a run"])
def stream_events(
    stored: TheRun,
    after: Annotated[int, Query(ge=-1)] = -1,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> StreamingResponse:
    """Server-sent events, each with its `seq` as id, and then one named `end` once the run has stopped."""
    stored.read()  # A damaged log is refused while there is still a status to say so with.
    stream = event_stream(stored, after if last_event_id is None else last_event_id)
    return StreamingResponse(stream, media_type="text/event-stream")


@router.post(f"{RUN}/stop", status_code=204, tags=["a run"])
def stop_run(stored: TheRun, wait: bool = True) -> None:
    """Pause a run that a server started, once the replies in flight are in. A second stop abandons them."""
    stored.stop(wait=wait)


@router.get(f"{RUN}/evaluation", tags=["a run"])
def get_evaluation(stored: TheRun) -> EvaluationReport:
    """With no measurements, until the run has been evaluated."""
    return stored.evaluation()


@router.put(f"{RUN}/evaluation", tags=["a run"])
def put_evaluation(stored: TheRun, report: ReportBody) -> EvaluationReport:
    """Replace the run's report."""
    stored.set_evaluation(report)
    return report


@router.post(f"{RUN}/evaluate", tags=["a run"])
def evaluate_run(site: TheSite, stored: TheRun, request: measuring.EvaluationRequest) -> measuring.Evaluation:
    """Answers once the metrics are in the report."""
    return asyncio.run(measuring.evaluate(site, stored, request))


@router.get(RUN + "/agents/{agent_id}/thread", tags=["a run"])
def get_thread(
    stored: TheRun,
    agent_id: str,
    before: Annotated[int | None, Query(alias="round", description="Stop before this round.")] = None,
    thread_format: Annotated[ThreadFormat | None, Query(alias="format")] = None,
    include_thinking: bool = False,
    flatten_tools: bool = False,
) -> dict[str, Any]:
    """A seat's conversation, as the body of a request to a model."""
    return export_thread(
        stored.read(),
        agent_id,
        before,
        thread_format,
        include_thinking=include_thinking,
        flatten_tools=flatten_tools,
    )


@router.get(RUN + "/agents/{agent_id}/atif", tags=["a run"])
def get_atif(
    stored: TheRun,
    agent_id: str,
    before: Annotated[int | None, Query(alias="round", description="Stop before this round.")] = None,
    generation: Annotated[int | None, Query(description="Which occupant: 1 is the first.")] = None,
) -> dict[str, Any]:
    """The ATIF trajectory of one occupant of a seat: by default, the latest."""
    return trajectory(stored.read(), stored.folder, agent_id, before, generation)


@router.get(f"{RUN}/export/zip", response_class=StreamingResponse, tags=["a run"])
def export_zip(stored: TheRun) -> StreamingResponse:
    """The run's folder. Unpacked in a runs folder, it is a run there."""

    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as archive:
            stored.write_zip(archive)
            archive.seek(0)
            yield from iter(lambda: archive.read(_CHUNK_BYTES), b"")

    return StreamingResponse(chunks(), media_type="application/zip", headers=as_download(stored, ".zip"))


Label = Annotated[str | None, Query(description="Or a batch id.")]


def _trials(site: TheSite, label: Label = None) -> list[Trial]:
    return as_served(site, Results(site.results_dir).trials(label))


Trials = Annotated[list[Trial], Depends(_trials)]


@router.get("/gym/results", tags=["gym"])
def gym_results(trials: Trials, k: Annotated[int, Query(ge=1)] = 3) -> Report:
    """What `glossogen gym report --json` gives."""
    return build_report(trials, k)


@router.get("/gym/gate", tags=["gym"])
def gym_gate(trials: Trials) -> list[GateStatus]:
    """Each agent's latest attempt."""
    return gate_statuses(trials)


@router.get("/gym/calibration", tags=["gym"])
def gym_calibration(trials: Trials) -> list[Calibration]:
    return calibrate(trials)


@router.get("/gym/trials", tags=["gym"])
def gym_trials(
    trials: Trials,
    to_review: bool = False,
    start: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> dict[str, Any]:
    """The oldest first, each with its reply and the reasons for its outcome."""
    chosen = review_queue(trials) if to_review else trials
    return {"trials": chosen[start : start + limit], "total": len(chosen)}


@router.post("/gym/trials/{trial_id}/review", tags=["gym"])
def review_trial(
    site: TheSite, trial_id: str, verdict: Verdict, label: Label = None, demo: bool = False
) -> Trial:
    """Give a person's verdict on a trial. The one that it replaces is kept in its history.

    With `seen_as`, it is refused if the outcome has changed from that. `demo` is for a trial of `gym demo`.
    """
    results = Results(site.demo_results_dir if demo else site.results_dir)
    if all(trial.trial_id != trial_id for trial in results.trials(label)):
        raise NotFound(f"there is no trial {trial_id[:80]!r}.")
    return settle(results, trial_id, passed=verdict.passed, note=verdict.note, seen_as=verdict.seen_as)
