"""Comparisons and learning curves, fit for print."""

import io
import textwrap
import threading
from collections.abc import Sequence
from dataclasses import replace
from math import ceil, sqrt
from pathlib import Path
from warnings import catch_warnings

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, analyze
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.panels import (
    BASELINE_STYLES,
    GREY,
    MOST_SERIES,
    ROUND,
    Panel,
    RunValues,
    levels_of,
)
from glossogen.experiments.analysis.query import Query

_MOST_ROWS_IN_ONE_BLOCK = 5
_MOST_PIXELS_A_SIDE = 3600
_INCHES_A_LEGEND_ENTRY = 1.45
_ON_A_RUNS_SCALE = (":mean", ":median", ":min", ":max")
_DRAWING = threading.Lock()  # Matplotlib's settings are global.


def plot(runs: Sequence[IndexedRun], query: Query, path: Path) -> None:
    file = io.BytesIO()
    with (
        _DRAWING,
        catch_warnings(action="ignore", category=UserWarning),  # Of letters that the font lacks.
        rc_context({"font.size": 8, "text.parse_math": False, "pdf.fonttype": 42}),
    ):
        figure = draw(runs, query)
        dpi = min(300, _MOST_PIXELS_A_SIDE / max(figure.get_size_inches()))
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=dpi, bbox_inches="tight")
    path.write_bytes(file.getvalue())


def draw(runs: Sequence[IndexedRun], query: Query) -> Figure:
    """A panel for every measure. A comparison of whole runs gets its learning curves beside it."""
    query = replace(query, contrasts=False, detect=None)
    whole = analyze(runs, query)
    every_cell = replace(query, sort="group", sort_measure=0, limit=10**6)
    curves, own = _curves(runs, every_cell, whole), _run_values(runs, every_cell)
    units = {name: scores.unit.partition(" (")[0] for run in runs for name, scores in run.measurable.items()}
    count, across = len(whole.measures), 2 if curves else 1
    blocks = 1 if count <= _MOST_ROWS_IN_ONE_BLOCK else ceil(sqrt(count / across))
    rows, columns = ceil(count / blocks), blocks * across
    figure = Figure(figsize=(1.2 + 3.2 * columns, 0.8 + 2.7 * rows), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    for which, measure in enumerate(whole.measures):
        row, block = divmod(which, blocks)
        unit = units.get(measure.rpartition(":")[0], "")
        Panel(figure.add_subplot(grid[row, block * across]), whole, measure, unit).draw(own.get(measure, {}))
        if curves and measure in curves.measures:
            Panel(figure.add_subplot(grid[row, block * across + 1]), curves, measure, unit).draw({})
    _explain_marks(figure, whole, has_runs=bool(own))
    figure.supxlabel(_caption(whole, 60 * columns), fontsize=7, color=GREY)
    return figure


def _curves(runs: Sequence[IndexedRun], query: Query, whole: Analysis) -> Analysis | None:
    by_round = {name for run in runs for name, scores in run.measurable.items() if scores.by_round}
    measures = [text for text in whole.measures if text.removesuffix(":mean") in by_round]
    if query.grain != "run" or not measures or not 0 < len(whole.cells) <= MOST_SERIES:
        return None
    shown = {*whole.run_ids, *whole.left_out}
    rounds = replace(query, grain="round", group_by=[*query.group_by, ROUND], measures=measures, filters=())
    return analyze([run for run in runs if run.run_id in shown], rounds)


def _run_values(runs: Sequence[IndexedRun], query: Query) -> dict[str, RunValues]:
    """By measure. Curves have none, and nor do sums and spreads, which no single run can be set beside."""
    if {ROUND, "run_id"} & {*query.group_by}:
        return {}
    alone = analyze(runs, replace(query, group_by=[*query.group_by, "run_id"]))
    return {
        measure: grouped(
            (tuple(cell.group.values())[:-1], value)
            for cell in alone.cells
            if (value := cell.estimates[which].value) is not None
        )
        for which, measure in enumerate(alone.measures)
        if measure.endswith(_ON_A_RUNS_SCALE)
    }


def _explain_marks(figure: Figure, analysis: Analysis, *, has_runs: bool) -> None:
    shown = {name for cell in analysis.cells for each in cell.estimates for name in levels_of(each)}
    handles = [
        Line2D([], [], color=GREY, linestyle=style, linewidth=1, label=name)
        for name, style in BASELINE_STYLES.items()
        if name in shown
    ]
    if has_runs:
        handles.insert(0, Line2D([], [], color=GREY, marker=".", alpha=0.5, linestyle="", label="one run"))
    if handles:
        columns = int(figure.get_figwidth() / _INCHES_A_LEGEND_ENTRY)
        figure.legend(handles=handles, loc="outside upper center", ncols=columns, frameon=False, fontsize=7)


def _caption(analysis: Analysis, width: int) -> str:
    seeds = [each.seeds for cell in analysis.cells for each in cell.estimates if each.seeds] or [0]
    each_cell = " to ".join(dict.fromkeys(map(str, (min(seeds), max(seeds)))))
    left_out = f" Left out: {len(analysis.left_out)}." if analysis.left_out else ""
    lost = sum(cell.rounds_lost_to_limits for cell in analysis.cells)
    limited = f" Rounds lost to a time or turn limit: {lost}." if lost else ""
    players = textwrap.shorten("; ".join(analysis.played_by), 200) or "nobody"
    counts = f"Runs: {analysis.runs}. Seeds a cell: {each_cell}.{left_out}{limited}"
    return textwrap.fill(f"95% intervals over seeds. {counts} Played by {players}.", width)
