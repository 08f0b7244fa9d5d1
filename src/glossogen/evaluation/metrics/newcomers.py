"""When a newcomer took a seat, and how the team did from then on."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from glossogen.authoring.rotation import INTERN
from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.metric import Measurement, for_team, in_team_order
from glossogen.evaluation.metrics.outcomes import last_round, share_won
from glossogen.journal.manifests import Manifest, read_manifest
from glossogen.journal.reader import read_run
from glossogen.models.event import AgentSwappedMidRun, RoundResultRecorded
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError

_NAME = "round_success_after_resume"


@dataclass(frozen=True)
class Arrival:
    round_number: int
    newcomer: str


@dataclass(frozen=True)
class _Window:
    name: str
    rounds: range
    baseline: Sequence[RoundResultRecorded]
    baseline_name: str


def first_arrival(context: MetricContext) -> Arrival | None:
    """The first round that a newcomer played: by a swap, a fork, or the scenario's own rotation."""
    arrivals = [Arrival(swap.round_number, swap.agent_id) for swap in context.run.of_type(AgentSwappedMidRun)]
    if (manifest := read_manifest(context.folder)) and manifest.replaced_agent_id:
        arrivals.append(Arrival(manifest.round_start, manifest.replaced_agent_id))
    knobs = context.run.settings.scenario_config
    if knobs.get("swap_round"):
        arrivals.append(
            Arrival(knobs["swap_round"] + 1, "the agent on each link who came from the other team")
        )
    if knobs.get("intern_takeover_round") and knobs.get("intern_enabled", True):
        arrivals.append(Arrival(knobs["intern_takeover_round"], INTERN))
    return min(arrivals, key=lambda arrival: arrival.round_number, default=None)


async def round_success_after_resume(context: MetricContext) -> AsyncIterator[Measurement]:
    """The share of rounds won after each swap, or after the point where a run was forked."""
    results = context.run.of_type(RoundResultRecorded)
    for window in _windows(context):
        for team in in_team_order(result.team_id for result in results):
            inside = [each for each in results if each.team_id == team and each.round_number in window.rounds]
            if not inside and context.run.status != "scenario_complete":
                continue  # The newcomer has lost nothing: the run stopped before its first verdict.
            measurement = share_won(for_team(window.name, team), inside)
            measurement.n = len(inside)
            if before := [each.success for each in window.baseline if each.team_id == team]:
                measurement.baseline = fmean(before)
                measurement.summary += f" {window.baseline_name}: {sum(before)} of {len(before)}."
            yield measurement


def _windows(context: MetricContext) -> Iterator[_Window]:
    swaps = context.run.of_type(AgentSwappedMidRun)
    if all(swap.by_fork for swap in swaps) and (manifest := read_manifest(context.folder)):
        first, more = manifest.round_start, manifest.rounds_after_swap
        rounds = range(first, (last_round(context.run) if more is None else first + more) + 1)
        source = _source_run(manifest, context.folder)
        yield _Window(_NAME, rounds, _results_in(source, rounds) if source else [], "In the source run")
        return
    starts = [swap.round_number for swap in swaps]
    for swap in swaps:
        start = swap.round_number
        end = min((other for other in starts if other > start), default=last_round(context.run) + 1)
        previous = max((other for other in starts if other < start), default=1)
        yield _Window(
            f"{_NAME}_round_{start}_{swap.agent_id}",
            range(start, start + 1 if starts.count(start) > 1 else end),
            _results_in(context.run, range(previous, start)),
            "In the phase before",
        )


def _results_in(run: Recording, rounds: range) -> list[RoundResultRecorded]:
    return [result for result in run.of_type(RoundResultRecorded) if result.round_number in rounds]


def _source_run(manifest: Manifest, folder: Path) -> Recording | None:
    """The run that this one was forked from, or None if it has been moved or deleted.

    GlossoGen 0.5 wrote a path that is valid only on its own machine, so a sibling folder is tried too.
    """
    if source := manifest.source_run_dir:
        for place in (folder / source, folder.resolve().parent / source.name):
            try:
                return read_run(place)
            except InputError:
                continue
    return None
