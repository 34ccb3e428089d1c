"""One unit of an LSTM, drawn as it reads a sentence."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, Picture, literal

# Heights are in inches, from the bottom. A word's column is 1 wide.
_LOWEST, _HIGHEST = 2.8, 4.4  # Where the memory's least and greatest values go.
_GAUGE = 0.46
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
    """A unit's gates f, i and o at each word, and the memory that they make from 0 and g.

    At each word::

        c = forget * (the last c) + write * candidate

    >>> lstm_gates(["a"], forget=[0.5], write=[1], candidate=[-1], reveal=[0.2], alt="A gate.")
    <Figure: A gate.>
    """
    given = {"forget": forget, "write": write, "candidate": candidate, "reveal": reveal}
    for name, values in given.items():
        if np.shape(values) != (len(words),) or not words:
            raise bad_argument(name, f"must have one number for each of the {len(words)} words.")
    f, i, g, o = (np.array(np.asarray(values), dtype=float) for values in given.values())
    written, memory = i * g, np.zeros(len(words) + 1)
    for t in range(len(words)):
        memory[t + 1] = f[t] * memory[t] + written[t]
    kept, places = f * memory[:-1], np.arange(len(words))
    scale = (_HIGHEST - _LOWEST) / max(np.ptp(memory), 1e-9)
    zero, middle = _LOWEST - scale * memory.min(), (_LOWEST + _HIGHEST) / 2

    def name_row(ax: Axes, y: float, text: str, color: str) -> None:
        ax.text(-0.7, y, text, ha="right", va="center", color=color, size=13)

    def draw_memory(ax: Axes) -> None:
        level, held = zero + scale * memory, zero + scale * kept
        ax.axhline(zero, color="#BBBBBB", linewidth=1)
        ax.bar(places - _BAR / 2, scale * kept, _BAR, zero, color=INDIGO)
        ax.bar(places + _BAR / 2, scale * written, _BAR, held, color=ROSE)
        # Each word's result is carried to the next word's forget gate.
        ax.hlines(level[1:], places, np.minimum(places + 1, places[-1] + 0.5), INK, linewidth=1.5)
        for x, value, y, other in zip(places, memory[1:], level[1:], held, strict=True):
            up = value >= 0 if abs(y - other) < 0.05 else y > other
            ax.annotate(
                f"{value:z.1f}".replace("-", "−"),
                (x, y),
                (2, 4 if up else -5),
                textcoords="offset points",
                ha="left",
                va="bottom" if up else "top",
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
            )
        ax.text(len(words) - 0.38, zero, "0", va="center", color=GREY)
        name_row(ax, middle + 0.35, "memory $c$ =", INK)
        name_row(ax, middle, "what is kept", INDIGO)
        name_row(ax, middle - 0.35, "+ what is written", ROSE)

    def draw(ax: Axes) -> None:
        draw_memory(ax)
        for x, word in enumerate(words):
            ax.text(x, 2.15, literal(word, 12), ha="center", va="center", size=15, weight="bold")
        gates = [("keep, $f$", f, INDIGO), ("write, $i$", i, ROSE), ("reveal, $o$", o, TEAL)]
        for row, (name, values, color) in enumerate(gates):
            bottom = 1.3 - 0.62 * row
            ax.bar(places - _BAR / 2, _GAUGE, _BAR, bottom, color="#EEEEEE", edgecolor=GREY)
            ax.bar(places - _BAR / 2, _GAUGE * values, _BAR, bottom, color=color)
            for x, value in enumerate(values):
                ax.text(x + 0.06, bottom + _GAUGE / 2, f"{value:.1f}", va="center", size=12)
            name_row(ax, bottom + _GAUGE / 2, name, color)
        ax.set(xlim=(-0.6, len(words) - 0.4), ylim=(0, _HIGHEST + 0.3))
        ax.set_axis_off()

    return Picture((draw,), alt, (max(6.0, 2 + 0.98 * len(words)), 4.7))
