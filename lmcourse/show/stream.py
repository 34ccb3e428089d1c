"""A Transformer's block, and one position's vector on its way through the sublayers."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.show.boxes import BARE, GIVEN, LEARNED, Arrow, Box, diagram
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import GREY, INDIGO, ROSE, TEAL, Picture, literal, percent

_ENTRIES, _WIDTH = 16, 2.0  # Of a vector, how much is drawn, and across how many inches.


def transformer_layer(words: Sequence[str], *, alt: str) -> Picture:
    """One block, with a line for each word's vector, and what each word's heads can see.

    >>> transformer_layer(["we", "must"], alt="Two lines.")
    <Figure: Two lines.>
    """
    boxes: dict[object, Box] = {}
    arrows = []
    for t, word in enumerate(words):
        y = -1.3 * t
        line = {"word": (0, literal(word, 10)), "in": (1.1, "$h$"), "first": (4.7, "+")}
        line |= {"between": (5.6, "$h$"), "second": (8.5, "+"), "out": (9.4, "$h$")}
        for name, (x, text) in line.items():
            boxes[name, t] = Box(x, y, text, GIVEN)
        boxes["heads", t] = Box(3.4, y - 0.55, "norm, heads", LEARNED)
        boxes["feedforward", t] = Box(7.05, y - 0.55, "norm, feed-forward", LEARNED)
        arrows += [Arrow((a, t), (b, t), color=INDIGO) for a, b in pairwise(line)]
        arrows += [Arrow(("in", i), ("heads", t), color=ROSE) for i in range(t + 1)]
        branches = [("heads", "first"), ("between", "feedforward"), ("feedforward", "second")]
        arrows += [Arrow((a, t), (b, t)) for a, b in branches]
    boxes["across"] = Box(2.9, 0.5, "reads this word and the earlier ones", BARE)
    boxes["alone"] = Box(7.05, 0.5, "reads this word alone", BARE)
    return diagram(boxes, arrows, alt=alt, margin=(0.55, 0.3))


def residual_stream(
    added: Mapping[str, ArrayLike], probs: ArrayLike, words: Sequence[str], *, alt: str
) -> Picture:
    """The logit lens: what each sublayer adds, the sum so far, and the likeliest of `words` there.

    `added` has the parts of the sum, and `probs` has a distribution for each of them.

    >>> residual_stream({"word": [1, -1]}, [[0.3, 0.7]], ["a", "b"], alt="One part.")
    <Figure: One part.>
    """
    parts, q = np.array([np.asarray(v) for v in added.values()]), np.asarray(probs)
    if q.shape != (len(parts), len(words)):
        raise bad_argument("probs", "must have a row for each part and a column for each word.")
    parts = parts[:, :_ENTRIES]
    sums = parts.cumsum(axis=0)

    def strip(ax: Axes, values: ArrayLike, x: float, row: int) -> None:
        edges, top = np.linspace(x, x + _WIDTH, parts.shape[1] + 1), np.abs(sums).max()
        look = {"cmap": SIGNED, "vmin": -top, "vmax": top, "edgecolor": "#DDDDDD"}
        ax.pcolormesh(edges, [row - 0.2, row + 0.2], [values], linewidth=0.5, **look)  # type: ignore[arg-type]

    def arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
        ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": GREY})

    def draw(ax: Axes) -> None:
        titles = {1.7: "what is added", 4.2: "$h$, the sum so far", 6.7: "the logit lens"}
        for x, title in titles.items():
            ax.text(x, -0.6, title, color=GREY, va="center")
        for row, name in enumerate(added):
            ax.text(1.6, row, literal(name), ha="right", va="center", size=13)
            strip(ax, parts[row], 1.7, row)
            strip(ax, sums[row], 4.2, row)
            arrow(ax, (3.72, row), (4.18, row))
            arrow(ax, (6.22, row), (6.62, row))
            if row:
                arrow(ax, (5.2, row - 0.8), (5.2, row - 0.2))
            for x, best in zip((6.7, 8.0, 9.3), np.argsort(-q[row]), strict=False):
                ax.barh(row + 0.24, 1.2 * q[row, best] / q.max(), 0.14, left=x, color=TEAL)
                label = f"{percent(q[row, best])} {literal(words[best], 10)}"
                ax.text(x, row - 0.05, label, va="center")
        ax.set(xlim=(0, 10.6), ylim=(len(parts) - 0.5, -0.9))
        ax.set_axis_off()

    return Picture((draw,), alt, (10.6, 0.5 + 0.68 * len(parts)))
