"""The log-linear model's gradient for one event, drawn as a sum on paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import GREY, INK, Picture, literal


def expected_minus_observed(
    words: Sequence[str],
    features: Sequence[str],
    vectors: ArrayLike,
    probs: ArrayLike,
    target: int,
    *,
    alt: str,
) -> Picture:
    """Each word's feature vector times its probability, then expected, observed and gradient.

    `vectors` is (words, features), `probs` is (words,), and `words[target]` is the word that came.

    >>> expected_minus_observed(["a", "b"], ["is a"], [[1], [0]], [0.25, 0.75], 0, alt="One.")
    <Figure: One.>
    """
    phi, q = np.asarray(vectors, dtype=float), np.asarray(probs, dtype=float)
    if phi.shape != (len(words), len(features)) or q.shape != (len(words),):
        raise bad_argument("vectors", "needs a row for each word and a column for each feature.")
    if target not in range(len(words)):
        raise bad_argument("target", "must be a position in `words`.")
    totals = np.array([q @ phi, phi[target], q @ phi - phi[target]])
    labels = [f"{p:.2f} × φ(x, {literal(word, 12)})" for p, word in zip(q, words, strict=True)]
    labels += ["their sum: expected", f"observed: φ(x, {literal(words[target], 12)})"]
    labels += ["expected − observed"]

    def draw(ax: Axes) -> None:
        values = np.vstack([q[:, None] * phi, totals])
        ax.pcolormesh(values, cmap=SIGNED, vmin=-2.5, vmax=2.5, edgecolor="white", linewidth=2)
        for (i, j), value in np.ndenumerate(values):
            text = f"{value:g}" if value in (0, 1) else f"{value:.2f}"
            weight = "bold" if i == len(values) - 1 else "normal"
            color = INK if value else GREY
            ax.text(j + 0.5, i + 0.5, text, ha="center", va="center", color=color, weight=weight)
        ax.hlines([len(words), len(values) - 1], 0, len(features), INK, linewidth=1.5)
        ax.set_xticks(np.arange(len(features)) + 0.5, [literal(name) for name in features], size=12)
        ax.set_yticks(np.arange(len(labels)) + 0.5, labels)
        ax.invert_yaxis()
        ax.tick_params(length=0, labeltop=True, labelbottom=False)
        ax.spines[:].set_visible(False)

    return Picture((draw,), alt, (11.0, 1.0 + 0.35 * len(labels)))
