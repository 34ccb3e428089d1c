"""One unit of an LSTM, drawn as it reads a sentence."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, SAND, TEAL, Picture, literal

# Heights are in inches, from the bottom. A word's column is 1 wide.
_LOWEST, _HIGHEST = 0.3, 1.45  # Where the cell state's least and greatest values go.
_GAUGE, _ROW = 0.42, 0.54
_BAR = 0.3


def lstm_gates(
    words: Sequence[str],
    *,
    forget: ArrayLike,
    write: ArrayLike,
    candidate: ArrayLike,
    reveal: ArrayLike,
    alt: str,
) -> Picture:
    """A unit's gates and candidate at each word, and below them the cell state that they make.

    `forget`, `write` and `reveal` are the forget, input and output gates. The cell state starts
    at 0, and at each word::

        c = forget * (the last c) + write * candidate

    >>> lstm_gates(["a"], forget=[0.5], write=[1], candidate=[-1], reveal=[0.2], alt="A gate.")
    <Figure: A gate.>
    """
    given = {"forget": forget, "write": write, "candidate": candidate, "reveal": reveal}
    for name, values in given.items():
        if np.shape(values) != (len(words),) or not words:
            raise bad_argument(name, f"must have one number for each of the {len(words)} words.")
    f, i, g, o = (np.array(np.asarray(values), dtype=float) for values in given.values())
    c = np.zeros(len(words) + 1)
    for t in range(len(words)):
        c[t + 1] = f[t] * c[t] + i[t] * g[t]
    scale = (_HIGHEST - _LOWEST) / max(np.ptp(c), 1e-9)
    zero, places = _LOWEST - scale * c.min(), np.arange(len(words))
    rows = [
        ("forget gate $f$", f, INDIGO),
        ("input gate $i$", i, ROSE),
        ("candidate $g$", g, SAND),
        ("output gate $o$", o, TEAL),
    ]
    top = _HIGHEST + 0.5 + _ROW * len(rows)

    def name_row(ax: Axes, y: float, text: str) -> None:
        ax.text(-0.7, y, text, ha="right", va="center", size=13)

    def draw_cell_state(ax: Axes) -> None:
        ax.axhline(zero, color=GREY, linewidth=1)
        bars = ax.bar(places, scale * c[1:], 2 * _BAR, zero, color="#555555")
        ax.bar_label(bars, [_number(value) for value in c[1:]], padding=3, color=INK)
        name_row(ax, (_LOWEST + _HIGHEST) / 2, "cell state $c$")

    def draw(ax: Axes) -> None:
        draw_cell_state(ax)
        for x, word in enumerate(words):
            ax.text(
                x, top + 0.2, literal(word, 12), ha="center", va="center", size=15, weight="bold"
            )
        for row, (name, values, color) in enumerate(rows, start=1):
            bottom = top - _ROW * row
            # A gate fills its gauge from the bottom, and the signed candidate from the middle.
            start, height = (_GAUGE / 2, _GAUGE / 2) if values is g else (0, _GAUGE)
            ax.bar(places - 0.2, _GAUGE, _BAR, bottom, color="#EEEEEE", edgecolor=GREY)
            ax.bar(places - 0.2, height * values, _BAR, bottom + start, color=color)
            for x, value in enumerate(values):
                ax.text(x, bottom + _GAUGE / 2, _number(value), va="center", size=13)
            name_row(ax, bottom + _GAUGE / 2, name)
        ax.set(xlim=(-0.6, len(words) - 0.4), ylim=(0, top + 0.4))
        ax.set_axis_off()

    return Picture((draw,), alt, (max(6.0, 1.7 + 0.98 * len(words)), top + 0.4))


def _number(value: float) -> str:
    return f"{value:z.1f}".replace("-", "−")
