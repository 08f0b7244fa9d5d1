"""The routes of the web pages."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, Response

from glossogen.catalog.scenarios import load_scenario
from glossogen.experiments.analysis.selection import Page, page
from glossogen.models.values import BUILTIN, BUILTIN_TEAMS, MODEL_PROVIDERS, PERSON
from glossogen.runs.fork_copies import find_message
from glossogen.runs.opening import require_replayable
from glossogen.runs.resume_changes import with_defaults
from glossogen.server import reports, scenarios
from glossogen.server.analysing import QuestionOnAPage
from glossogen.server.dependencies import RUN, TheRun, TheSite, as_download
from glossogen.server.listing import RunFilter, RunsOnAPage, index_of
from glossogen.server.rendering import html
from glossogen.server.site import Conflict
from glossogen.server.views.compare import CompareView
from glossogen.server.views.dictionary import DictionaryView
from glossogen.server.views.fork import ForkView
from glossogen.server.views.form_fields import knob_fields
from glossogen.server.views.run import RunView
from glossogen.server.views.runs import choices_in, differences_among, strip_of
from glossogen.support.errors import InputError

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_LEADING_KNOBS = ("round_count", "seed", "agent_model_settings")
_PROVIDERS = (BUILTIN, *MODEL_PROVIDERS, PERSON)


@router.get("/")
def runs(site: TheSite, asked: Annotated[RunsOnAPage, Query()]) -> str:
    index, problems = index_of(site), []
    selection = asked.model_dump(include=set(RunFilter.model_fields), exclude_defaults=True)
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
        query=urlencode(selection | {"where": asked.where}, doseq=True),
        compared=urlencode(
            {"run_id": [run.run_id for run in chosen]} if asked.where else selection, doseq=True
        ),
        choices=choices_in(index.runs),
        page=shown,
        problems=problems,
        spent=sum(run.cost_usd or 0 for run in chosen),
        forks=Counter(run.lineage.source_run_id for run in index.runs if run.lineage),
        known={run.run_id for run in index.runs},
        strip_of=strip_of,
        differences=differences_among(shown.runs),
    )


@router.get("/compare")
def compare(site: TheSite, asked: Annotated[QuestionOnAPage, Query()]) -> str:
    index = index_of(site)
    view, choices = CompareView(index.runs, asked), choices_in(index.runs)
    return html(
        site,
        "compare.html",
        view=view,
        choices=choices,
        has_runs=bool(index.runs),
        unreadable=index.unreadable,
    )


@router.get(RUN)
def run(
    site: TheSite,
    stored: TheRun,
    request: Request,
    asked: Annotated[str, Query(alias="from", pattern=r"^([0-9]{1,9}|latest)?$")] = "",
    seat: str = "",
    since: Annotated[int | None, Query(ge=1)] = None,
    known: str | None = None,
) -> Response:
    """An open page sends the version `known` to it, and asks for every round `since` one that it has."""
    if (version := stored.version) == known:
        return Response(status_code=204)

    def drawn_from(view: RunView) -> HTMLResponse:
        shown = drawn = view.page(asked)
        if since:
            shown, drawn = (range(first, view.transcript.last_round + 1) for first in (shown.start, since))
        chosen = [each for each in view.occupants if each.key == seat]
        return HTMLResponse(
            html(
                site,
                "run.html",
                view=view,
                version=version,
                origin=str(request.base_url).rstrip("/"),
                needs_token=request.app.state.needs_token,
                shown=shown,
                drawn=drawn,
                chosen=chosen,
            )
        )

    # The request for the dictionary follows the page, and checks the events that the page does not show.
    # A seat's conversation needs nearly all of them, so skimming would save it nothing.
    try:
        return drawn_from(RunView(stored, skim=not seat))
    except ValueError:
        return drawn_from(RunView(stored))  # It says which line is damaged.


@router.get(f"{RUN}/lexicon")
def lexicon(site: TheSite, stored: TheRun) -> str:
    """The dictionary and the glosses. They are fetched after the page, which need not wait for them."""
    return html(site, "dictionary.html", language=DictionaryView(stored.read()))


@router.get(f"{RUN}/fork")
def fork(
    site: TheSite,
    stored: TheRun,
    first: Annotated[int | None, Query(alias="from", ge=1)] = None,
    known: str | None = None,
) -> Response:
    if (version := stored.version) == known:
        return Response(status_code=204)
    return HTMLResponse(html(site, "fork.html", pair=ForkView(site.runs_dir, stored, first), version=version))


@router.get(f"{RUN}/new-fork")
def new_fork(
    site: TheSite, stored: TheRun, first: Annotated[int, Query(alias="round")] = 2, message: str = ""
) -> str:
    """The form that forks a run at a round, or at a `message` that it edits."""
    if site.read_only:
        raise Conflict("this server is read-only.")
    view = RunView(stored)
    require_replayable(view.run)
    name = view.run.started.scenario_name
    values = with_defaults(load_scenario(name), view.run.settings.scenario_config)
    del values["round_count"]
    return html(
        site,
        "new_fork.html",
        view=view,
        first=first,
        sent=find_message(view.run, message) if message else None,
        knobs=list(knob_fields(scenarios.scenario(name)["knobs_schema"], values)),
        providers=_PROVIDERS,
        teams=BUILTIN_TEAMS,
    )


@router.get(f"{RUN}/report")
def run_report(stored: TheRun) -> HTMLResponse:
    return HTMLResponse(reports.run_report(stored), headers=as_download(stored, ".html"))


@router.get("/scenarios")
def all_scenarios(site: TheSite) -> str:
    return html(site, "scenarios.html", **scenarios.scenarios())


@router.get("/scenarios/{name}")
def scenario(site: TheSite, name: str, preset: str | None = None, changes: str = "{}") -> str:
    """An open page sends its `changes` to the knobs, which may change the seats."""
    described = scenarios.scenario(name)
    preset = (preset or next(iter(described["presets"]))).removesuffix(".json")
    return html(
        site,
        "scenario.html",
        scenario=described,
        preset=preset,
        fields=list(knob_fields(described["knobs_schema"], scenarios.preset(name, preset))),
        leading=[*_LEADING_KNOBS, *described["own_knobs"]],
        seats=scenarios.seats_of(name, preset, changes),
        providers=_PROVIDERS,
        teams=BUILTIN_TEAMS,
    )
