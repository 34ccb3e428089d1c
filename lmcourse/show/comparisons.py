"""Models set beside one another: two versions of each, and confidence intervals."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.show.charts import label_axes
from lmcourse.show.style import INDIGO, INK, Picture, colors, legend_entry, literal


def paired_bars(
    values: Mapping[str, tuple[float, float]], names: tuple[str, str], *, xlabel: str, alt: str
) -> Picture:
    """Two level bars for each label, a pale one above a dark one, with `names` written on them.

    >>> paired_bars({"LSTM": (72, 64)}, ("small", "large"), xlabel="perplexity", alt="Two bars.")
    <Figure: Two bars.>
    """
    pairs = np.array(list(values.values()), dtype=float)
    if pairs.shape != (len(values), 2):
        raise bad_argument("values", "must have two numbers for each of one or more labels.")

    def draw(ax: Axes) -> None:
        places = np.arange(len(values))
        for k, (alpha, ink) in enumerate([(0.35, INK), (1, "white")]):
            middles = places + 0.4 * k - 0.2
            bars = ax.barh(middles, pairs[:, k], 0.38, color=colors(values), alpha=alpha)
            ax.bar_label(bars, fmt="{:,.1f}", padding=4)
            for y in middles:
                ax.text(0.015 * pairs.max(), y, literal(names[k]), color=ink, va="center", size=12)
        ax.margins(x=0.12, y=0.02)
        ax.invert_yaxis()
        label_axes(ax, xlabel, "", "")
        ax.set_yticks(places, [literal(label, 40) for label in values])

    return Picture((draw,), alt, (8.5, 0.9 + 0.75 * len(values)))


def intervals(
    series: Mapping[str, Mapping[str, ArrayLike]], *, level: float, xlabel: str, alt: str
) -> Picture:
    """For each label, a (low, high) interval from each series, and a dotted line at `level`.

    The first series is dark, and the others are grey.

    >>> intervals({"paired": {"A / B": (0.9, 0.95)}}, level=1, xlabel="ratio", alt="Below 1.")
    <Figure: Below 1.>
    """
    labels = list(next(iter(series.values()), ()))
    if not labels or any(list(found) != labels for found in series.values()):
        raise bad_argument("series", "must each have an interval for the same labels.")

    def draw(ax: Axes) -> None:
        for k, (name, found) in enumerate(series.items()):
            for row, ends in enumerate(found.values()):
                y = row + 0.28 * (k - (len(series) - 1) / 2)
                ax.plot(
                    ends,
                    [y, y],
                    color="#AAAAAA" if k else INDIGO,
                    linewidth=11,
                    solid_capstyle="butt",
                    label=None if row else legend_entry(name),
                )
        ax.axvline(level, color=INK, linestyle=":", linewidth=1.5)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        label_axes(ax, xlabel, "", "")
        ax.set_yticks(range(len(labels)), [literal(label, 40) for label in labels])
        ax.grid(True, axis="x")
        # Inside the axes, the legend's thick lines would look like two more intervals.
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(series))

    return Picture((draw,), alt, (8.5, 1.4 + 0.65 * len(labels)))
