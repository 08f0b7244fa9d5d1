"""Which recorded run answers each run that a sweep asks for.

A run is known by what it plays, not by how the file words it. It still answers when the file has changed only
what a resume may change, or when only the installed scenario has changed.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from typing import Any

from pydantic import ValidationError

from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.experiments.analysis.scores import is_from
from glossogen.experiments.sweep.cells import without_players
from glossogen.experiments.sweep.planning import Planned, SweepPlan
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentSwappedMidRun
from glossogen.models.values import lowest_floor
from glossogen.runs.disturbances import DISTURBANCES
from glossogen.runs.opening import restore
from glossogen.runs.resume_changes import MAY_CHANGE, differences, with_defaults
from glossogen.runs.state import Diverged
from glossogen.support.errors import GlossogenError

Knobs = dict[str, Any]


@dataclass(frozen=True)
class Match:
    """`new_knobs` are the file's changes. `upgrades` say in words how the installed scenario has changed."""

    run: IndexedRun
    new_knobs: Knobs
    upgrades: list[str]

    @property
    def is_played(self) -> bool:
        return self.run.status == COMPLETE and "round_count" not in self.new_knobs

    def is_scored(self, metrics: Sequence[str]) -> bool:
        return all(any(is_from(metric, name) for name in self.run.reported_metrics) for metric in metrics)

    @property
    def is_outdated(self) -> bool:
        return bool(self.upgrades or self.disturbances or (self.is_played and self.new_knobs))

    @property
    def disturbances(self) -> list[str]:
        """The run's flags that playing it again may avoid."""
        return [flag for flag in self.run.flags if flag in DISTURBANCES]


@dataclass
class Matcher:
    plan: SweepPlan
    _replayed: dict[str, list[str]] = field(default_factory=dict)

    def match(self, known: Sequence[IndexedRun], *, only_current: bool = False) -> dict[str, Match]:
        """By the key of the planned run. With `only_current`, an outdated run answers nothing."""
        # If a folder was copied, the copy that got furthest counts.
        unclaimed = {
            run.run_id: (run, _knobs_of(run))
            for run in sorted(self.own_runs(known), key=_precedence, reverse=True)
        }
        matches: dict[str, Match] = {}
        for exactly in (True, False):
            waiting = (each for each in self.plan.runs if each.job.place.key not in matches)
            for names, planned in grouped((self._fixed_knobs(each), each) for each in waiting).items():
                by_identity = grouped((_identity(*each, names), each) for each in unclaimed.values())
                for each in planned:
                    wanted = _knobs_of(each.placeholder)
                    for run, knobs in by_identity.get(_identity(each.placeholder, wanted, names), ()):
                        if run.run_id not in unclaimed or (exactly and knobs != wanted):
                            continue
                        match = self._compare(each, run, differences(dict.fromkeys(wanted) | knobs, wanted))
                        if match and not (match.is_outdated and (only_current or run.is_superseded)):
                            matches[each.job.place.key] = match
                            del unclaimed[run.run_id]
                            break
        return matches

    def own_runs(self, known: Sequence[IndexedRun]) -> list[IndexedRun]:
        return [run for run in known if run.sweep and run.sweep.name == self.plan.spec.name]

    def _fixed_knobs(self, planned: Planned) -> frozenset[str]:
        """Those in which a run must agree. What the grid varies is a condition, and never changes later."""
        axes = {axis.partition(".")[0] for axis in self.plan.spec.grid}
        return frozenset(planned.job.place.chosen_knobs).difference(set(MAY_CHANGE) - axes) | {"seed"}

    def _compare(
        self, planned: Planned, run: IndexedRun, changes: Mapping[str, tuple[Any, Any]]
    ) -> Match | None:
        assert run.sweep
        by_preset: set[str] = set()
        if run.config == planned.placeholder.config and not run.lineage:
            by_preset = changes.keys() - {*planned.job.place.chosen_knobs, *run.sweep.chosen_knobs}
        new_knobs = {name: new for name, (_, new) in changes.items() if name not in by_preset}
        if new_knobs.keys() - MAY_CHANGE or new_knobs.get("round_count", inf) < run.knobs["round_count"]:
            return None
        upgrades = [
            f"{run.config} now sets {name} to {json.dumps(new)}, where it was {json.dumps(old)}"
            for name, (old, new) in changes.items()
            if name in by_preset
        ]
        return Match(run, new_knobs, [*self._changes_in_code(run), *upgrades])

    def _changes_in_code(self, run: IndexedRun) -> list[str]:
        """Replaying a run finds any change of prompts, cases or verdicts. One stands for its cell's seeds."""
        knobs = {name: value for name, value in run.knobs.items() if name != "seed"}
        floor = run.lineage and run.lineage.history_from_round
        alike = json.dumps([run.scenario, run.config, knobs, run.versions, run.status, floor], sort_keys=True)
        if alike not in self._replayed:
            self._replayed[alike] = list(_changes_since(run))
        return self._replayed[alike]


def _changes_since(run: IndexedRun) -> Iterable[str]:
    recorded = read_run(run.folder)
    if (was := recorded.started.scenario_version) != (now := load_scenario(run.scenario).version):
        yield f"{run.scenario} is now at version {now}, where it was at {was}"
    swaps = recorded.of_type(AgentSwappedMidRun)
    if any(lowest_floor(swap.channel_visibility) > max(swap.first_round, 1) for swap in swaps):
        yield "a newcomer's history floor now cuts briefings and calls too, where it cut only messages"
    try:
        restore(recorded)
    except Diverged as diverged:
        changed = [line for line in diverged.difference.splitlines()[2:] if line.startswith(("-", "+"))]
        shown = "".join(f"\n    {line[:160]}" for line in changed[:4])
        yield f"{run.scenario}'s prompts or rules differ at line {diverged.line} of {run.run_id}:{shown}"
    except GlossogenError as error:
        yield f"{run.run_id} cannot be replayed: {error}"


def _precedence(run: IndexedRun) -> tuple[object, ...]:
    return not run.is_superseded, run.status == COMPLETE, run.rounds_played, run.started_at


def _knobs_of(run: IndexedRun) -> Knobs:
    knobs = run.knobs
    with suppress(ValidationError, GlossogenError):  # Its scenario, or one of its knobs, may be gone.
        knobs = with_defaults(load_scenario(run.scenario), knobs)
    return without_players(knobs)


def _identity(run: IndexedRun, knobs: Knobs, names: frozenset[str]) -> str:
    assert run.sweep
    fixed = {name: knobs.get(name) for name in names}
    return json.dumps([run.scenario, run.lineup_digest, run.sweep.replica, fixed], sort_keys=True)
