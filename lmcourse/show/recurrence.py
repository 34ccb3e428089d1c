"""A small recurrent network unrolled over a sentence, with its real numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Rectangle
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.models.events import Floats
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import GREY, INK, TEAL, WINE, Picture, literal

# Lengths are in inches. Step t is drawn at x = t * _STEP, and the words at y = 0.
_STEP, _WIDTH, _HEIGHT = 1.15, 0.62, 0.4


def recurrent_steps(
    words: Sequence[str],
    embeddings: ArrayLike,
    states: ArrayLike,
    probabilities: Mapping[str, float],
    *,
    alt: str,
    gradients: ArrayLike | None = None,
) -> Picture:
    """Each word's embedding and the hidden state after it, and the last state's prediction.

    >>> recurrent_steps(["dogs"], [[1]], [[0.96, 0.5]], {"bark": 0.97}, alt="Dogs bark.")
    <Figure: Dogs bark.>

    Args:
        words: The n words that are read.
        embeddings: (n, d) their embeddings.
        states: (n, hidden) the hidden states. The state before the first word is drawn as 0.
        probabilities: The next words to draw as bars.
        gradients: (n,) a gradient for each step, to draw flowing back above the states.
    """
    inputs, hidden = np.array(embeddings, dtype=float), np.array(states, dtype=float)
    for name, values in {"embeddings": inputs, "states": hidden}.items():
        if values.ndim != 2 or len(values) != len(words) or not values.size:
            raise bad_argument(name, f"must have a row for each of the {len(words)} words.")
    if gradients is not None and np.shape(gradients) != (len(words),):
        raise bad_argument("gradients", f"must have a number for each of the {len(words)} words.")
    low, half_input, half = 0.55, _HEIGHT * inputs.shape[1] / 2, _HEIGHT * hidden.shape[1] / 2
    y_input = low + half_input
    y_state = y_input + half_input + 0.6 + half
    y_gradient = y_state + half + 0.35
    last = _STEP * len(words)
    xlim = -1.55, last + 2.75
    ylim = -0.25, y_gradient + (0.05 if gradients is None else 0.85)

    def draw(ax: Axes) -> None:
        ax.set(xlim=xlim, ylim=ylim)
        ax.set_axis_off()
        for y, name in [
            (0, "word"),
            (y_input, "embedding\n$e_t$"),
            (y_state, "hidden\nstate $h_t$"),
        ]:
            _text(ax, -1.0, y, name)
        _cells(ax, 0, y_state, np.zeros(hidden.shape[1]), "z.2f")
        for t, word in enumerate(words):
            x = _STEP * (t + 1)
            _text(ax, x, 0, literal(word, 9), size=15, weight="bold")
            _arrow(ax, (x, 0.17), (x, low))
            _cells(ax, x, y_input, inputs[t], "z.2g")
            _arrow(ax, (x, y_input + half_input), (x, y_state - half))
            _text(ax, x + 0.2, y_state - half - 0.33, "$W$")
            _cells(ax, x, y_state, hidden[t], "z.2f")
            _arrow(ax, (x - _STEP + _WIDTH / 2, y_state), (x - _WIDTH / 2, y_state))
            _text(ax, x - _STEP / 2, y_state + 0.2, "$U$")
        _arrow(ax, (last + _WIDTH / 2, y_state), (last + 1.25, y_state))
        _text(ax, last + 0.78, y_state + 0.2, "$V$")
        _text(ax, last + 0.78, y_state - 0.22, "softmax", size=12)
        for row, (word, q) in enumerate(probabilities.items()):
            y = y_state + _HEIGHT * ((len(probabilities) - 1) / 2 - row)
            ax.add_patch(Rectangle((last + 1.3, y - 0.17), 1.4 * q, 0.34, color=TEAL, alpha=0.5))
            _text(ax, last + 1.38, y, f"{q:.2f}  {literal(word, 7)}", ha="left")
        if gradients is not None:
            _flow_back(ax, np.array(gradients, dtype=float), y_gradient)

    return Picture((draw,), alt, (xlim[1] - xlim[0], ylim[1] - ylim[0]))


def _flow_back(ax: Axes, gradients: Floats, y: float) -> None:
    _text(ax, -1.0, y, "gradient", color=WINE)
    for t, gradient in enumerate(gradients):
        x = _STEP * (t + 1)
        _text(ax, x, y, f"{gradient:.2g}", color=WINE, weight="bold")
        if t:
            _arrow(ax, (x - 0.1, y + 0.15), (x - _STEP + 0.1, y + 0.15), WINE, bend=0.45)
        if t and gradient:
            _text(ax, x - _STEP / 2, y + 0.56, f"× {gradients[t - 1] / gradient:.2f}", color=WINE)


def _cells(ax: Axes, x: float, y: float, values: Floats, format: str) -> None:
    """A vector as a column of shaded cells, centred on (x, y)."""
    for row, value in enumerate(values):
        middle = y + _HEIGHT * ((len(values) - 1) / 2 - row)
        corner, shade = (x - _WIDTH / 2, middle - _HEIGHT / 2), SIGNED(0.5 + value / 2)
        ax.add_patch(Rectangle(corner, _WIDTH, _HEIGHT, facecolor=shade, edgecolor=GREY))
        ink = "white" if abs(value) > 0.55 else INK
        _text(ax, x, middle, f"{value:{format}}".replace("-", "−"), color=ink)


def _arrow(
    ax: Axes,
    start: tuple[float, float],
    end: tuple[float, float],
    color: str = GREY,
    bend: float = 0,
) -> None:
    look: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 15, "linewidth": 1.5}
    ax.add_patch(
        FancyArrowPatch(start, end, connectionstyle=f"arc3,rad={bend}", color=color, **look)
    )


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, **{"ha": "center", "va": "center", **look}).set_in_layout(False)
