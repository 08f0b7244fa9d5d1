"""One panel of a figure: one measure, across the cells of one analysis."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from math import log10, nan
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, Cell
from glossogen.experiments.analysis.estimates import Estimate
from glossogen.experiments.analysis.fields import Value, as_text, short_name
from glossogen.experiments.analysis.indexed_run import FRACTION
from glossogen.support.errors import InputError

ROUND = "round_number"
GREY = "#666666"
BASELINE_STYLES: dict[str, Any] = {
    "reference programs": "--",
    "robust programs": "-.",
    "silent programs": ":",
    "the metric's baseline": (0, (6, 1, 1, 1, 1, 1)),
}
MOST_SERIES = 21
_MOST_POSITIONS, _MOST_ROUNDS_WITH_BARS = 60, 20
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's.
_MARKERS = "osD^vP"  # They tell the series apart in grey too.
_ONLY_NAMES = ("knob.seed", "replica")
"""Their numbers have no order."""
_IN_WORDS = {
    ROUND: "round",
    "round_success": "rounds won",
    "mean_chars_per_round": "characters a round",
    "mean_chars_per_message": "characters a message",
    "cost_usd": "cost (USD)",
    "total_cost_usd": "cost (USD)",
    "replaced_agent_id": "seat replaced",
}

RunValues = Mapping[tuple[Value, ...], Sequence[float]]
"""Each run's own value, by its cell's group."""


class Panel:
    """The round, or else the first grouping, runs across. Any others tell the series apart."""

    def __init__(self, axes: Axes, analysis: Analysis, measure: str, unit: str) -> None:
        self._axes, self._measure, self._unit = axes, measure, unit
        self._which = analysis.measures.index(measure)
        self._across = ROUND if ROUND in analysis.group_by else next(iter(analysis.group_by), "")
        self._others = [name for name in analysis.group_by if name != self._across]
        self._cells = analysis.cells
        self._values = list(dict.fromkeys(cell.group.get(self._across) for cell in analysis.cells))
        numbers = [value for value in self._values if type(value) in (int, float)]
        self._is_numeric = self._across == ROUND or (
            1 < len(numbers) == len(self._values) and self._across not in _ONLY_NAMES
        )

    def draw(self, runs: RunValues) -> None:
        by_others = grouped((tuple(cell.group[name] for name in self._others), cell) for cell in self._cells)
        if len(by_others) > MOST_SERIES:
            raise InputError(
                f"--plot: {len(by_others)} series cannot be told apart. Group by less, or filter."
            )
        places, room = self._numeric_axis() if self._is_numeric and self._cells else self._named_axis()
        step, handles, placed = room / max(len(by_others), 1), [], []
        for index, (others, cells) in enumerate(by_others.items()):
            cells.sort(key=lambda cell: places[cell.group.get(self._across)])
            shift = step * (index - (len(by_others) - 1) / 2)
            xs = [places[cell.group.get(self._across)] + shift for cell in cells]
            estimates = [cell.estimates[self._which] for cell in cells]
            self._runs(xs, cells, runs, step, _COLOURS[index % len(_COLOURS)])
            handles.append(self._means(xs, estimates, index, ", ".join(map(_brief, others))))
            placed.append((xs, estimates))
        self._baselines(placed, step)
        self._label(handles)

    def _numeric_axis(self) -> tuple[dict[Value, float], float]:
        """The place of each value, and the room beside it. Values over a tenfold range go by their logs."""
        numbers = sorted(value for value in self._values if isinstance(value, int | float))
        if self._across == ROUND:
            self._axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            self._axes.set_xlabel("Round")
            return {number: number for number in numbers}, 0.4
        is_log = len(numbers) > 2 and 0 < numbers[0] * 10 <= numbers[-1]
        xs = [log10(number) if is_log else number for number in numbers]
        span, labels, last = xs[-1] - xs[0], [], None
        for number, x in zip(numbers, xs, strict=True):
            text = f"{number:g}"
            has_room = last is None or x - last > span * (len(text) + 1) / 45
            labels.append(text if has_room else "")
            last = x if has_room else last
        self._axes.set_xticks(xs, labels)
        self._axes.set_xlim(xs[0] - span * 0.1, xs[-1] + span * 0.1)
        self._axes.set_xlabel(_in_words(self._across) + (" (log scale)" if is_log else ""))
        nearest = min(right - left for left, right in pairwise(xs))
        return dict(zip(numbers, xs, strict=True)), min(0.7 * nearest, 0.12 * span)

    def _named_axis(self) -> tuple[dict[Value, float], float]:
        if (count := len(self._values)) > _MOST_POSITIONS:
            raise InputError(f"--plot: {count} cells do not fit side by side. Group by less, or filter.")
        names = [_brief(value) if self._across else "all runs" for value in self._values]
        crowded = max(map(len, names), default=0) * count > 48
        self._axes.set_xticks(
            range(count), names, rotation=40 if crowded else 0, ha="right" if crowded else "center"
        )
        self._axes.set_xlim(-0.5, max(count, 1) - 0.5)
        self._axes.set_xlabel(_in_words(self._across))
        return {value: place for place, value in enumerate(self._values)}, 0.7

    def _runs(
        self, xs: Sequence[float], cells: Sequence[Cell], runs: RunValues, step: float, colour: str
    ) -> None:
        """Runs are spread sideways in their order, so that equal values do not hide each other."""
        for x, cell in zip(xs, cells, strict=True):
            if values := runs.get(tuple(cell.group.values())):
                width = step * (0.8 if self._is_numeric else 0.5)
                beside = [x + width * ((place + 0.5) / len(values) - 0.5) for place in range(len(values))]
                self._axes.scatter(beside, values, s=7, color=colour, alpha=0.4, linewidths=0, label="_runs")

    def _means(self, xs: Sequence[float], estimates: Sequence[Estimate], index: int, label: str) -> Line2D:
        colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
        values, lows, highs = (
            [nan if (value := getattr(each, name)) is None else value for each in estimates]
            for name in ("value", "low", "high")
        )
        is_curve = self._across == ROUND
        if is_curve and len(xs) > _MOST_ROUNDS_WITH_BARS:
            self._axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
            marker = ""
        else:
            width, alpha = (0.8, 0.5) if is_curve else (1.4, 1)
            self._axes.vlines(xs, lows, highs, color=colour, linewidth=width, alpha=alpha)
        line, size = "-" if self._is_numeric else "", 3.5 if is_curve else 5
        return self._axes.plot(
            xs,
            values,
            color=colour,
            marker=marker,
            markersize=size,
            linestyle=line,
            linewidth=1.2,
            label=label,
        )[0]

    def _baselines(self, placed: Sequence[tuple[Sequence[float], Sequence[Estimate]]], step: float) -> None:
        """Along a numeric axis they are lines, in grey if every series has the same. A lone one is a tick."""
        for name, style in BASELINE_STYLES.items():
            lines = [[levels_of(each).get(name) for each in estimates] for _, estimates in placed]
            is_shared = self._is_numeric and all(line == lines[0] for line in lines)
            for (xs, _), line, colour in zip(
                placed, lines, [GREY] if is_shared else cycle(_COLOURS), strict=False
            ):
                levels = [nan if level is None else level for level in line]
                if self._is_numeric and len(line) - line.count(None) > 1:
                    self._axes.plot(xs, levels, linestyle=style, color=colour, linewidth=1, zorder=1)
                else:
                    lefts, rights = ([x + side * step * 0.45 for x in xs] for side in (-1, 1))
                    self._axes.hlines(levels, lefts, rights, GREY, style, linewidth=1, zorder=1)

    def _label(self, handles: Sequence[Line2D]) -> None:
        axes, estimates = self._axes, [cell.estimates[self._which] for cell in self._cells]
        if self._others and handles:
            longest = max(len(str(handle.get_label())) for handle in handles)
            axes.legend(
                handles=handles,
                title=textwrap.fill(", ".join(map(_in_words, self._others)), 50),
                loc="lower left",
                bbox_to_anchor=(0, 1),
                alignment="left",
                ncols=max(1, min(4, 58 // (longest + 7))),
                frameon=False,
                fontsize=7,
                title_fontsize=7,
            )
        if any(each.is_rate for each in estimates):
            axes.set_ylim(-0.04, 1.04)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if all(each.value is None for each in estimates):
            axes.text(0.5, 0.5, "No values", color=GREY, ha="center", transform=axes.transAxes)
        key, _, aggregate = self._measure.rpartition(":")
        has_unit = self._unit not in ("", FRACTION) and key not in _IN_WORDS and aggregate != "count"
        remarks = [*([] if aggregate == "mean" else [aggregate]), *([self._unit] if has_unit else [])]
        axes.set_ylabel(textwrap.fill(_in_words(key), 36) + (f"\n({', '.join(remarks)})" if remarks else ""))
        axes.spines[["top", "right"]].set_visible(False)


def levels_of(estimate: Estimate) -> dict[str, float]:
    """What a value is compared with, by the names in `BASELINE_STYLES`."""
    levels = {f"{team} programs": level for team, level in estimate.baselines.items()}
    return levels if estimate.baseline is None else levels | {"the metric's baseline": estimate.baseline}


def _in_words(name: str) -> str:
    name = short_name(name).removeprefix("label.").removeprefix("detail.")
    words = _IN_WORDS.get(name) or name.replace("_", " ").replace(".", ": ")
    return words[:1].upper() + words[1:]


def _brief(value: Value) -> str:
    text = "".join(filter(str.isprintable, as_text(value))) or "none"
    return text if len(text) <= 32 else f"{text[:31]}…"
