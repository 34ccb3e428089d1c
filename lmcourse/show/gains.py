"""A score as it moves, one change at a time."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from lmcourse.show.charts import label_axes
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, Picture, literal, model_color


def ladder(
    values: Mapping[str, float],
    *,
    xlabel: str,
    alt: str,
    levels: Mapping[str, float] | None = None,
    from_first: bool = False,
) -> Picture:
    """A dot for each value from the top down, with a bar from the value before it.

    Lower is better, so a bar to the right has the colour of a loss. `levels` are labelled
    upright lines. With `from_first` every bar starts at the first value, as in an ablation, where
    each row is one change to the same model.
    """
    scores = list(values.values())

    def draw(ax: Axes) -> None:
        for label, level in (levels or {}).items():
            color = model_color(label) or GREY
            ax.axvline(level, color=color, linestyle=":")
            ax.text(level, -0.75, literal(label), color=color, ha="center", va="bottom")
        ax.plot(scores, range(len(scores)), "o", color=INDIGO, markersize=10, zorder=3)
        for row, score in enumerate(scores):
            before = scores[0 if from_first else max(row - 1, 0)]
            if row:
                color = TEAL if score < before else ROSE
                ax.vlines(before, row - 1, row, color="#BBBBBB", linewidth=1.2)
                ax.hlines(row, before, score, color=color, linewidth=7)
            side = -1 if score < before else 1  # The number goes beyond the end of its bar.
            ax.annotate(
                f"{score:.1f}",
                (score, row),
                (10 * side, 0),
                textcoords="offset points",
                ha="right" if side < 0 else "left",
                va="center",
                color=INK,
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
            )
        ax.margins(x=0.14)
        ax.set_ylim(len(scores) - 0.5, -0.7)
        label_axes(ax, xlabel, "", "")
        ax.set_yticks(range(len(scores)), [literal(label, 40) for label in values])

    return Picture((draw,), alt, (9.0, 1.5 + 0.52 * len(values)))
