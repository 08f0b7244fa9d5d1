"""Starting a run on request: checked here, capped, and played by a process that outlives the server."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from threading import Thread
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match
from pydantic import BaseModel, Field

from glossogen.catalog.config import COMMAND_LINE
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.models.values import EXTERNAL
from glossogen.providers.endpoints import read_environment
from glossogen.providers.projection import CostEstimate
from glossogen.runs.estimate import estimate_cost
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.server.caps import SpendingRequest, capped_limits
from glossogen.server.scenarios import DEFAULT_PRESET
from glossogen.server.site import Site
from glossogen.server.stored import page_of
from glossogen.support.errors import InputError, NoVerdictError, unknown_name
from glossogen.support.text import without_surrogates


class RunRequest(SpendingRequest):
    scenario: str
    preset: str = Field(DEFAULT_PRESET, description="One of the scenario's presets. Never a file.")
    knobs: dict[str, Any] = Field({}, description="Changes to the preset, by knob.")
    provider: str | None = Field(None, description="With no provider and model, the reference team plays.")
    model: str | None = None
    labels: list[str] = []


class Started(BaseModel):
    run_id: str
    page: str
    max_cost: float | None
    max_tokens: int | None


def estimate_run(site: Site, request: RunRequest) -> CostEstimate:
    """Every check that starting it would make, and what it might cost."""
    return estimate_cost(_checked(site, request)[1])


def start_run(site: Site, request: RunRequest) -> Started:
    """Returns once the run's log has begun. Raises `InputError` with every problem, and starts nothing."""
    options, _ = _checked(site, request)
    order = {"runs_dir": str(site.runs_dir), "options": asdict(options)}
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "glossogen.server.detached"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    Thread(target=process.wait, daemon=True).start()
    assert process.stdin
    assert process.stdout
    with process.stdin, process.stdout:
        process.stdin.write(json.dumps(order).encode())
        process.stdin.close()
        answer = json.loads(process.stdout.readline() or '{"error": "its process ended without a word."}')
    if "error" in answer:
        raise NoVerdictError(f"the run could not be started: {answer['error']}")
    run_id = answer["run_id"]
    return Started(
        run_id=run_id, page=page_of(run_id), max_cost=options.max_cost, max_tokens=options.max_tokens
    )


def _checked(site: Site, request: RunRequest) -> tuple[RunOptions, RunPlan]:
    scenario = load_scenario(request.scenario)
    presets = presets_of(scenario)
    if request.preset not in presets:
        raise InputError(unknown_name("preset", request.preset, presets))
    if problems := list(_beyond_the_schema(request.knobs, scenario.knobs_class().model_json_schema())):
        raise InputError(*problems)
    options = RunOptions(
        scenario=request.scenario,
        config=request.preset,
        knobs=request.knobs,
        provider=request.provider,
        model=request.model,
        labels=[without_surrogates(label) for label in request.labels],
        prices=request.prices,
    )
    environment = read_environment()
    try:
        options = _capped(site, request, options, environment)
        return options, plan_run(options, environment)
    except InputError as error:
        raise InputError(*(each.removeprefix(f"{COMMAND_LINE}: ") for each in error.problems)) from error


def _beyond_the_schema(knobs: Mapping[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    """A knob may read a file when given text in place of its value, so text must fit the schema exactly."""
    no_paths = FormatChecker(formats=())
    for name in ("path", "file-path", "directory-path"):
        no_paths.checks(name)(lambda value: not isinstance(value, str))
    validator = Draft202012Validator(schema, format_checker=no_paths)
    for name, value in knobs.items():
        if name not in schema["properties"]:
            yield unknown_name("knob", name, schema["properties"])
        elif '"' in json.dumps(value):
            own = validator.evolve(schema=schema["properties"][name])
            if fault := best_match(own.iter_errors(value)):
                yield f"{name}: {fault.message[:200]}. Give the value itself; a server reads no file for it."


def _capped(
    site: Site, request: RunRequest, options: RunOptions, environment: Mapping[str, str]
) -> RunOptions:
    plan = plan_run(options, environment)
    if any(each.provider == EXTERNAL for each in plan.everyone()):
        raise InputError("an external seat needs a terminal to show its address: use glossogen run.")
    limits = capped_limits(site, request, plan.everyone(), plan.started.model)
    return replace(options, max_cost=limits.max_cost, max_tokens=limits.max_tokens)
