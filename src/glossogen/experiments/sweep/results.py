"""The table and the figure that end a sweep."""

from dataclasses import dataclass, replace
from pathlib import Path

from glossogen.evaluation.registry import ALL
from glossogen.experiments.analysis.cells import Analysis, analyze
from glossogen.experiments.analysis.indexed_run import SUCCESS
from glossogen.experiments.analysis.pairing import has_newcomer, is_control
from glossogen.experiments.analysis.query import Query
from glossogen.experiments.analysis.scores import is_from
from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER
from glossogen.experiments.sweep.planning import SweepPlan
from glossogen.experiments.sweep.running import SweepOutcome
from glossogen.support.errors import InputError

_MOST_CELLS_CONTRASTED = 12
_NO_CONTROL = (
    "The newcomers have no control to be compared with. "
    "To play the unchanged team too, list null and the seat under fork.replace in the grid."
)


@dataclass
class SweepResult:
    """`unfinished` says why each run that is not played and scored stopped. `cost_usd` may be unknown."""

    name: str
    run_ids: list[str]
    unfinished: dict[str, str]
    cost_usd: float | None
    analysis: Analysis
    figure: Path | None


def conclude(plan: SweepPlan, outcome: SweepOutcome, runs_dir: Path, figure: Path | None) -> SweepResult:
    from glossogen.experiments.analysis.figures import plot

    scored = dict.fromkeys(name for run in outcome.runs for name in run.metrics)
    by_metric = {metric: [name for name in scored if is_from(metric, name)] for metric in plan.spec.metrics}
    if ALL in by_metric:
        by_metric = {ALL: sorted(scored, key=lambda name: name != SUCCESS)}
    measures = list(dict.fromkeys(name for names in by_metric.values() for name in names)) or [SUCCESS]
    query = Query(group_by=plan.group_by, measures=measures)
    analysis = analyze(outcome.runs, query)
    if len(analysis.cells) > 1:
        is_crowded = len(analysis.cells) > _MOST_CELLS_CONTRASTED or ALL in by_metric
        try:
            analysis = analyze(outcome.runs, replace(query, contrasts=True, controls_only=is_crowded))
        except InputError as error:
            analysis.notes.append(f"No contrasts: {error}")
    if any(map(has_newcomer, outcome.runs)) and not any(map(is_control, outcome.runs)):
        analysis.notes.append(_NO_CONTROL)
    analysis.notes += outcome.notes
    if analysis.runs:
        analysis.notes += [
            f"{metric} has no value for any run." for metric, names in by_metric.items() if not names
        ]
        figure = figure or runs_dir / SWEEPS_FOLDER / f"{plan.spec.name}.png"
        try:
            plot(outcome.runs, query, figure)
        except (InputError, OSError) as error:
            analysis.notes.append(f"No figure: {error}")
            figure = None
    played = [run for run in outcome.runs if run.path]
    return SweepResult(
        name=plan.spec.name,
        run_ids=[run.run_id for run in played],
        unfinished={title: obstacle.reason for title, obstacle in outcome.obstacles},
        cost_usd=None if any(run.cost_usd is None for run in played) else outcome.spent,
        analysis=analysis,
        figure=figure if analysis.runs else None,
    )
