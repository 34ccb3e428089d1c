"""The everyday charts: lines, bars and grids of numbers.

Titles and the names of axes may hold $mathematics$. Every other label is shown as it is.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from lmcourse.show.style import (
    GREY,
    INDIGO,
    INK,
    MARKERS,
    WIDE,
    WINE,
    Picture,
    colors,
    legend_entry,
    literal,
    model_color,
)
from lmcourse.show.style import percent as as_percent

AMOUNTS = LinearSegmentedColormap.from_list("amounts", ["white", INDIGO])
SIGNED = LinearSegmentedColormap.from_list("signed", [WINE, "white", INDIGO])


def lines(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    xlabel: str,
    ylabel: str,
    alt: str,
    title: str = "",
    log: str = "",
    ylim: tuple[float, float] | None = None,
    dashed: Collection[str] = (),
    dots: Collection[str] = (),
    levels: Mapping[str, float] | None = None,
    notes: Mapping[str, tuple[float, float]] | None = None,
    percent: bool = False,
) -> Picture:
    """One line for each label: (xs, ys).

    `log` is "x", "y" or "xy". The series named in `dashed` are dashed, and those in `dots` are not
    joined up. `levels` are labelled horizontal lines, and `notes` are labelled points. A note
    with a series' name stands in for its entry in the legend.
    """

    def draw(ax: Axes) -> None:
        ax.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")
        for (label, (xs, ys)), color, marker in zip(series.items(), colors(series), cycle(MARKERS)):
            few = np.size(xs) <= 20
            look: dict[str, Any] = {"marker": marker if few else ""}
            if label in dots:
                look = {"linestyle": "", "marker": marker, "markersize": 10 if few else 3.5}
                look["alpha"] = 0.25 if notes and np.size(xs) > 1000 else 1  # Let the notes show.
            elif label in dashed:
                look = {"linestyle": "--", "linewidth": 2}
            ax.plot(xs, ys, label=legend_entry(label), color=color, **look)
        for label, level in (levels or {}).items():
            color = model_color(label) or GREY
            ax.axhline(level, label=legend_entry(label), color=color, linestyle=":")
        if ylim:
            ax.set_ylim(ylim)
        if "x" not in log and all(np.asarray(xs).dtype.kind == "i" for xs, _ in series.values()):
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        label_axes(ax, xlabel, ylabel, title, percent=percent)
        ax.grid(True)
        if len(series.keys() - (notes or {}).keys()) + len(levels or {}) > 1:
            ax.legend()
        for text, point in (notes or {}).items():
            if text not in series:
                ax.plot(*point, "o", color=INK, markersize=6)
        if notes:
            mark(ax, notes)

    return Picture((draw,), alt)


def bars(
    labels: Sequence[object],
    series: Mapping[str, ArrayLike],
    *,
    xlabel: str,
    ylabel: str,
    alt: str,
    title: str = "",
    log: bool = False,
    percent: bool = False,
    ylim: tuple[float, float] | None = None,
    overlaid: bool = False,
    slanted: bool = False,
) -> Picture:
    """Upright bars: for each label, one from each series, side by side unless `overlaid`."""
    crowded = len(labels) > 30
    long = slanted or sum(len(str(label)) for label in labels) > 55

    def draw(ax: Axes) -> None:
        places, width = np.arange(len(labels)), 0.8 if overlaid else 0.8 / len(series)
        for i, ((name, values), color) in enumerate(
            zip(series.items(), colors(series), strict=True)
        ):
            shift = 0 if overlaid else (i + 0.5) * width - 0.4
            ax.bar(places + shift, values, width, label=legend_entry(name), color=color)
        if ylim:
            ax.set_ylim(ylim)
        if log:
            ax.set_yscale("log")
        ax.set_xlim(-0.6, len(labels) - 0.4)
        label_axes(ax, xlabel, ylabel, title, percent=percent)
        turn: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if long else {}
        )
        if crowded:
            turn = {"rotation": 90, "fontsize": 11}
        ax.set_xticks(places, [literal(label, 40) for label in labels], **turn)
        ax.grid(True, axis="y")
        if len(series) > 1:
            ax.legend(ncols=len(series) if overlaid else 1)

    return Picture((draw,), alt, (10.5, 3.4) if crowded else WIDE)


def ranking(
    values: Mapping[str, float],
    *,
    xlabel: str,
    alt: str,
    title: str = "",
    format: str = "{:,.1f}",
    upto: float | None = None,
) -> Picture:
    """Level bars from the top down, each with its value. They take the title's model's colour."""

    def draw(ax: Axes) -> None:
        shades = [model_color(title) or model_color(label) or INDIGO for label in values]
        drawn = ax.barh(range(len(values)), list(values.values()), color=shades)
        labels = [
            as_percent(value) if "%" in format and 0 < value < 0.001 else format.format(value)
            for value in values.values()
        ]
        ax.bar_label(drawn, labels, padding=4)
        ax.margins(x=0.2, y=0.02)
        ax.set_xlim(0, upto)
        ax.invert_yaxis()
        label_axes(ax, xlabel, "", title)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if "%" in format:
            ax.xaxis.set_major_formatter(FuncFormatter(_percentage))
        ax.set_yticks(range(len(values)), [literal(label, 40) for label in values])

    return Picture((draw,), alt, (8.0, 1.3 + 0.36 * len(values)))


def grid(
    matrix: ArrayLike,
    rows: Sequence[object],
    columns: Sequence[object],
    *,
    xlabel: str,
    ylabel: str,
    alt: str,
    title: str = "",
    format: str = "{:g}",
    groups: Sequence[int] = (),
    darkest: float | None = None,
) -> Picture:
    """A matrix as shaded cells, each with its number unless `format` is empty.

    With `groups`, the columns come in runs of those lengths, and `columns` names the runs.
    `darkest` is the size that gets the deepest shade, by default that of the largest entry.
    """
    values = np.array(matrix, dtype=float)
    top = darkest or np.abs(values).max() or 1

    def draw(ax: Axes) -> None:
        shades, bottom = (SIGNED, -top) if values.min() < 0 else (AMOUNTS, 0)
        ax.pcolormesh(
            values, cmap=shades, vmin=bottom, vmax=top, edgecolor="#DDDDDD", linewidth=0.5
        )
        for (i, j), value in np.ndenumerate(values) if format else ():
            ink = "white" if abs(value) > 0.55 * top else INK
            ax.text(j + 0.5, i + 0.5, format.format(value), ha="center", va="center", color=ink)
        widths = np.array(groups or [1] * len(columns))
        for edge in np.cumsum(groups)[:-1]:
            ax.axvline(edge, color=INK, linewidth=1.5)
        ax.set(xlabel=xlabel, ylabel=ylabel, title=title)
        ax.set_xticks(np.cumsum(widths) - widths / 2, [literal(label) for label in columns])
        ax.set_yticks(np.arange(len(rows)) + 0.5, [literal(label) for label in rows])
        ax.invert_yaxis()
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)

    width = 10.5 if values.shape[1] > 10 else 8.0
    return Picture((draw,), alt, (width, max(3.6, 1.1 + 0.25 * len(rows))))


def mark(ax: Axes, notes: Mapping[str, tuple[float, float]]) -> None:
    """Label some points. Each label goes on the side where it covers the least of the data."""
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]
    ink = []
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        ink.append((path if line.get_linestyle() == "None" else path.interpolated(20)).vertices)
    points = np.concatenate(ink)
    dots = ax.transData.transform(list(notes.values()))
    taken: list[Bbox] = []
    sides = [(1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0), (0, 3), (0, -3)]

    def place(label: Annotation, side: tuple[int, int]) -> float:
        across, up = ("center", "left", "right")[side[0]], ("center", "bottom", "top")
        label.set(position=(8 * side[0], 8 * side[1]), ha=across, va=up[np.sign(side[1])])
        box = label.get_window_extent().padded(2)
        if ax.bbox.count_contains(box.corners()) < 4 or box.count_overlaps(taken):
            return np.inf
        return box.count_contains(points) + max(1, box.padded(14).count_contains(dots))

    for text, point in notes.items():
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        label = ax.annotate(literal(text), point, (0, 0), textcoords="offset points", bbox=backing)
        label.set_in_layout(False)
        place(label, min(sides, key=partial(place, label)))
        taken.append(label.get_window_extent())


def label_axes(ax: Axes, xlabel: str, ylabel: str, title: str, *, percent: bool = False) -> None:
    """Name the axes, and write their numbers as a person would."""
    ax.set(xlabel=xlabel, ylabel=ylabel, title=title)
    _plain_numbers(ax.xaxis)
    _plain_numbers(ax.yaxis)
    if percent:
        ax.yaxis.set_major_formatter(FuncFormatter(_percentage))


def _percentage(value: float, _: object) -> str:
    return f"{100 * value:.4g}%"


def _plain_numbers(axis: Axis) -> None:
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log":
        axis.set_minor_locator(NullLocator())  # Minor ticks would take most of the drawing time.
        if low < 1e-4 or high > 5e6:
            return  # Powers of ten read better than rows of zeros.
        if high < 400 * low:
            steps = (1, 2, 5) if high > 6 * low else (1, 1.5, 2, 3, 4, 6, 8)
            axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))
