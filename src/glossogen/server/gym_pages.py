"""The routes of the gym's dashboard."""

from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from glossogen.gym.results import Results, labelled
from glossogen.gym.trial import Trial
from glossogen.server import reports
from glossogen.server.dependencies import TheSite
from glossogen.server.rendering import html
from glossogen.server.site import Site
from glossogen.server.views.gym import GymView, size_in_words, uses_of
from glossogen.server.views.shareable import as_served

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_TRIALS_A_PAGE = 40
_FILTERS: dict[str, Callable[[Trial], Sequence[str]]] = {
    "agent": lambda trial: [trial.target],
    "scenario": lambda trial: [trial.scenario_id],
    "tier": lambda trial: [trial.tier],
    "size": lambda trial: [size_in_words(trial.size)],
    "use": uses_of,
    "strategy": lambda trial: trial.strategies,
    "outcome": lambda trial: [trial.outcome],
}

Start = Annotated[int, Query(ge=0)]


@router.get("/gym")
def gym(site: TheSite, request: Request, label: str = "", start: Start = 0, queue_start: Start = 0) -> str:
    every, is_demo = _trials_to_show(site)
    trials = labelled(every, label) if label else every
    listed, filters = trials[::-1], {}
    for name, values_of in _FILTERS.items():
        chosen = request.query_params.get(name)
        filters[name] = sorted({value for trial in trials for value in values_of(trial)}), chosen
        listed = [trial for trial in listed if not chosen or chosen in values_of(trial)]
    return html(
        site,
        "gym.html",
        view=GymView(trials, every, label),
        is_demo=is_demo,
        labels=list(dict.fromkeys(trial.label or trial.batch_id for trial in reversed(every))),
        filters=filters,
        listed=listed,
        start=start,
        queue_start=queue_start,
        most=_TRIALS_A_PAGE,
        link_with=lambda **changes: f"?{request.url.include_query_params(**changes).query}",
    )


@router.get("/gym/report")
def gym_report(site: TheSite, label: str = "") -> HTMLResponse:
    every, _ = _trials_to_show(site)
    report = reports.gym_report(labelled(every, label) if label else every, every, label)
    return HTMLResponse(report, headers={"Content-Disposition": 'attachment; filename="gym.html"'})


def _trials_to_show(site: Site) -> tuple[list[Trial], bool]:
    """Those of `gym demo`, until there are others."""
    own = Results(site.results_dir).trials()
    return (as_served(site, own), False) if own else (Results(site.demo_results_dir).trials(), True)
