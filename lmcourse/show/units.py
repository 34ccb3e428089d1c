"""A small network drawn unit by unit, with every weight and every unit's arithmetic."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike
from scipy.special import softmax

from lmcourse.errors import bad_argument
from lmcourse.models.events import Floats
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import GREY, INDIGO, INK, WINE, Picture, literal

# Lengths are in inches.
_INPUTS, _HIDDEN, _LOGITS, _RESULT, _WIDTH = 1.5, 4.6, 7.7, 8.9, 10.4
_APART, _RADIUS = 1.9, 0.38


def hidden_units(
    inputs: Mapping[str, float],
    hidden: tuple[ArrayLike, ArrayLike],
    output: tuple[ArrayLike, ArrayLike],
    classes: Sequence[str],
    *,
    alt: str,
) -> Picture:
    """One input's way through softmax(V tanh(W x + b) + c). It suits two units to a layer.

    >>> hidden_units({"not": 1}, ([[2]], [0]), ([[1], [-1]], [0, 0]), ["no", "yes"], alt="No.")
    <Figure: No.>

    Args:
        inputs: The name and the value of each entry of x.
        hidden: W, with a row for each hidden unit, and b.
        output: V, with a row for each class, and c.
        classes: The name of each class.
    """
    x = np.array(list(inputs.values()), dtype=float)
    w, b = _layer("hidden", hidden, len(x))
    v, c = _layer("output", output, len(b))
    if len(classes) != len(c):
        raise bad_argument("classes", f"must have a name for each of the {len(c)} logits.")
    h = np.tanh(w @ x + b)
    logits = v @ h + c
    top = _APART * (max(len(x), len(h), len(logits)) - 1) / 2 + 1.3

    def draw(ax: Axes) -> None:
        ax.set(xlim=(0, _WIDTH), ylim=(0.35 - top, top + 0.1), aspect="equal")
        ax.set_axis_off()
        _edges(ax, w, _INPUTS, _HIDDEN)
        _edges(ax, v, _HIDDEN, _LOGITS)
        for place, values in [(_INPUTS, x), (_HIDDEN, h), (_LOGITS, logits)]:
            _units(ax, values, place)
        for name, y in zip(inputs, _heights(len(x)), strict=True):
            _text(ax, _INPUTS - _RADIUS - 0.15, y, literal(name, 10), ha="right", size=16)
        for row, bias, y in zip(w, b, _heights(len(h)), strict=True):
            _beside(ax, _HIDDEN, y, f"tanh({_sum(row, x, bias)})")
        for row, bias, y in zip(v, c, _heights(len(c)), strict=True):
            _beside(ax, _LOGITS, y, _sum(row, h, bias))
        for name, q, y in zip(classes, softmax(logits), _heights(len(c)), strict=True):
            start = (_LOGITS + _RADIUS + 0.05, y)
            ax.annotate("", (_RESULT, y), start, arrowprops={"arrowstyle": "-|>", "color": GREY})
            _text(ax, _RESULT + 0.1, y, f"{literal(name, 8)} {q:.2f}", ha="left", size=15)
        titles = ["input $x$", "hidden layer $h$", "logits", "softmax"]
        for place, title in zip([_INPUTS, _HIDDEN, _LOGITS, _RESULT + 0.7], titles, strict=True):
            _text(ax, place, top - 0.1, title, color="#555555", size=14)

    return Picture((draw,), alt, (_WIDTH + 0.1, 2 * top - 0.15))


def _layer(name: str, layer: tuple[ArrayLike, ArrayLike], inputs: int) -> tuple[Floats, Floats]:
    matrix, bias = (np.array(part, dtype=float) for part in layer)
    if bias.ndim != 1 or not matrix.size or matrix.shape != (len(bias), inputs):
        raise bad_argument(name, f"must be a matrix of {inputs} columns, and a bias for each row.")
    return matrix, bias


def _heights(count: int) -> Floats:
    return _APART * ((count - 1) / 2 - np.arange(count, dtype=np.float64))


def _number(value: float) -> str:
    return f"{value:z.2f}".removesuffix(".00").replace("-", "−")


def _sum(weights: Floats, values: Floats, bias: float) -> str:
    """Each weight times its input, and then the bias, as one would write them by hand."""
    factors = [f"({_number(value)})" if value < 0 else _number(value) for value in values]
    terms = [
        f"{_number(w)}\N{MULTIPLICATION SIGN}{factor}"
        for w, factor in zip(weights, factors, strict=True)
    ]
    return " + ".join([*terms, _number(bias)]).replace("+ −", "− ")


def _edges(ax: Axes, matrix: Floats, left: float, right: float) -> None:
    """A line for each weight, coloured by its sign, and thicker if the weight is larger."""
    starts, ends = _heights(matrix.shape[1]), _heights(matrix.shape[0])
    largest = np.abs(matrix).max() or 1
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 2}
    for (unit, source), weight in np.ndenumerate(matrix):
        color = WINE if weight < 0 else INDIGO
        start, end = float(starts[source]), float(ends[unit])
        width = 0.5 + 2.5 * abs(weight) / largest
        ax.plot([left, right], [start, end], color=color, linewidth=width, zorder=1)
        x, y = left + 0.7 * (right - left), start + 0.7 * (end - start)
        _text(ax, x, y, _number(weight), color=color, size=14, bbox=backing)


def _units(ax: Axes, values: Floats, x: float) -> None:
    darkest = max(1, np.abs(values).max())
    for value, y in zip(values, _heights(len(values)), strict=True):
        shade = SIGNED(0.5 + 0.5 * value / darkest)
        ax.add_patch(Circle((x, y), _RADIUS, facecolor=shade, edgecolor=INK, zorder=2))
        _text(ax, x, y, _number(value), color="white" if abs(value) > 0.55 * darkest else INK)


def _beside(ax: Axes, x: float, y: float, text: str) -> None:
    """Above a unit in the upper half and below one in the lower half, clear of the lines."""
    _text(ax, x, y + np.copysign(_RADIUS + 0.25, y), text)


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    look = {"ha": "center", "va": "center", "size": 13, "zorder": 4, **look}
    ax.text(x, y, text, **look).set_in_layout(False)
