"""Looking back through a text: where words recur, and which positions attention weighs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Rectangle
from numpy.typing import ArrayLike
from scipy.special import softmax

from lmcourse.errors import bad_argument
from lmcourse.models.events import Floats
from lmcourse.show.boxes import BARE, COMPUTED, GIVEN, LEARNED, RESULT, Arrow, Box, diagram
from lmcourse.show.charts import AMOUNTS, label_axes
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, WINE, Picture, literal
from lmcourse.text.vocab import START

_LINE = 78  # Characters in a line of shaded text.
_CELL = 0.54  # The width of one entry of a vector, in inches.


def occurrences(text: Sequence[str], words: Sequence[str], *, xlabel: str, alt: str) -> Picture:
    """A row for each of `words`, with a dot wherever it stands in `text`."""
    places = [np.flatnonzero(np.array(text) == word) for word in words]

    def draw(ax: Axes) -> None:
        for row, found in enumerate(places):
            heights = row + 0.08 * (np.arange(len(found)) * 4 % 9 - 4)  # So a burst is a column.
            ax.plot(found, heights, "o", color=INDIGO, markersize=3.5)
            ax.axhline(row + 0.5, color="#DDDDDD", linewidth=1)
        label_axes(ax, xlabel, "", "")
        ax.set(xlim=(0, len(text)), ylim=(len(words) - 0.5, -0.5))
        names = [f"{literal(w, 20)} ({len(found)})" for w, found in zip(words, places, strict=True)]
        ax.set_yticks(range(len(words)), names)

    return Picture((draw,), alt, (10.0, 1.0 + 0.5 * len(words)))


def truncated(words: Sequence[str], steps: int, *, alt: str) -> Picture:
    """A recurrent network reading on, with its gradient cut after every `steps` words."""
    boxes, arrows = {}, []
    for t, word in enumerate(words):
        x = 1.1 * t + 0.5 * (t // steps)
        boxes["word", t] = Box(x, 0, literal(word, 12), GIVEN)
        boxes["state", t] = Box(x, 0.95, f"$h_{{{t + 1}}}$")
        arrows.append(Arrow(("word", t), ("state", t)))
        if t:
            arrows.append(Arrow(("state", t - 1), ("state", t), color=INDIGO))
        if t % steps:
            arrows.append(Arrow(("state", t), ("state", t - 1), bend=0.7, color=ROSE))
        else:
            middle = x + 0.55 * (min(steps, len(words) - t) - 1)
            boxes["step", t] = Box(middle, 1.85, f"training step {t // steps + 1}", BARE)

    def cuts(ax: Axes) -> None:
        for t in range(steps, len(words), steps):
            ax.vlines(boxes["state", t].x - 0.8, 1.1, 2.0, color=ROSE, linestyle="--")
        ax.text(-0.3, -0.65, "→ the state goes on", color=INDIGO, size=13)
        ax.text(2.6, -0.65, "← the gradient stops at each dashed line", color=WINE, size=13)

    return diagram(dict(boxes.items()), arrows, alt=alt, margin=(0.55, 0.8)).then(cuts)


def one_query(
    words: Sequence[str],
    vectors: ArrayLike,
    matrices: Sequence[ArrayLike],
    *,
    entries: Sequence[str],
    alt: str,
    key_entries: Sequence[str] = (),
    value_entries: Sequence[str] = (),
) -> Picture:
    """Attention from the last word, number by number, from the words' vectors to the output.

    `vectors` has a row for each word, and a column for each of the names in `entries`. `matrices`
    are W_Q, W_K and W_V, each of which multiplies a word's vector from the left. `key_entries`
    and `value_entries` are short names for the columns of the keys and of the values.

    >>> one_query(["a", "b"], np.eye(2), [np.eye(2)] * 3, entries=["x", "y"], alt="Two words.")
    <Figure: Two words.>
    """
    H = np.asarray(vectors, dtype=float)
    if H.shape != (len(words), len(entries)):
        raise bad_argument("vectors", "must have a row for each word and a column for each entry.")
    Q, K, V = (H @ np.asarray(W, dtype=float).T for W in matrices)
    scores = K @ Q[-1] / np.sqrt(K.shape[1])
    weights = softmax(scores)
    terms = weights[:, None] * V
    columns = {
        "vector $h_i$": (H, GIVEN, "{:zg}"),
        "key $k_i$": (K, LEARNED, "{:zg}"),
        "score\n$q \\cdot k_i / \\sqrt{d}$": (scores[:, None], COMPUTED, "{:z.2f}"),
        "weight $a_i$\n(softmax)": (weights[:, None], COMPUTED, "{:.2f}"),
        "value $v_i$": (V, LEARNED, "{:zg}"),
        "$a_i \\, v_i$": (terms, COMPUTED, "{:z.2f}"),
    }
    widths = np.array([_CELL * numbers.shape[1] for numbers, _, _ in columns.values()])
    lefts = 1.0 + np.cumsum([0, *(widths[:-1] + np.array([0.75, 0.55, 0.6, 0.5, 0.45]))])
    rights, middles = lefts + widths, lefts + widths / 2
    last, below = len(words) - 1, len(words) + 1.2

    def draw(ax: Axes) -> None:
        ax.set(xlim=(0, rights[-1] + 0.1), ylim=(below + 1.2, -2.9))
        ax.set_axis_off()
        for left, middle, title in zip(lefts, middles, columns, strict=True):
            numbers, fill, form = columns[title]
            ax.text(middle, -0.65, title, ha="center", va="bottom", size=14)
            for row, vector in enumerate(numbers):
                _cells(ax, left, row, vector, fill, form)
        for i, name in enumerate(entries):
            x = lefts[0] + (i + 0.5) * _CELL
            ax.text(x, last + 0.55, literal(name), ha="right", va="top", rotation=35, color=GREY)
        for left, names in [(lefts[1], key_entries), (lefts[4], value_entries)]:
            for i, name in enumerate(names):
                x = left + _CELL * len(names) / 2 + 0.64 * (i - (len(names) - 1) / 2)
                ax.text(x, last + 0.55, literal(name), ha="center", va="top", color=GREY)
        for row, word in enumerate(words):
            ax.text(0.9, row, literal(word, 9), ha="right", va="center", color=WINE, size=14)
            for i, sign in enumerate("→→→×="):
                between = (rights[i] + lefts[i + 1]) / 2
                ax.text(between, row, sign, ha="center", va="center", color=GREY, size=16)

        _cells(ax, lefts[1], below, Q[-1], LEARNED, "{:zg}")
        _cells(ax, lefts[-1], below, terms.sum(axis=0), RESULT, "{:z.2f}")
        query = f"query $q$ of “{literal(words[-1], 9)}”"
        for x, name in [(middles[1], query), (middles[-1], "output $o$")]:
            ax.text(x, below + 0.6, name, ha="center", va="top", size=14)
        _route(ax, (rights[0], last + 0.3), (lefts[1], below), "arc3")
        _route(ax, (rights[1], below), (middles[2], last + 0.45), "angle,angleA=0,angleB=90,rad=9")
        _route(ax, (middles[-1], last + 0.45), (middles[-1], below - 0.42), "arc3")
        ax.plot([middles[0]] * 2, [-1.4, -2.2], color=GREY, linewidth=1.5)
        _route(ax, (middles[0], -2.2), (middles[4], -1.3), "angle,angleA=0,angleB=90,rad=9")
        gap, halfway = (rights[0] + lefts[1]) / 2, (last + below) / 2
        for x, y, name in [
            (gap, -0.65, "$W_K$"),
            (gap - 0.05, below + 0.05, "$W_Q$"),
            (middles[1], -2.55, "$W_V$"),
            (middles[-1] - 0.35, halfway, "sum"),
        ]:
            ax.text(x, y, name, ha="center", va="center", color=INDIGO, size=15)

    return Picture((draw,), alt, (rights[-1] + 0.2, 0.45 * (below + 4.1)))


def _cells(ax: Axes, left: float, row: float, vector: Floats, fill: str, form: str) -> None:
    """A vector as a row of cells, in which the zeros are pale."""
    for i, number in enumerate(vector):
        x = left + i * _CELL
        ax.add_patch(Rectangle((x, row - 0.4), _CELL, 0.8, facecolor=fill, edgecolor=GREY))
        ink = INK if number else GREY
        ax.text(x + _CELL / 2, row, form.format(number), ha="center", va="center", color=ink)


def _route(ax: Axes, start: tuple[float, float], end: tuple[float, float], style: str) -> None:
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", connectionstyle=style, shrinkA=0)
    arrow.set(mutation_scale=15, color=GREY, linewidth=1.5)
    ax.add_patch(arrow)


def votes(
    inputs: Sequence[str],
    targets: Sequence[str],
    cosines: ArrayLike,
    weights: ArrayLike,
    *,
    alt: str,
    shown: int = 6,
) -> Picture:
    """The earlier events that weigh most, and the words for which they vote.

    The events had `inputs` and `targets`. One more input, the last, is the present event's.

    >>> votes(["<s>", "we", "can"], ["we", "can"], [0.1, 0.9], [0.3, 0.7], alt="Two votes.")
    <Figure: Two votes.>
    """
    a, alike = np.asarray(weights, dtype=float), np.asarray(cosines, dtype=float)
    if not len(inputs) - 1 == len(targets) == len(a) == len(alike) > 0:
        raise bad_argument("inputs", "must be one longer than the targets, cosines and weights.")
    top = np.argsort(-a, kind="stable")[:shown]
    totals = {targets[i]: float(a[np.array(targets) == targets[i]].sum()) for i in top}
    winners = sorted(totals, key=totals.__getitem__, reverse=True)

    def before(event: int) -> str:
        _, start, rest = " ".join(inputs[max(event - 5, 0) : event + 1]).rpartition(START)
        phrase = start + rest  # No more than the event's own sentence.
        if len(phrase) > 32:
            phrase = phrase[-32:].partition(" ")[2]
        return literal(phrase if phrase.startswith(START) else f"… {phrase}")

    def draw(ax: Axes) -> None:
        ax.set(xlim=(0, 10.5), ylim=(len(top) + 0.5, -2.6))
        ax.set_axis_off()
        query = f"query:  {before(len(a))}"
        ax.text(3.7, -2, query, ha="right", va="center", weight="bold", size=13)
        ax.text(3.85, -2, "?", va="center", weight="bold", color=WINE, size=13)
        heads = {1.65: "key: earlier context", 3.9: "cosine", 4.8: "weight"}
        for x, title in {**heads, 6.5: "value: next word", 8.7: "weighted sum"}.items():
            ax.text(x, -0.9, title, va="center", color=GREY)
        for row, i in enumerate(top):
            ax.text(3.7, row, before(i), ha="right", va="center")
            ax.text(4.0, row, f"{alike[i]:.2f}", va="center")
            width = 0.95 * a[i] / a.max()
            ax.barh(row, width, 0.6, left=4.8, color=INDIGO)
            ax.text(4.85 + width, row, f"{a[i]:.2f}", va="center")
            ax.text(6.5, row, literal(targets[i], 13), va="center", color=WINE)
            ends = row, winners.index(targets[i])
            thickness = 0.5 + 6 * width
            ax.plot([7.8, 8.6], ends, color=INDIGO, alpha=0.5, lw=thickness, solid_capstyle="butt")
        for row, word in enumerate(winners):
            ax.barh(row, 1.8 * totals[word], 0.7, left=8.7, color=TEAL, alpha=0.5)
            ax.text(8.75, row, f"{totals[word]:.2f}  {literal(word, 13)}", va="center")
        if len(a) > len(top):
            ax.text(3.7, len(top), f"{len(a) - len(top):,} others", ha="right", va="center")
            ax.text(4.8, len(top), f"{1 - a[top].sum():z.2f} in all", va="center")

    return Picture((draw,), alt, (10.5, 1.4 + 0.38 * len(top)))


def shaded_text(words: Sequence[str], rows: Mapping[str, ArrayLike], *, alt: str) -> Picture:
    """`words` once for each row of weights, with a shade behind each word as deep as its weight.

    A row's weights go with the first words. The word after those is boxed, and later ones are pale.
    """
    labels = [word if len(word) <= 20 else f"{word[:19]}…" for word in words]
    places, line, column = [], 0, 0
    for label in labels:
        if column + len(label) > _LINE:
            line, column = line + 1, 0
        places.append((column, line))
        column += len(label) + 1
    height = line + 2

    def draw(ax: Axes) -> None:
        ax.set(xlim=(-1, _LINE + 1), ylim=(len(rows) * height - 0.3, -0.6))
        ax.set_axis_off()
        for number, (title, row) in enumerate(rows.items()):
            weights = np.asarray(row, dtype=float)
            ax.text(0, number * height, literal(title), color=GREY, va="center")
            for i, (label, (x, down)) in enumerate(zip(labels, places, strict=True)):
                y, depth = number * height + down + 1, weights[i] if i < len(weights) else 0.0
                box = Rectangle((x - 0.4, y - 0.42), len(label) + 0.8, 0.84, linewidth=2)
                box.set(
                    facecolor=AMOUNTS(depth**0.5), edgecolor=ROSE if i == len(weights) else BARE
                )
                ax.add_patch(box)
                ink = "#999999" if i > len(weights) else "white" if depth > 0.3 else INK
                middle = x + len(label) / 2
                ax.text(middle, y, literal(label), ha="center", va="center", color=ink, size=14)

    return Picture((draw,), alt, (10.0, 0.3 + 0.42 * len(rows) * height))
