"""Comparisons and learning curves, fit for print."""

import io
import textwrap
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from math import nan
from pathlib import Path
from typing import Literal
from warnings import catch_warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, Estimate, analyze
from glossogen.experiments.analysis.fields import Value, as_text, short_name
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.query import Query
from glossogen.support.errors import InputError

_ROUND = "round_number"
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's.
_MARKERS = "osD^vP"  # They tell the series apart in grey too.
_GREY = "#666666"
_BASELINE_STYLES: dict[str, Literal["--", ":"]] = {"reference": "--", "silent": ":"}
_MOST_SERIES, _MOST_POSITIONS, _MOST_ROUNDS_WITH_BARS = 21, 60, 20
_DRAWING = threading.Lock()  # Matplotlib's settings are global.

Series = dict[str, list[tuple[Value, Estimate]]]


def plot(runs: Sequence[IndexedRun], query: Query, path: Path) -> None:
    """A comparison of whole runs gets its learning curves beside it."""
    query = replace(query, contrasts=False, detect=None)
    analyses = [analyze(runs, query)]
    by_round = {name for run in runs for name, scores in run.metrics.items() if scores.by_round}
    curves = [text for text in analyses[0].measures if text.removesuffix(":mean") in by_round]
    if query.grain == "run" and curves:
        shown = {*analyses[0].run_ids, *analyses[0].left_out}
        kept = [run for run in runs if run.run_id in shown]
        rounds = replace(
            query, grain="round", group_by=[*query.group_by, _ROUND], measures=curves, filters=()
        )
        if len(analyses[0].cells) <= _MOST_SERIES:
            analyses.append(analyze(kept, replace(rounds, sort="group", sort_measure=0, limit=10**6)))
    path.write_bytes(draw(analyses, path.suffix[1:].lower()))


def draw(analyses: Sequence[Analysis], format: str = "svg") -> bytes:
    """A row for each measure and a column for each analysis: curves if it is by round, else a comparison."""
    measures = list(dict.fromkeys(measure for each in analyses for measure in each.measures))
    file = io.BytesIO()
    with (
        _DRAWING,
        catch_warnings(action="ignore", category=UserWarning),  # Of letters that the font lacks.
        rc_context({"font.size": 8, "text.parse_math": False, "pdf.fonttype": 42}),
    ):
        figure = Figure(figsize=(1.2 + 3.2 * len(analyses), 0.6 + 2.9 * len(measures)), layout="constrained")
        grid = figure.add_gridspec(len(measures), len(analyses))
        for column, analysis in enumerate(analyses):
            for which, measure in enumerate(analysis.measures):
                _panel(figure.add_subplot(grid[measures.index(measure), column]), analysis, which)
        _explain_baselines(figure, analyses[0])
        figure.supxlabel(_caption(analyses[0], 60 * len(analyses)), fontsize=7, color=_GREY)
        figure.savefig(file, format=format, dpi=300, bbox_inches="tight")
    return file.getvalue()


def _explain_baselines(figure: Figure, analysis: Analysis) -> None:
    shown = {team for cell in analysis.cells for each in cell.estimates for team in each.baselines}
    handles = [
        Line2D([], [], color=_GREY, linestyle=style, linewidth=1, label=f"{team} programs")
        for team, style in _BASELINE_STYLES.items()
        if team in shown
    ]
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=2, frameon=False, fontsize=7)


def _caption(analysis: Analysis, width: int) -> str:
    left_out = f" Left out: {len(analysis.left_out)}." if analysis.left_out else ""
    players = textwrap.shorten("; ".join(analysis.played_by), 200)
    return textwrap.fill(
        f"95% intervals over runs. Runs: {analysis.runs}.{left_out} Played by {players}.", width
    )


