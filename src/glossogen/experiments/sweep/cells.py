"""A point of the grid, and the run that it asks for."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.experiments.analysis.digest import lineup_digest
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.sweep.spec import FORK_AXIS, ForkSpec, SweepSpec
from glossogen.models.event import SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.values import RunLimits
from glossogen.runs.forks import Fork, Replacement, describe_fork, plan_fork
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import RunPlan, plan_run
from glossogen.runs.remaining_cost import as_whole_run, fork_opening
from glossogen.support.errors import InputError
from glossogen.support.text import fingerprint
from glossogen.support.validation import explain

Point = dict[str, Any]

_NOT_KNOBS = ("scenario", "config", "provider", "model")


@dataclass(frozen=True)
class Draft:
    """A run that has passed every check. `opening` is its log up to where it starts to play."""

    start: SimulationStarted | tuple[Fork, RunOptions]
    opening: Recording
    chosen_knobs: Collection[str]

    @property
    def plan(self) -> RunPlan:
        return as_whole_run(self.opening)

    def key(self, replica: int) -> str:
        """Of what is played, not of how it was written."""
        knobs = without_players(self.opening.settings.scenario_config)
        return fingerprint([self.opening.started.scenario_name, knobs, lineup_digest(self.opening), replica])


def without_players(knobs: Mapping[str, Any]) -> dict[str, Any]:
    """A run's lineup says who plays, however that was asked for."""
    by_seat = {
        seat_id: rest
        for seat_id, override in knobs.get("model_overrides", {}).items()
        if (
            rest := {
                name: value
                for name, value in override.items()
                if name not in _NOT_KNOBS and value is not None
            }
        )
    }
    return {**knobs, "model_overrides": by_seat}


def points(spec: SweepSpec) -> Iterator[Point]:
    return (dict(zip(spec.grid, values, strict=True)) for values in product(*spec.grid.values()))


def draft_run(
    spec: SweepSpec, point: Point, folder: Path, limits: RunLimits, env: Mapping[str, str]
) -> Draft:
    """`folder` is the sweep file's, which a config file is relative to."""
    options = _options(spec, point)
    if (
        options.scenario
        and options.config
        and options.config not in presets_of(load_scenario(options.scenario))
    ):
        beside = folder / options.config
        options = replace(options, config=str(beside)) if beside.is_file() else options
    plan = plan_run(options, env)
    plan.started.limits = limits
    return Draft(plan.started, Recording([plan.started]), plan.chosen_knobs)


def draft_fork(
    spec: SweepSpec,
    point: Point,
    source: IndexedRun,
    settings: RunOptions,
    env: Mapping[str, str],
    unplayed: Draft | None = None,
) -> Draft:
    """`unplayed` is the draft of a source that is only planned, whose fork can be priced but not played."""
    assert spec.fork
    changed = {
        name.removeprefix(FORK_AXIS): value for name, value in point.items() if name.startswith(FORK_AXIS)
    }
    try:
        wanted = ForkSpec.model_validate(spec.fork.model_dump() | changed)
    except ValidationError as error:
        raise InputError(
            *(explain(each, ForkSpec, lambda path: "fork") for each in error.errors())
        ) from error
    asked, newcomer = _options(spec, point), None
    if wanted.replace:
        # By default, a fresh copy of the one who leaves.
        before = source.players.get(wanted.replace)
        provider = asked.provider or (before.provider if before else None)
        model = asked.model or (before.model if before else None)
        newcomer = Replacement(
            wanted.replace, provider, model, wanted.visible_channels, wanted.history_from_round
        )
    fork = Fork(source.folder.resolve(), wanted.round_start or 0, wanted.rounds_after, newcomer)
    options = replace(settings, scenario=asked.scenario, knobs=asked.knobs)
    if unplayed:
        copied = Recording([unplayed.opening.started.model_copy(update={"run_id": source.run_id})])
        if not 2 <= fork.round_start <= (last := source.knobs["round_count"] + 1):
            raise InputError(
                f"fork.round_start is {fork.round_start}: for {wanted.of} it must be from 2 to {last}."
            )
        forked = describe_fork(fork, copied, copied, options, env)
    else:
        copied, forked = plan_fork(fork, options, env)
    return Draft((fork, options), fork_opening(copied, forked), ())


def _options(spec: SweepSpec, point: Point) -> RunOptions:
    values = {name: getattr(spec, name) for name in _NOT_KNOBS} | spec.knobs
    for name, value in point.items():
        if name.rpartition(".")[2] == "model" and isinstance(value, dict):
            values |= {name.removesuffix("model") + key: item for key, item in value.items()}
        elif not name.startswith(FORK_AXIS):
            values[name] = value
    named: dict[str, Any] = {
        name: None if (value := values.pop(name)) is None else str(value) for name in _NOT_KNOBS
    }
    return RunOptions(knobs=values, **named)


def field_of(axis: str, *, in_a_fork: bool) -> str:
    """The analysis field that shows an axis, or that the fields which do begin with."""
    head, _, rest = axis.partition(".")
    if head in ("agents", "model_overrides"):
        seat_id, _, setting = rest.partition(".")
        is_player = setting in ("", "model", "provider")
        return f"agent_model.{seat_id}".rstrip(".") if is_player else f"knob.model_overrides.{rest}"
    if head == "fork":
        shown = {"replace": "lineage.replaced_agent_id", "rounds_after": "knob.round_count"}
        return shown.get(rest, f"lineage.{rest}")
    if axis in _NOT_KNOBS:
        return f"lineage.replacement_{axis}" if in_a_fork else axis
    return f"knob.{axis}"
