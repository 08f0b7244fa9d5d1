"""Starting a run on request: checked here, capped, and played by a process that outlives the server."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match
from pydantic import BaseModel, Field

from glossogen.authoring.knobs import BaseKnobs
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.models.values import EXTERNAL, PERSON, ModelRef, RunLimits
from glossogen.providers.endpoints import read_environment
from glossogen.providers.projection import CostEstimate
from glossogen.runs.estimate import estimate_cost, with_cap_warnings
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.runs.seat_folder import SeatFolder
from glossogen.server.caps import SpendingRequest, capped_limits
from glossogen.server.detached import Order, launch
from glossogen.server.scenarios import DEFAULT_PRESET
from glossogen.server.site import Site
from glossogen.server.stored import page_of
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import without_surrogates


class RunRequest(SpendingRequest):
    scenario: str
    preset: str = Field(DEFAULT_PRESET, description="One of the scenario's presets. Never a file.")
    knobs: dict[str, Any] = Field({}, description="Changes to the preset, by knob.")
    merge_knobs: bool = Field(
        True, description="False: a mapping in `knobs` takes the place of the preset's."
    )
    provider: str | None = Field(None, description="With no provider and model, the reference team plays.")
    model: str | None = None
    people: list[str] = Field([], description="The seats that people play, each in a browser.")
    labels: list[str] = []


class Started(BaseModel):
    run_id: str
    page: str
    max_cost: float | None
    max_tokens: int | None
    seats: dict[str, str] = Field({}, description="The path to send to each person, by seat.")


def estimate_run(site: Site, request: RunRequest) -> CostEstimate:
    """Every check that starting it would make, and what it might cost."""
    plan = _checked(site, request)[1]
    return with_cap_warnings(estimate_cost(plan, site.runs_dir), plan.started.limits)


def start_run(site: Site, request: RunRequest) -> Started:
    """Returns once the run's log has begun. Raises `InputError` with every problem, and starts nothing."""
    options, _ = _checked(site, request)
    return started(Order(site.runs_dir, options, site.total_cap))


def started(order: Order) -> Started:
    run_id, options = launch(order), order.options
    return Started(
        run_id=run_id,
        page=page_of(run_id),
        max_cost=options.max_cost,
        max_tokens=options.max_tokens,
        seats={each.seat_id: each.link for each in SeatFolder.all_in(order.runs_dir / run_id)},
    )


def _checked(site: Site, request: RunRequest) -> tuple[RunOptions, RunPlan]:
    presets = presets_of(load_scenario(request.scenario))
    if request.preset not in presets:
        raise InputError(unknown_name("preset", request.preset, presets))
    require_no_files(request.scenario, request.knobs)
    options = RunOptions(
        scenario=request.scenario,
        config=request.preset,
        knobs=request.knobs | {f"agents.{seat_id}.provider": PERSON for seat_id in request.people},
        merge_knobs=request.merge_knobs,
        provider=request.provider,
        model=request.model,
        labels=[without_surrogates(label) for label in request.labels],
        prices=request.prices,
    )
    environment = read_environment()
    plan = plan_run(options, environment)
    options = capped(site, request, options, plan.everyone(), plan.started.model)
    return options, plan_run(options, environment)


def capped(
    site: Site,
    request: SpendingRequest,
    options: RunOptions,
    everyone: Iterable[ModelRef],
    own_model: str,
    earlier: RunLimits | None = None,
) -> RunOptions:
    everyone = list(everyone)
    if any(each.provider == EXTERNAL for each in everyone):
        raise InputError("an external seat needs a terminal to show its address. Start this from one.")
    limits = capped_limits(site, request, everyone, own_model, earlier)
    return replace(options, max_cost=limits.max_cost, max_tokens=limits.max_tokens)


def require_no_files(scenario_name: str, knobs: Mapping[str, Any]) -> None:
    """Every other mistake in a knob is left to the checks that the command line makes."""
    schema = load_scenario(scenario_name).knobs_class().model_json_schema()
    if problems := list(_beyond_the_schema(knobs, schema)):
        raise InputError(*problems)


def _beyond_the_schema(knobs: Mapping[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    """A scenario's own knob may read a file when given text, so its text must fit the schema exactly."""
    no_paths = FormatChecker(formats=())
    for name in ("path", "file-path", "directory-path"):
        no_paths.checks(name)(lambda value: not isinstance(value, str))
    validator = Draft202012Validator(schema, format_checker=no_paths)
    for name, value in knobs.items():
        if name not in schema["properties"]:
            yield unknown_name("knob", name, schema["properties"])
        elif name not in BaseKnobs.model_fields and '"' in json.dumps(value):
            own = validator.evolve(schema=schema["properties"][name])
            if fault := best_match(own.iter_errors(value)):
                place = ".".join(map(str, [name, *fault.absolute_path]))
                yield f"{place}: {fault.message[:200]}. Give the value itself; a server reads no file for it."
