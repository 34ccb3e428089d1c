"""Inside a Transformer: its heads, a block, the way through all of it, and its cache."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from scipy.special import softmax

from lmcourse.errors import bad_argument
from lmcourse.models.events import Floats
from lmcourse.show.boxes import COMPUTED, GIVEN, LEARNED, RESULT
from lmcourse.show.charts import SIGNED
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, Picture, literal, percent

_HEAD_FILLS = (COMPUTED, LEARNED, RESULT, GIVEN)
_ENTRIES = 8  # Of each vector of the whole Transformer, how many are drawn.
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}

Point = tuple[float, float]


def split_into_heads(
    words: Sequence[str],
    query: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    *,
    heads: int,
    alt: str,
) -> Picture:
    """The last word's query is cut into heads, each attends, and their outputs are concatenated.

    `query` is (d,), and `keys` and `values` have such a row for each word.

    >>> split_into_heads(["a"], [1, 0], [[1, 1]], [[2, 3]], heads=2, alt="Two heads.")
    <Figure: Two heads.>
    """
    q, K, V = _as_arrays(words, query, keys, values)
    if heads < 1 or len(q) % heads:
        raise bad_argument("heads", f"must divide the {len(q)} entries of the query.")
    size, n = len(q) // heads, len(words)
    cell, row = 0.58, 0.34
    width, gap = cell * (2 * size + 1) + 0.5, 1.5
    total = heads * (width + gap) - gap
    whole = (total - cell * len(q)) / 2  # Where the uncut vectors begin.
    first, below = 1.75, 2.1 + n * row

    def numbers(ax: Axes, entries: Sequence[float], x: float, y: float, fill: str) -> None:
        for i, entry in enumerate(entries):
            text = f"{round(entry, 2) + 0:g}".replace("-", "−")
            _cell(ax, x + i * cell, y, (cell, row), text, fill)

    def draw(ax: Axes) -> None:
        ax.text(
            whole - 0.12, 0, f"the query of '{literal(words[-1], 10)}'", ha="right", va="center"
        )
        ax.text(whole - 0.12, below + 1, "the outputs, concatenated", ha="right", va="center")
        for head in range(heads):
            own, fill = slice(head * size, (head + 1) * size), _HEAD_FILLS[head % len(_HEAD_FILLS)]
            weights = softmax(K[:, own] @ q[own] / np.sqrt(size))
            output = weights @ V[:, own]
            left, part = head * (width + gap), whole + head * size * cell
            middle, right, half = (
                left + (width - cell) / 2,
                left + width - size * cell,
                size * cell / 2,
            )
            for entries, x, y in [(q[own], part, 0), (q[own], left, 0.95)]:
                numbers(ax, entries.tolist(), x, y, fill)
            ax.text(left - 0.12, 0.95, f"head {head + 1}", ha="right", va="center", weight="bold")
            for x, title in {left + half: "keys", middle + cell / 2: "weights"}.items():
                ax.text(x, first - row, title, color=GREY, **_CENTRED)
            ax.text(right + half, first - row, "values", color=GREY, **_CENTRED)
            for i, word in enumerate(words):
                y = first + i * row
                ax.text(left - 0.12, y, literal(word, 10), ha="right", va="center")
                numbers(ax, K[i, own].tolist(), left, y, fill)
                bold = "bold" if i == weights.argmax() else "normal"
                ax.text(middle + cell / 2, y, f"{weights[i]:.2f}", weight=bold, **_CENTRED)
                numbers(ax, V[i, own].tolist(), right, y, fill)
            ax.text(right - 0.12, below, "weighted sum", ha="right", va="center", color=GREY)
            for x, y in [(right, below), (part, below + 1)]:
                numbers(ax, output.tolist(), x, y, fill)
            _arrow(ax, (part + half, row / 2), (left + half, 0.95 - row / 2))
            _arrow(ax, (right + half, below - 0.35 - row / 2), (right + half, below - row / 2))
            _arrow(ax, (right + half, below + row / 2), (part + half, below + 1 - row / 2))
        ax.set(xlim=(-1.1, total + 0.2), ylim=(below + 1.3, -0.3))
        ax.set_axis_off()

    return Picture((draw,), alt, (total + 1.3, below + 1.6))


def one_block(
    h: ArrayLike,
    sublayers: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    also_reads: Mapping[str, str] | None = None,
    alt: str,
) -> Picture:
    """One position's stream, from `h`, with a branch through a layer norm and each sublayer.

    `sublayers` has the normalised vector that each one reads, and the vector that it adds.
    `also_reads` names a sublayer's other inputs.

    >>> one_block([3, 1], {"attention": ([1, -1], [0.5, 2])}, alt="One sublayer.")
    <Figure: One sublayer.>
    """
    start = np.asarray(h, dtype=float)
    pairs = {name: [np.asarray(x, dtype=float) for x in pair] for name, pair in sublayers.items()}
    if start.ndim != 1 or any(x.shape != start.shape for pair in pairs.values() for x in pair):
        raise bad_argument("sublayers", "must each have two vectors, as long as h.")
    cell, row, step = 0.64, 0.29, 4.9
    half = row * len(start) / 2
    up = 2 * half + 0.75  # From the stream to the branches.

    def column(ax: Axes, vector: ArrayLike, x: float, y: float, fill: str) -> None:
        for i, entry in enumerate(np.asarray(vector).tolist()):
            text = f"{round(entry, 1) + 0:.1f}".replace("-", "−")
            _cell(ax, x - cell / 2, y + half - (i + 0.5) * row, (cell, row), text, fill)

    def draw(ax: Axes) -> None:
        stream = start
        column(ax, stream, 0, 0, COMPUTED)
        for i, (name, (read, added)) in enumerate(pairs.items()):
            left, plus = i * step, i * step + 3.7
            middle, stream = (left + plus) / 2, stream + added
            _arrow(ax, (left, half), (left, up - half))
            ax.text(left + 0.12, up / 2, f"layer norm {i + 1}", va="center")
            column(ax, read, left, up, GIVEN)
            _arrow(ax, (left + cell / 2, up), (middle - 0.8, up))
            _cell(ax, middle - 0.8, up, (1.6, 0.5), literal(name), LEARNED)
            _arrow(ax, (middle + 0.8, up), (plus - cell / 2, up))
            if also_reads and name in also_reads:
                ax.text(middle, up + 0.6, also_reads[name], ha="center", va="bottom")
                _arrow(ax, (middle, up + 0.56), (middle, up + 0.25))
            column(ax, added, plus, up, RESULT)
            _arrow(ax, (plus, up - half), (plus, 0.18))
            ax.text(plus, 0, "+", size=20, weight="bold", **_CENTRED)
            _arrow(ax, (left + cell / 2, 0), (plus - 0.18, 0), INDIGO)
            ax.text(middle, -0.2, "the residual stream", color=INDIGO, **_CENTRED)
            _arrow(ax, (plus + 0.18, 0), (left + step - cell / 2, 0), INDIGO)
            column(ax, stream, left + step, 0, COMPUTED)
        ax.set(xlim=(-0.45, step * len(pairs) + 0.45), ylim=(-half - 0.1, top))
        ax.set_axis_off()

    top = up + max(half, 1.1)
    return Picture((draw,), alt, (step * len(pairs) + 0.9, top + half + 0.1))


def whole_transformer(
    words: Sequence[str],
    streams: Mapping[str, ArrayLike],
    weights: Mapping[str, ArrayLike],
    probs: ArrayLike,
    vocabulary: Sequence[str],
    *,
    alt: str,
) -> Picture:
    """A column for each word, from its vector at the bottom to its prediction at the top.

    `streams` has the (words, d) vectors after each step, from the first. `weights` has the (words,
    words) attention weights of those steps that attend, and `probs` is (words, vocabulary).

    >>> whole_transformer(["a"], {"E": [[1, -1]]}, {}, [[0.3, 0.7]], ["a", "b"], alt="One word.")
    <Figure: One word.>
    """
    vectors = {name: np.asarray(h, dtype=float)[:, :_ENTRIES] for name, h in streams.items()}
    q = np.asarray(probs)
    if q.shape != (len(words), len(vocabulary)):
        raise bad_argument("probs", "must have a row for each word and a column for each entry.")
    if any(len(h) != len(words) for h in vectors.values()):
        raise bad_argument("streams", "must each have a row for each word.")
    step, rise, half = 1.6, 0.62, 0.09
    top = rise * (len(vectors) + 1)

    def draw(ax: Axes) -> None:
        def label(level: float, text: str, color: str = INK) -> None:
            ax.text(-0.8, level, literal(text), ha="right", va="center", color=color)

        for level, (name, h) in enumerate(vectors.items(), start=1):
            y, most = level * rise, np.abs(h).max() or 1
            label(y - rise / 2, name)
            for t, vector in enumerate(h):
                edges = np.linspace(t * step - 0.55, t * step + 0.55, len(vector) + 1)
                look: dict[str, Any] = {"cmap": SIGNED, "vmin": -most, "vmax": most}
                ax.pcolormesh(edges, [y - half, y + half], [vector], ec=GREY, lw=0.3, **look)
                _arrow(ax, (t * step, y - rise + half + 0.04), (t * step, y - half), INDIGO)
            for (t, i), weight in np.ndenumerate(np.asarray(weights.get(name, [[]]))):
                if i != t and weight > 0:
                    ends = [i * step + 0.2, t * step - 0.2], [y - rise + half, y - half]
                    ax.plot(*ends, color=TEAL, linewidth=6 * weight, alpha=0.8, zorder=0)
        label(top - rise / 2, "layer norm, logits, softmax")
        label(top + 0.12, "the likeliest next word", GREY)
        for t, word in enumerate(words):
            best = q[t].argmax()
            ax.text(t * step, -0.05, literal(word, 10), weight="bold", **_CENTRED)
            _arrow(ax, (t * step, top - rise + half + 0.04), (t * step, top - half), INDIGO)
            said = f"{literal(vocabulary[best], 10)} {percent(q[t, best])}"
            ax.text(t * step, top + 0.12, said, **_CENTRED)
        ax.set(xlim=(-3.4, step * len(words) - 0.75), ylim=(-0.3, top + 0.35))
        ax.set_axis_off()

    return Picture((draw,), alt, (2.65 + step * len(words), top + 0.5))


def key_value_cache(
    words: Sequence[str], query: ArrayLike, keys: ArrayLike, values: ArrayLike, *, alt: str
) -> Picture:
    """One head as the last word arrives: what is kept, what is computed, and the new output.

    `query` is the last word's, and `keys` and `values` have a row for each word. The weights use
    all their entries, of which the first three are written.

    >>> key_value_cache(["a", "b"], [1], [[0], [1]], [[2], [3]], alt="One word is kept.")
    <Figure: One word is kept.>
    """
    q, K, V = _as_arrays(words, query, keys, values)
    weights = softmax(K @ q / np.sqrt(len(q)))
    n, cell, row = len(words), 0.58, 0.42
    columns = {"query": 0.0, "keys": 2.4, "weights": 4.75, "values": 6.4}
    last, below, middle = (n - 1) * row, n * row + 0.35, columns["values"] + 1.5 * cell

    def numbers(ax: Axes, vector: Sequence[float], x: float, y: float, fill: str) -> None:
        for i, entry in enumerate(vector[:3]):
            text = f"{round(entry, 1) + 0:.1f}".replace("-", "−")
            _cell(ax, x + i * cell, y, (cell, row), text, fill)
        if len(vector) > 3:
            ax.text(x + 3 * cell + 0.06, y, "…", va="center", color=GREY)

    def draw(ax: Axes) -> None:
        for title, x in columns.items():
            ax.text(x, -row, title, color=GREY, va="center")
        for i, word in enumerate(words):
            y, new = i * row, i == n - 1
            bold = "bold" if new else "normal"
            ax.text(-0.15, y, literal(word, 10), ha="right", va="center", weight=bold)
            numbers(ax, K[i].tolist(), columns["keys"], y, RESULT if new else GIVEN)
            numbers(ax, V[i].tolist(), columns["values"], y, RESULT if new else GIVEN)
            ax.text(columns["weights"], y, f"{weights[i]:.2f}", va="center")
            ax.barh(y, 0.95 * weights[i], 0.2, left=columns["weights"] + 0.5, color=TEAL)
        numbers(ax, q.tolist(), 0, last, RESULT)
        numbers(ax, (weights @ V).tolist(), columns["values"], below, RESULT)
        said = "the new output: the weighted sum of all the values"
        ax.text(columns["values"] - 0.15, below, said, ha="right", va="center")
        _arrow(ax, (middle, last + row / 2), (middle, below - row / 2))
        ax.text(8.6, last, "computed now", va="center", color=ROSE, weight="bold")
        if n > 1:
            ax.text(8.6, (last - row) / 2, "kept in\nthe cache", va="center", weight="bold")
            ax.text(
                1.5 * cell, (last - row) / 2, "old queries are\nnot needed", color=GREY, **_CENTRED
            )
        ax.set(xlim=(-1.2, 10.2), ylim=(below + 0.3, -0.7))
        ax.set_axis_off()

    return Picture((draw,), alt, (10.8, below + 1.0))


def _as_arrays(
    words: Sequence[str], query: ArrayLike, keys: ArrayLike, values: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    q, K, V = (np.asarray(x, dtype=float) for x in (query, keys, values))
    if q.ndim != 1 or not K.shape == V.shape == (len(words), len(q)):
        raise bad_argument("keys", "and values must have a row for each word, as long as query.")
    return q, K, V


def _cell(ax: Axes, x: float, y: float, size: Point, text: str, fill: str) -> None:
    """A number in a box, whose left edge is at x and whose middle is at y."""
    ax.add_patch(Rectangle((x, y - size[1] / 2), *size, facecolor=fill, edgecolor=GREY))
    ax.text(x + size[0] / 2, y, text, **_CENTRED)


def _arrow(ax: Axes, start: Point, end: Point, color: str = GREY) -> None:
    look = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0, "linewidth": 1.4}
    ax.annotate("", end, start, arrowprops=look)
