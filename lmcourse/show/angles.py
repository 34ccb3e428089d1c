"""Cosine similarities, drawn as angles."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from lmcourse.errors import bad_argument
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, WINE, Picture, literal

_COLORS = (INDIGO, TEAL, WINE, ROSE)


def cosine_fan(word: str, cosines: Mapping[str, float], *, alt: str) -> Picture:
    """`word` as an arrow of length 1, and each other word as an arrow at its true angle to `word`.

    A dotted line drops from each arrow's tip to its cosine. The angles between the other words
    are not true ones.

    >>> cosine_fan("dog", {"cat": 0.9, "the": -0.2}, alt="Two angles.")
    <Figure: Two angles.>
    """
    if not all(abs(value) <= 1 + 1e-6 for value in cosines.values()):
        raise bad_argument("cosines", "must each be between -1 and 1.")

    def arrow(ax: Axes, x: float, y: float, color: str) -> None:
        ax.add_patch(
            FancyArrowPatch(
                (0, 0),
                (x, y),
                arrowstyle="-|>",
                mutation_scale=20,
                shrinkA=0,
                shrinkB=0,
                linewidth=2.4,
                color=color,
                clip_on=False,
                zorder=3,
            )
        )

    def draw(ax: Axes) -> None:
        turn = np.linspace(0, np.pi, 60)
        ax.plot(np.cos(turn), np.sin(turn), color=GREY, linewidth=0.8)
        arrow(ax, 1, 0, INK)
        ax.text(1.04, 0.02, literal(word, 12), size=15, weight="bold", va="bottom")
        for k, (other, value) in enumerate(cosines.items()):
            angle, color = np.arccos(np.clip(value, -1, 1)), _COLORS[k % len(_COLORS)]
            x, y = np.cos(angle), np.sin(angle)
            arrow(ax, x, y, color)
            ax.plot([x, x], [y, 0], ":", color=color, linewidth=1.5)
            ax.plot(x, 0, "o", color=color, clip_on=False, zorder=4)
            label = f"{literal(other, 12)}\ncos {np.degrees(angle):.0f}° = {value:z.2f}"
            side = "left" if x > 0.25 else "right" if x < -0.25 else "center"
            ax.text(
                1.04 * x, 1.04 * y, label.replace("= -", "= −"), color=color, ha=side, va="bottom"
            )
        ax.set(xlim=(-1.3, 1.5), ylim=(0, 1.25), aspect="equal", yticks=[])
        ax.set_xticks([-1, -0.5, 0, 0.5, 1], ["−1", "−0.5", "0", "0.5", "1"])
        ax.set_xlabel(f"cosine similarity with '{literal(word, 12)}'")
        ax.spines["left"].set_visible(False)

    return Picture((draw,), alt, (8.0, 4.2))
