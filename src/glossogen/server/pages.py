"""The routes of the web pages."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from glossogen.experiments.analysis.selection import Page, page
from glossogen.gym.results import Results, labelled
from glossogen.models.values import BUILTIN, BUILTIN_TEAMS, MODEL_PROVIDERS
from glossogen.server import reports, scenarios
from glossogen.server.analysing import AnalysisRequest
from glossogen.server.dependencies import RUN, TheRun, TheSite, as_download
from glossogen.server.listing import PagedFilter, RunFilter, index_of
from glossogen.server.rendering import render
from glossogen.server.site import NotFound, Site
from glossogen.server.stored import StoredRun
from glossogen.server.views.compare import CompareView, name_of
from glossogen.server.views.dictionary import DictionaryView
from glossogen.server.views.gym import GymView
from glossogen.server.views.knob_form import knob_fields
from glossogen.server.views.run import ROUNDS_A_PAGE, RunView
from glossogen.server.views.runs import choices_in, differences_among, strip_of
from glossogen.support.errors import InputError

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_TRIALS_A_PAGE = 40
_LEADING_KNOBS = ("round_count", "seed")


def html(site: Site, template: str, /, **variables: object) -> str:
    return render(template, can_write=not site.read_only, **variables)


@router.get("/")
def runs(site: TheSite, asked: Annotated[PagedFilter, Query()]) -> str:
    index, problems = index_of(site), []
    try:
        chosen = asked.chosen(index.runs)
        shown = page(chosen, asked.cursor, asked.limit)
    except InputError as error:
        chosen, shown, problems = [], Page([], 0, None), error.problems
    return html(
        site,
        "runs.html",
        index=index,
        asked=asked,
        query=urlencode(
            asked.model_dump(include=set(RunFilter.model_fields), exclude_defaults=True), doseq=True
        ),
        choices=choices_in(index.runs),
        page=shown,
        problems=problems,
        spent=sum(run.cost_usd or 0 for run in chosen),
        forks=Counter(run.lineage.source_run_id for run in index.runs if run.lineage),
        strip_of=strip_of,
        differences=differences_among(shown.runs),
    )


@router.get("/compare")
def compare(site: TheSite, asked: Annotated[AnalysisRequest, Query()]) -> str:
    found = index_of(site).runs
    view, choices = CompareView(found, asked), choices_in(found)
    return html(site, "compare.html", view=view, choices=choices, has_runs=bool(found), name_of=name_of)


@router.get(RUN)
def run(
    site: TheSite,
    stored: TheRun,
    asked: Annotated[str, Query(alias="from", pattern=r"^([0-9]{1,9}|latest)?$")] = "",
) -> str:
    view = RunView(stored)
    return html(site, "run.html", view=view, shown=view.page(asked), asked_from=asked)


@router.get(f"{RUN}/lexicon")
def lexicon(site: TheSite, stored: TheRun) -> str:
    """The dictionary and the glosses. They are fetched after the page, which need not wait for them."""
    return html(site, "dictionary.html", language=DictionaryView(stored.read()))


@router.get(f"{RUN}/fork")
def fork(
    site: TheSite, stored: TheRun, first: Annotated[int | None, Query(alias="from", ge=1)] = None
) -> str:
    view = RunView(stored)
    if not view.lineage:
        raise NotFound(f"{stored.id} is not a fork.")
    source = RunView(StoredRun.find(site.runs_dir, view.lineage.source_run_id))
    first = first or view.lineage.round_start
    last = max(view.transcript.last_round, source.transcript.last_round)
    numbers = range(first, min(first + ROUNDS_A_PAGE, last + 1))
    return html(site, "fork.html", fork=view, source=source, numbers=numbers, more=numbers.stop <= last)


@router.get(f"{RUN}/report")
def run_report(stored: TheRun) -> HTMLResponse:
    return HTMLResponse(reports.run_report(stored), headers=as_download(stored, ".html"))


@router.get("/scenarios")
def all_scenarios(site: TheSite) -> str:
    return html(site, "scenarios.html", **scenarios.scenarios())


@router.get("/scenarios/{name}")
def scenario(site: TheSite, name: str, preset: str | None = None) -> str:
    described = scenarios.scenario(name)
    preset = (preset or next(iter(described["presets"]))).removesuffix(".json")
    return html(
        site,
        "scenario.html",
        site=site,
        scenario=described,
        preset=preset,
        fields=list(knob_fields(described["knobs_schema"], scenarios.preset(name, preset))),
        leading=[*_LEADING_KNOBS, *described["own_knobs"]],
        providers=[BUILTIN, *MODEL_PROVIDERS],
        teams=BUILTIN_TEAMS,
    )


@router.get("/gym")
def gym(site: TheSite, request: Request, label: str = "", start: Annotated[int, Query(ge=0)] = 0) -> str:
    every = Results(site.results_dir).trials()
    trials = labelled(every, label) if label else every
    listed, filters = trials[::-1], {}
    for name, field in (("agent", "target"), ("scenario", "scenario_id"), ("outcome", "outcome")):
        chosen = request.query_params.get(name)
        filters[name] = sorted({getattr(trial, field) for trial in trials}), chosen
        listed = [trial for trial in listed if not chosen or getattr(trial, field) == chosen]
    return html(
        site,
        "gym.html",
        view=GymView(trials),
        label=label,
        labels=list(dict.fromkeys(trial.label or trial.batch_id for trial in reversed(every))),
        filters=filters,
        listed=listed,
        start=start,
        most=_TRIALS_A_PAGE,
        older=f"?{request.url.include_query_params(start=start + _TRIALS_A_PAGE).query}",
    )


@router.get("/gym/report")
def gym_report(site: TheSite, label: str = "") -> HTMLResponse:
    report = reports.gym_report(Results(site.results_dir).trials(label or None))
    return HTMLResponse(report, headers={"Content-Disposition": 'attachment; filename="gym.html"'})
