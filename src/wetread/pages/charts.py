"""Lines, bars and heat maps in the pages' dark theme. Each is SVG, as the `src` of an <img>."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wetread.pages.render import data_uri

# The colours of base.css.
_PANEL, _LINE, _TEXT, _MUTED = "#161b22", "#2a313c", "#dde3ea", "#8f9aa8"
_BLUE, _RED = "#6cb6ff", "#ff7b72"
_SERIES = (_BLUE, "#f0b64f", "#6fcf97", _RED, "#d2a8ff", "#56d4dd", "#f778ba", "#c9d17e")
_DASHES = ("none", "6 3", "2 3")
# In pixels: a letter's mean width, a row's height, a plot's side, and the margin for its ticks.
_LETTER, _ROW, _SIDE, _MARGIN = 7, 20, 280, 60


class Axis(NamedTuple):
    title: str
    ticks: Mapping[float, str]
    """The label of each value. The axis runs from the least to the greatest."""

    def place(self, values: ArrayLike) -> NDArray[np.float64]:
        """From 0 to 1."""
        return np.asarray(np.interp(np.asarray(values), (min(self.ticks), max(self.ticks)), (0, 1)))


def shares(title: str, largest: float = 1) -> Axis:
    """In per cent, from zero to a round number that holds `largest`."""
    top = next((each for each in (0.05, 0.1, 0.25, 0.5) if largest <= each), 1)
    return Axis(title, {value: f"{value:.0%}" for value in np.linspace(0, top, 6).tolist()})


class Line(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    marks: Sequence[str] = ()
    """If given, each point is a dot with one of these texts beside it."""


class Plot(NamedTuple):
    x: Axis
    y: Axis
    lines: Sequence[Line]
    title: str = ""
    diagonal: bool = False


class Bar(NamedTuple):
    label: str
    share: float
    interval: tuple[float, float] | None = None
    series: int = 0
    """Bars of one series have one colour."""


class _Drawing:
    def __init__(self, width: float, height: float) -> None:
        self._size, self._parts = (round(width), round(height)), list[str]()

    def add(self, tag: str, content: str = "", **attributes: float | str) -> None:
        listed = " ".join(
            f'{name.replace("_", "-")}="{value if isinstance(value, str) else round(value, 2)}"'
            for name, value in attributes.items()
        )
        printable = "".join(filter(str.isprintable, content))  # labels may be users' text
        self._parts.append(f"<{tag} {listed}>{escape(printable)}</{tag}>")

    def text(
        self, words: str, x: float, y: float, anchor: str, fill: str = _TEXT, turn: int = 0
    ) -> None:
        place = f"translate({x:.0f} {y:.0f}) rotate({turn})"
        self.add("text", words, dy=4, transform=place, text_anchor=anchor, fill=fill)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, dashes: str = "none") -> None:
        """Points that fall on one pixel are drawn once."""
        pixels = np.rint(np.column_stack(np.broadcast_arrays(x, y))).astype(int).tolist()
        points = " ".join(f"{x},{y}" for (x, y), _ in groupby(pixels))
        style = {"stroke": colour, "stroke_width": "1.5", "stroke_dasharray": dashes}
        self.add("polyline", "", points=points, fill="none", **style)

    def image(self) -> str:
        width, height = self._size
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
            f'<rect width="100%" height="100%" fill="{_PANEL}"/>{"".join(self._parts)}</svg>'
        )
        return data_uri(svg.encode(), "image/svg+xml")


def _width_of(labels: Sequence[str]) -> int:
    return _LETTER * max(map(len, labels), default=0) + 10


def _style(series: int) -> tuple[str, str]:
    return _SERIES[series % len(_SERIES)], _DASHES[series // len(_SERIES) % len(_DASHES)]


def _x_axis(drawing: _Drawing, axis: Axis, left: float, bottom: float) -> None:
    drawing.line([left, left + _SIDE], bottom, _LINE)
    for value, label in axis.ticks.items():
        drawing.text(label, left + _SIDE * float(axis.place(value)), bottom + 14, "middle", _MUTED)
    drawing.text(axis.title, left + _SIDE / 2, bottom + 34, "middle", _MUTED)


def _plot(drawing: _Drawing, plot: Plot, left: float) -> None:
    top, bottom = _MARGIN / 2, _MARGIN / 2 + _SIDE
    drawing.text(plot.title, left + _SIDE / 2, 10, "middle")
    _x_axis(drawing, plot.x, left, bottom)
    drawing.line(left, [top, bottom], _LINE)
    for value, label in plot.y.ticks.items():
        drawing.text(label, left - 6, bottom - _SIDE * float(plot.y.place(value)), "end", _MUTED)
    drawing.text(plot.y.title, left - 48, top + _SIDE / 2, "middle", _MUTED, turn=-90)
    if plot.diagonal:
        drawing.line([left, left + _SIDE], [bottom, top], _LINE)
    for series, line in enumerate(plot.lines):
        x, y = left + _SIDE * plot.x.place(line.x), bottom - _SIDE * plot.y.place(line.y)
        x, y = x[np.isfinite(x + y)], y[np.isfinite(x + y)]
        colour, dashes = _style(series)
        drawing.line(x, y, colour, dashes)
        for mark, across, down in zip(line.marks, x, y, strict=False):
            drawing.add("circle", cx=across, cy=down, r=3, fill=colour)
            drawing.text(mark, across, down - 12, "middle")


def line_chart(*plots: Plot) -> str:
    """Side by side. They share the first one's legend, which is beside several or below one."""
    labels = [line.label for line in plots[0].lines if line.label]
    right, bottom = len(plots) * (_MARGIN + _SIDE + _ROW), _SIDE + _MARGIN + _ROW
    left, top = (right, _MARGIN / 2) if len(plots) > 1 else (_MARGIN, bottom + 10)
    drawing = _Drawing(
        max(right, left + 30 + _width_of(labels)), max(bottom, top + _ROW * len(labels))
    )
    for at, plot in enumerate(plots):
        _plot(drawing, plot, _MARGIN + at * right / len(plots))
    for series, label in enumerate(labels):
        drawing.line([left, left + 22], top + _ROW * series, *_style(series))
        drawing.text(label, left + 30, top + _ROW * series, "start")
    return drawing.image()


