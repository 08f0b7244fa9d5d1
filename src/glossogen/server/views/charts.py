"""The geometry of line charts. The template draws them as SVG, so they take the page's colours."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_MOST_POINTS_WITH_DOTS = 40


@dataclass(frozen=True)
class Series:
    """`style` is a class of the stylesheet. `bands` holds each point's interval, where it has one."""

    name: str
    style: str
    points: Mapping[float, float]
    bands: Mapping[float, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def around(cls, values: Sequence[float], *, whole: bool = False, snug: bool = False) -> "Scale":
        """Ticks at round numbers. A `snug` scale ends at the data, and any other at ticks and takes in 0."""
        low, high = (min(values), max(values)) if snug else (min(0, *values), max(0, *values))
        high = high if high > low else low + 1
        rough = (high - low) / (7 if snug else 5)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
        step = max(step, 1) if whole else step
        if not snug:
            low, high = math.floor(low / step) * step, math.ceil(high / step) * step
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        return cls(low, high, [round(index * step, 12) for index in range(first, last + 1)])

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


class LineChart:
    """Places are percentages, so that a chart fits any width. `ends_at` lengthens the x axis."""

    def __init__(self, title: str, series: Sequence[Series], *, ends_at: float | None = None) -> None:
        self.title = title
        self.series = [each for each in series if each.points]
        across = [x for each in self.series for x in each.points] + ([] if ends_at is None else [ends_at])
        up = [y for each in self.series for y in each.points.values()]
        up += [y for each in self.series for band in each.bands.values() for y in band]
        self.across = Scale.around(across or [1], whole=all(x == int(x) for x in across), snug=True)
        self.up = Scale.around(up or [0])
        self.has_dots = all(len(each.points) <= _MOST_POINTS_WITH_DOTS for each in self.series)

    def x(self, value: float) -> float:
        return round(100 * self.across.share(value), 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * self.up.share(value), 2)

    def line(self, series: Series) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in sorted(series.points.items()))

    def band(self, series: Series) -> str:
        bands = sorted(series.bands.items())
        outline = [(x, low) for x, (low, _) in bands] + [(x, high) for x, (_, high) in reversed(bands)]
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in outline)
