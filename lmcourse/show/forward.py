"""A network's forward pass, drawn with the real words and numbers that move through it."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.models.events import Floats
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import CYAN, GREY, INK, ROSE, SAND, TEAL, Picture, literal

# Lengths are in inches, and the picture's middle line is y = 0.
_HEIGHT = 3.2  # Of the tallest strip.
_CELL_WIDTH, _CELL_HEIGHT = 0.56, 0.4  # Of a cell with its number in it.
_LETTER = 0.105
_LONGEST_BAR = 1.15
_MOST_ACROSS, _MOST_DOWN = 6, 12  # A longer strip has no room for its numbers.
_WORD_COLORS = (TEAL, SAND, CYAN, ROSE)
_SLATE = "#555555"


class _Place(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    def rows(self, count: int) -> list["_Place"]:
        """Equal slices, from the top down."""
        edges = np.linspace(self.top, self.bottom, count + 1)
        return [self._replace(top=top, bottom=bottom) for top, bottom in pairwise(edges)]


def forward_pass(
    words: Sequence[str],
    vectors: ArrayLike,
    layers: Mapping[str, ArrayLike],
    probabilities: Mapping[str, float],
    *,
    alt: str,
    last: str = "softmax",
    called: Sequence[str] = (),
) -> Picture:
    """A context becoming embeddings, then each layer's numbers, and then a distribution.

    Each layer is shaded on its own scale, and a short strip shows its numbers.

    >>> forward_pass(["the"], [[0.5, -1]], {"$W$": [2, 0]}, {"dog": 0.88, "cat": 0.12}, alt="Dog.")
    <Figure: Dog.>

    Args:
        words: The n words of the context.
        vectors: Their (n, d) rows of E.
        layers: For each stage after the concatenation, what is done and the 1-D array that results.
        probabilities: The words to draw as bars, from the top down.
        last: What is done to get the probabilities. It and the layers' labels may hold
            $mathematics$.
        called: What each layer's numbers are, such as "logits", for the caption under it.
    """
    rows = np.array(vectors, dtype=float)
    if rows.ndim != 2 or len(rows) != len(words) or not rows.size:
        complaint = f"must have a row for each of the {len(words)} words, not shape {rows.shape}."
        raise bad_argument("vectors", complaint)
    stages = [rows.ravel(), *(np.array(values, dtype=float) for values in layers.values())]
    if any(values.ndim != 1 or not values.size for values in stages):
        raise bad_argument("layers", "must each be a 1-D array, for one context.")
    if called and len(called) != len(layers):
        raise bad_argument("called", f"must have a name for each of the {len(layers)} layers.")
    nouns = ["numbers", *(called or ["numbers"] * len(layers))]
    bars = {word: float(q) for word, q in probabilities.items()}
    if not bars or any(q < 0 or q > 1 for q in bars.values()):
        raise bad_argument("probabilities", "must give at least one word a number from 0 to 1.")
    names, operations = [literal(word, 16) for word in words], [*layers, last]

    d = rows.shape[1]
    left = _LETTER * max(7, *map(len, names)) + 1.2
    right = left + (_CELL_WIDTH * d if d <= _MOST_ACROSS else 2.3)
    half = min(_HEIGHT, 1.3 * len(names)) / 2
    table = _Place(left, right, -half, half)
    columns = [_column(right + 1.25, len(stages[0]))]
    for values in stages[1:]:
        columns.append(_column(columns[-1].right + 1.2, len(values)))
    chart = _column(columns[-1].right + 1.2, len(bars))
    axis = chart.left + _LETTER * max(len(literal(word, 16)) for word in bars) + 0.22
    chart = chart._replace(right=axis + _LONGEST_BAR + 0.6)
    top = max(place.top for place in (table, *columns, chart))

    def draw(ax: Axes) -> None:
        ax.set(xlim=(0, chart.right), ylim=(-top - 0.72, top + 0.15))
        ax.set_axis_off()
        _look_up_and_concatenate(ax, names, rows, table, columns[0])
        for values, place in zip(stages, columns, strict=True):
            _strip(ax, values[:, None], place, _largest(values))
        for operation, (source, result) in zip(
            operations, pairwise([*columns, chart]), strict=True
        ):
            _step(ax, operation, source, result)
        _bars(ax, bars, chart, axis)
        captions = [(table.left / 2 - 0.4, "context"), (table.x, f"{d} numbers a word")]
        for place, values, noun in zip(columns, stages, nouns, strict=True):
            captions.append((place.x, f"{len(values):,} {noun}"))
        for x, caption in [*captions, (chart.x, r"$q(y \mid x)$")]:
            _text(ax, x, -top - 0.24, caption, color=_SLATE)
        _key(ax, table.x, -top - 0.55)

    return Picture((draw,), alt, (chart.right + 0.1, 2 * top + 0.95))


def _column(left: float, length: int) -> _Place:
    half = min(_HEIGHT, _CELL_HEIGHT * length) / 2
    return _Place(left, left + _CELL_WIDTH, -half, half)


def _largest(values: Floats) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0


def _look_up_and_concatenate(
    ax: Axes, names: list[str], rows: Floats, table: _Place, whole: _Place
) -> None:
    """Each word, its embedding, and a ribbon of its own colour to its part of the long strip."""
    slots, parts = table.rows(len(names)), whole.rows(len(names))
    for i, (name, slot, part) in enumerate(zip(names, slots, parts, strict=True)):
        color = _WORD_COLORS[i % len(_WORD_COLORS)]
        half = min(_CELL_HEIGHT / 2, 0.4 * (slot.top - slot.bottom))
        strip = slot._replace(bottom=slot.y - half, top=slot.y + half)
        tag = {"boxstyle": "round,pad=0.3", "facecolor": (color, 0.35), "edgecolor": "none"}
        _text(ax, strip.left - 0.92, slot.y, name, ha="right", size=14, bbox=tag)
        _arrow(ax, strip.left - 0.82, strip.left - 0.04, slot.y)
        _strip(ax, rows[i : i + 1], strip, _largest(rows))
        _ribbon(ax, strip, part, color)
        _frame(ax, part)
    _text(ax, table.left - 0.46, slots[0].y + 0.08, "look up\nin $E$", va="bottom")
    _text(ax, (table.right + whole.left) / 2, (slots[0].y + parts[0].y) / 2, "concatenate")


def _strip(ax: Axes, values: Floats, place: _Place, darkest: float) -> None:
    down, across = values.shape
    few = down <= _MOST_DOWN and across <= _MOST_ACROSS
    xs = np.linspace(place.left, place.right, across + 1)
    ys = np.linspace(place.top, place.bottom, down + 1)
    edges: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.6} if few else {}
    ax.pcolormesh(xs, ys, values, cmap=SIGNED, vmin=-darkest, vmax=darkest, zorder=2, **edges)
    _frame(ax, place)
    for (i, j), value in np.ndenumerate(values) if few else ():
        number = f"{value:z.{2 if darkest < 9.995 else 1}f}".replace("-", "−")
        ink = "white" if abs(value) > 0.55 * darkest else INK
        _text(ax, xs[j : j + 2].mean(), ys[i : i + 2].mean(), number, color=ink, size=11)


def _frame(ax: Axes, place: _Place) -> None:
    size = place.right - place.left, place.top - place.bottom
    ax.add_patch(Rectangle((place.left, place.bottom), *size, fill=False, color=INK, zorder=3))


def _ribbon(ax: Axes, start: _Place, end: _Place, color: str) -> None:
    middle = (start.right + end.left) / 2
    xs = [start.right, middle, middle, end.left]
    upper = zip(xs, [start.top, start.top, end.top, end.top], strict=True)
    lower = zip(xs[::-1], [end.bottom, end.bottom, start.bottom, start.bottom], strict=True)
    curve = [Path.CURVE4] * 3
    outline = Path([*upper, *lower], [Path.MOVETO, *curve, Path.LINETO, *curve])
    ax.add_patch(PathPatch(outline, facecolor=color, alpha=0.35, linewidth=0))


def _step(ax: Axes, operation: str, source: _Place, result: _Place) -> None:
    """A band from the whole of one stage to the whole of the next, with what is done on the way."""
    start, end = source.right, result.left
    corners = [(start, source.top), (end, result.top), (end, result.bottom), (start, source.bottom)]
    ax.add_patch(Polygon(corners, facecolor="#F2F2F2", linewidth=0))
    _arrow(ax, start + 0.1, end - 0.08, 0)
    _text(ax, (start + end) / 2, 0.1, _wrapped(operation), va="bottom")


def _wrapped(label: str) -> str:
    """A label in short lines, none of which breaks a formula."""
    formula = r"\$[^$]*\$"
    formulas = iter(re.findall(formula, label))
    lines = textwrap.fill(re.sub(formula, "\0", label), 10, break_long_words=False)
    return re.sub("\0", lambda _: next(formulas), lines)


def _bars(ax: Axes, bars: Mapping[str, float], chart: _Place, axis: float) -> None:
    ys, chances = [row.y for row in chart.rows(len(bars))], np.array(list(bars.values()))
    scale = _LONGEST_BAR / _largest(chances)
    inches = Affine2D().scale(scale, 1).translate(axis, 0) + ax.transData
    thickness = 0.7 * (chart.top - chart.bottom) / len(bars)
    ax.barh(ys, chances, thickness, color=_SLATE, transform=inches)
    ax.vlines(axis, chart.bottom, chart.top, color=GREY, linewidth=1)
    for y, (word, q) in zip(ys, bars.items(), strict=True):
        _text(ax, axis - 0.07, y, literal(word, 16), ha="right", size=13)
        number = "<0.01" if 0 < q < 0.005 else f"{q:.2f}"
        _text(ax, axis + scale * np.nan_to_num(q) + 0.06, y, number, ha="left")


def _key(ax: Axes, x: float, y: float) -> None:
    for i, shade in enumerate(SIGNED(np.linspace(0, 1, 7))):
        ax.add_patch(Rectangle((x - 0.42 + 0.12 * i, y - 0.07), 0.12, 0.14, color=shade, lw=0))
    _text(ax, x - 0.48, y, "negative", ha="right", size=11, color=_SLATE)
    _text(ax, x + 0.48, y, "positive", ha="left", size=11, color=_SLATE)


def _arrow(ax: Axes, start: float, end: float, y: float) -> None:
    look: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 15, "linewidth": 1.5}
    ax.add_patch(FancyArrowPatch((start, y), (end, y), color=GREY, **look))


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    look = {"ha": "center", "va": "center", "size": 12, "zorder": 4, **look}
    ax.text(x, y, text, **look).set_in_layout(False)
