"""Checking every run of a sweep before any starts."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Any, Literal, get_args

from glossogen.catalog.config import COMMAND_LINE
from glossogen.evaluation import registry
from glossogen.evaluation.context import MetricRunOptions
from glossogen.evaluation.metric import grouped
from glossogen.evaluation.scenario_evaluation_runner import named_judge
from glossogen.experiments.analysis.digest import digest_recording
from glossogen.experiments.analysis.fields import run_fields
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.experiments.analysis.selection import superseded_note
from glossogen.experiments.sweep.cells import Draft, Point, draft_fork, draft_run, field_of, points
from glossogen.experiments.sweep.jobs import Job, Scoring
from glossogen.experiments.sweep.spec import SweepSpec, read_spec
from glossogen.models.values import ModelRef, RunLimits, SweepPlace
from glossogen.runs.options import RunOptions
from glossogen.runs.seat_assignment import access_problems
from glossogen.support.documents import Document
from glossogen.support.errors import InputError, unknown_name

MOST_RUNS = 100_000

IfChanged = Literal["stop", "restart", "mix"]
"""What to do about runs that were played before a change to their scenario or preset."""


@dataclass(frozen=True)
class SweepRequest:
    source: Path | Mapping[str, Any]
    runs_dir: Path = Path("runs")
    max_cost: float | None = None
    prices: Sequence[str] = ()
    max_tokens: int | None = None
    if_changed: IfChanged = "stop"
    only_to_price: bool = False


@dataclass(frozen=True)
class Planned:
    """`placeholder` stands for the run in a table until it exists."""

    job: Job
    draft: Draft
    placeholder: IndexedRun


@dataclass
class SweepPlan:
    """`runs` goes seed by seed, so that a sweep that is cut short has covered its cells evenly."""

    spec: SweepSpec
    limits: RunLimits
    runs: list[Planned] = field(default_factory=list)
    models: list[ModelRef] = field(default_factory=list)
    group_by: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_sweep(
    request: SweepRequest, known: Sequence[IndexedRun], environment: Mapping[str, str]
) -> SweepPlan:
    """Raises `InputError` with the problems of every cell."""
    spec, document = read_spec(request.source)
    problems: list[str] = []
    if request.if_changed not in (ways := get_args(IfChanged)):
        problems.append(f"if_changed: {unknown_name('choice', request.if_changed, ways)}")
    settings = RunOptions(
        labels=[f"sweep={spec.name}", *spec.labels],
        max_agent_turns=spec.max_agent_turns,
        patience=spec.patience,
        request_timeout=spec.request_timeout,
        prices=[text if "=" in text or not spec.model else f"{spec.model}={text}" for text in request.prices],
    )
    capped = replace(settings, max_cost=request.max_cost, max_tokens=request.max_tokens).limits(
        RunLimits(), "", problems
    )
    plan = SweepPlan(spec, capped)
    limits = capped.model_copy(
        update={"max_cost": None, "max_tokens": None}
    )  # The caps are the whole sweep's.
    scoring = _scoring(spec, document, limits, problems)
    unplayed = _unplayed_sources(plan, request, known, environment)
    origins = [each.placeholder for each in unplayed.values()] or (
        _sources(plan, known) if spec.fork else spec.seeds or [None]
    )
    if (size := len(origins) * spec.replicas * prod(map(len, spec.grid.values()))) > MOST_RUNS:
        raise InputError(f"{document.name}: {size:,} runs are over the limit of {MOST_RUNS:,} for one sweep.")
    folder = request.source.parent if isinstance(request.source, Path) else Path()
    keys: dict[str, str] = {}
    for origin, point in ((origin, point) for origin in origins for point in points(spec)):
        try:
            if isinstance(origin, IndexedRun):
                title = _title(point | {"source": origin.run_id})
                planned = unplayed.get(origin.run_id)
                draft = draft_fork(
                    spec, point, origin, settings, environment, planned.draft if planned else None
                )
            else:
                point |= {"seed": origin} if spec.seeds else {}
                title, draft = _title(point), draft_run(spec, point, folder, limits, environment)
        except InputError as error:
            problems += (_placed(problem, spec, document) for problem in error.problems)
            continue
        if (first := keys.get(draft.key(1))) is not None:
            # Forks with no newcomer are one control, however many models the grid has.
            if not spec.fork:
                problems.append(
                    f"{document.name}: {first} and {title} are the same run. Use replicas to repeat."
                )
            continue
        keys[draft.key(1)] = title
        models = _models(draft, plan, problems)
        for replica in range(1, spec.replicas + 1):
            place = SweepPlace(
                name=spec.name,
                key=draft.key(replica),
                replica=replica,
                chosen_knobs=sorted(draft.chosen_knobs),
            )
            named = f"{title}, replica {replica}" if spec.replicas > 1 else title
            job = Job(place, named, request.runs_dir.resolve(), draft.start, settings, models, scoring)
            not_yet = {"run_id": named, "status": "not_started", "sweep": place}
            plan.runs.append(Planned(job, draft, digest_recording(draft.opening).model_copy(update=not_yet)))
    called = {*(ref for each in plan.runs for ref in each.job.models), *filter(None, [scoring.judge])}
    plan.models = sorted(called, key=str)
    problems += access_problems(plan.models, None, capped, environment)
    if not problems:
        problems += _price_problems(limits, called)
    if problems:
        raise InputError(*list(dict.fromkeys(problems))[:20])
    plan.group_by, plan.warnings = _group_by(plan, origins), list(dict.fromkeys(plan.warnings))
    return plan


def _scoring(spec: SweepSpec, document: Document, limits: RunLimits, problems: list[str]) -> Scoring:
    options, judge = MetricRunOptions(probe_replicas=spec.probe_replicas), None
    try:
        judge = named_judge(spec.judge.model, spec.judge.provider) if spec.judge else None
        registry.check_request(spec.metrics, options, has_judge=bool(judge))
    except InputError as error:
        for problem in error.problems:
            worded = problem.replace("give --model and --provider", "add judge: {provider: ..., model: ...}")
            problems.append(f"{document.place(('metrics',))}: {_without_flags(worded)}")
    return Scoring(spec.metrics, judge, options, limits)


def _unplayed_sources(
    plan: SweepPlan, request: SweepRequest, known: Sequence[IndexedRun], environment: Mapping[str, str]
) -> dict[str, Planned]:
    """The runs that the file of `fork.of` asks for, so that a whole study can be priced at once."""
    fork, file = plan.spec.fork, request.source
    if not (fork and request.only_to_price and isinstance(file, Path)):
        return {}
    beside = file.parent / f"{fork.of}{file.suffix}"
    if any(run.sweep and run.sweep.name == fork.of for run in known) or not beside.is_file():
        return {}
    spec, _ = read_spec(beside)
    if spec.name != fork.of or spec.fork:
        return {}
    plan.warnings.append(
        f"{fork.of} has not been run. Its runs are taken from {beside}, and are not priced here."
    )
    sources = plan_sweep(SweepRequest(beside, request.runs_dir), known, environment)
    return {each.placeholder.run_id: each for each in sources.runs}


def _sources(plan: SweepPlan, known: Sequence[IndexedRun]) -> list[Any]:
    assert plan.spec.fork
    name, sweeps = plan.spec.fork.of, grouped((run.sweep.name, run) for run in known if run.sweep)
    if name == plan.spec.name:
        raise InputError("fork.of names this sweep itself. Give the fork a name of its own.")
    if name not in sweeps:
        raise InputError(f"fork.of: {unknown_name('sweep', name, sweeps)} Run it first, in this --runs-dir.")
    plan.warnings += superseded_note(known, name)
    sources = [run for run in sweeps[name] if not run.is_superseded]
    finished = sorted((run for run in sources if run.status == COMPLETE), key=lambda run: run.run_id)
    if not finished:
        raise InputError(f"fork.of: no run of {name} is finished. Run it again first.")
    if unfinished := len(sources) - len(finished):
        plan.warnings.append(f"Unfinished runs of {name}, which are not forked yet: {unfinished}.")
    return finished


def _models(draft: Draft, plan: SweepPlan, problems: list[str]) -> tuple[ModelRef, ...]:
    run = draft.plan
    plan.warnings += run.new_scenario().knobs.warnings()
    cast = run.everyone()
    if any(ref.is_outside for ref in cast):
        problems.append("a sweep cannot seat an external player: nobody would be there to play.")
    return tuple(ref for ref in cast if ref.is_model)


def _price_problems(limits: RunLimits, called: set[ModelRef]) -> Iterator[str]:
    names = {ref.model for ref in called}
    for name in limits.prices:
        if not name:
            yield "--price: name the model, as in MODEL=IN/OUT."
        elif name not in names:
            yield f"--price: {unknown_name('model', name, names)}"


def _title(point: Point) -> str:
    words = (
        f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in point.items()
    )
    return " ".join(words) or "the only cell"


def _placed(problem: str, spec: SweepSpec, document: Document) -> str:
    """A problem worded for the command line, pointed at the line of the sweep file that caused it."""
    problem = _without_flags(problem.removeprefix(f"{COMMAND_LINE}: "))
    places = {name: (name,) for name in ("scenario", "config", "provider", "model", "fork")} | {
        "seed": ("seeds",)
    }
    named = {name: (part, name) for part in ("knobs", "grid") for name in getattr(spec, part)}
    words = (word.rstrip(".") for word in re.findall(r"[\w.]+", problem))
    found = (path for word in words if (path := named.get(word) or places.get(word)))
    return f"{document.place(next(found, ()))}: {problem}"


def _without_flags(problem: str) -> str:
    problem = problem.replace("--replaced-agent-id", "fork.replace")
    problem = problem.replace("--visible-history-channel", "fork.visible_channels")
    flags = r"--(config|provider|model|round-start|history-from-round|probe-replicas)\b"
    return re.sub(flags, lambda flag: flag[1].replace("-", "_"), problem)


def _group_by(plan: SweepPlan, origins: Sequence[Any]) -> list[str]:
    """The fields that tell the cells apart: the grid's, and in a fork those that told its sources apart."""
    rows = [run_fields(each.placeholder) for each in plan.runs]
    varying = _varying(rows)
    axes = [field_of(axis, in_a_fork=bool(plan.spec.fork)) for axis in plan.spec.grid]
    names = [name for axis in axes for name in varying if f"{name}.".startswith(f"{axis}.")]
    sources = _varying([run_fields(run) for run in origins if isinstance(run, IndexedRun)])
    inherited = ("scenario", "model", "knob.", "agent_model.", "lineage.replace")
    names += [name for name in sources if name.startswith(inherited) and name != "knob.seed"]
    chosen: list[str] = []
    for name in (*names, "provider", "played_by"):
        if len({tuple(map(row.get, [*chosen, name])) for row in rows}) > len(
            {tuple(map(row.get, chosen)) for row in rows}
        ):
            chosen.append(name)
    return chosen


def _varying(rows: Sequence[Mapping[str, object]]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if len({row.get(name) for row in rows}) > 1]