def _panel(axes: Axes, analysis: Analysis, which: int) -> None:
    across = _ROUND if _ROUND in analysis.group_by else next(iter(analysis.group_by), "")
    others = [name for name in analysis.group_by if name != across]
    series = grouped(
        (_label(cell.group, others), (cell.group.get(across), cell.estimates[which]))
        for cell in analysis.cells
    )
    if len(series) > _MOST_SERIES:
        raise InputError(f"--plot: {len(series)} series cannot be told apart. Group by less, or filter.")
    handles = (_curves if across == _ROUND else _comparison)(axes, series)
    estimates = [cell.estimates[which] for cell in analysis.cells]
    if others:
        axes.legend(
            handles=handles,
            title=textwrap.fill(", ".join(map(short_name, others)), 50),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            alignment="left",
            ncols=max(1, min(4, 58 // (max(map(len, series)) + 7))),
            frameon=False,
            fontsize=7,
            title_fontsize=7,
        )
    if any(each.is_rate for each in estimates):
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("round" if across == _ROUND else short_name(across))
    axes.set_ylabel(analysis.measures[which].removesuffix(":mean"))
    axes.spines[["top", "right"]].set_visible(False)


def _label(group: Mapping[str, Value], names: Sequence[str]) -> str:
    return ", ".join(_brief(group[name]) for name in names)


def _brief(value: Value) -> str:
    text = "".join(filter(str.isprintable, as_text(value))) or "none"
    return text if len(text) <= 32 else f"{text[:31]}…"


def _comparison(axes: Axes, series: Series) -> list[Line2D]:
    positions = list(dict.fromkeys(x for points in series.values() for x, _ in points))
    if len(positions) > _MOST_POSITIONS:
        raise InputError(f"--plot: {len(positions)} cells do not fit side by side. Group by less, or filter.")
    handles, step = [], 0.7 / len(series)
    for index, (label, points) in enumerate(series.items()):
        xs = [positions.index(x) + step * (index - (len(series) - 1) / 2) for x, _ in points]
        handles.append(_points(axes, xs, [each for _, each in points], index, label, joined=False))
        for x, (_, each) in zip(xs, points, strict=True):
            for team, level in each.baselines.items():
                ends = x - step * 0.45, x + step * 0.45
                axes.plot(ends, (level, level), _BASELINE_STYLES[team], color=_GREY, linewidth=1)
    counts = grouped((x, str(each.n)) for points in series.values() for x, each in points)
    names = [_brief(x) if len(positions) > 1 or x is not None else "all runs" for x in positions]
    crowded = max(map(len, names)) * len(names) > 48
    ticks = [
        f"{name}\nn={'/'.join(dict.fromkeys(counts[x]))}" for name, x in zip(names, positions, strict=True)
    ]
    axes.set_xticks(range(len(ticks)), ticks, rotation=40 * crowded, ha="right" if crowded else "center")
    axes.set_xlim(-0.5, len(positions) - 0.5)
    return handles


def _curves(axes: Axes, series: Series) -> list[Line2D]:
    handles, placed = [], []
    for index, (label, points) in enumerate(series.items()):
        points.sort(key=lambda point: int(point[0] or 0))
        shift = min(0.08, 0.6 / len(series)) * (index - (len(series) - 1) / 2)
        xs = [int(x or 0) + shift for x, _ in points]
        placed.append(xs)
        handles.append(_points(axes, xs, [each for _, each in points], index, label, joined=True))
    for team, style in _BASELINE_STYLES.items():
        lines = [[each.baselines.get(team) for _, each in points] for points in series.values()]
        is_shared = all(line == lines[0] for line in lines)
        for xs, line, colour in zip(placed, lines, [_GREY] if is_shared else cycle(_COLOURS), strict=False):
            levels = [nan if level is None else level for level in line]
            axes.plot(xs, levels, style, color=colour, linewidth=1, zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return handles


def _points(
    axes: Axes, xs: Sequence[float], estimates: Sequence[Estimate], index: int, label: str, *, joined: bool
) -> Line2D:
    colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
    values, lows, highs = (
        [nan if (value := getattr(each, name)) is None else value for each in estimates]
        for name in ("value", "low", "high")
    )
    if joined and len(xs) > _MOST_ROUNDS_WITH_BARS:
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
        marker = ""
    else:
        axes.vlines(
            xs, lows, highs, color=colour, linewidth=0.8 if joined else 1.4, alpha=0.5 if joined else 1
        )
    style, size = ("-", 3.5) if joined else ("", 5)
    return axes.plot(xs, values, color=colour, marker=marker, markersize=size, linestyle=style, label=label)[
        0
    ]