def bar_chart(bars: Sequence[Bar], axis: Axis) -> str:
    left, bottom = _width_of([bar.label for bar in bars]), _ROW * len(bars)
    drawing = _Drawing(left + _SIDE + _MARGIN, bottom + 50)
    _x_axis(drawing, axis, left, bottom + 4)
    for row, bar in enumerate(bars):
        y, length = _ROW * (row + 0.5), _SIDE * float(axis.place(bar.share))
        drawing.text(bar.label, left - 6, y, "end")
        drawing.add("rect", x=left, y=y - 8, width=length, height=16, fill=_style(bar.series)[0])
        if bar.interval:
            ends = _SIDE * axis.place(bar.interval)
            drawing.line(left + ends, y, "white")
            length = max(length, ends[1])
        drawing.text(f"{bar.share:.1%}", left + length + 6, y, "start")
    return drawing.image()


class Side(NamedTuple):
    title: str
    labels: Sequence[str]


def heat_map(heat: NDArray[np.float64], texts: NDArray[np.str_], rows: Side, columns: Side) -> str:
    """`heat` is blue up to 1, and red down to -1. A cell of zero stays empty."""
    cell = max(_ROW, _width_of(texts.ravel().tolist()) - 6)
    left, bottom = _ROW + _width_of(rows.labels), _ROW * len(heat)
    width, height = cell * heat.shape[1], bottom + _width_of(columns.labels) + _ROW
    drawing = _Drawing(left + width, height)
    drawing.text(rows.title, 8, bottom / 2, "middle", _MUTED, turn=-90)
    drawing.text(columns.title, left + width / 2, height - 10, "middle", _MUTED)
    if rows.labels == columns.labels:
        drawing.line([left, left + width], [0, bottom], _LINE)
    for row, label in enumerate(rows.labels):
        drawing.line([left, left + width], _ROW * (row + 1), _LINE)
        drawing.text(label, left - 6, _ROW * (row + 0.5), "end")
    for column, label in enumerate(columns.labels):
        drawing.text(label, left + cell * (column + 0.5), bottom + 6, "end", turn=-90)
    for row, column in np.argwhere(heat).tolist():
        x, y, own = left + cell * column, _ROW * row, heat[row, column]
        fill, opacity = _BLUE if own > 0 else _RED, 0.6 * abs(own)  # dark enough under the text
        drawing.add("rect", x=x, y=y, width=cell, height=_ROW, fill=fill, opacity=opacity)
        drawing.text(texts[row, column], x + cell / 2, y + _ROW / 2, "middle")
    return drawing.image()
