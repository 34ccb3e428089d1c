"""Two sums, drawn term by term: a smoothed probability, and a log-linear model's score.

Each figure is laid out like a sum on paper, with a column for each word and its total beneath.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Transform

from lmcourse.errors import bad_argument
from lmcourse.show.style import GREY, INDIGO, INK, MODEL_COLORS, WINE, Picture, literal, percent

_WIDTH = 12.0  # Inches, which are also the units across both figures.
_WORD_COLORS = (INDIGO, "#117733")
_KEPT, _BACKOFF, _FLOW, _WEIGHT = "#DDDDDD", "#F5CE7A", "#FCF0D6", "#9F97D1"
_BAR_LEFT, _BAR_WIDTH, _BAR_HEIGHT = 1.75, 6.8, 0.5
_TERMS_RIGHT = (10.25, 11.98)  # Where each word's column of terms ends.


def handed_down(
    context: Sequence[str],
    kept: Sequence[Mapping[str, float]],
    words: Sequence[str],
    *,
    vocabulary_size: int,
    alt: str,
) -> Picture:
    """A context backing off to ever shorter ones, and the terms of one or two words' probability.

    `kept[i]` gives the probability that each word keeps after `context[i:]`, so the last is for
    the empty context. The rest of 1 is that context's back-off weight. After the empty context
    comes the uniform distribution.

    >>> kept = [{"cat": 0.5}, {"cat": 0.25, "dog": 0.25}]
    >>> handed_down(["the"], kept, ["cat"], vocabulary_size=5, alt="Both weights are 0.5.")
    <Figure: Both weights are 0.5.>
    """
    if len(kept) != len(context) + 1:
        raise bad_argument("kept", "needs an entry for each length of context, down to 0.")
    if any(sum(row.values()) > 1 + 1e-9 or min(row.values(), default=0) < 0 for row in kept):
        raise bad_argument("kept", "must hold probabilities that add up to 1 or less.")
    if not 1 <= len(words) <= len(_WORD_COLORS):
        raise bad_argument("words", "must be a list of one or two words.")
    colors = dict(zip(words, _WORD_COLORS, strict=False))
    backoffs = [max(1 - sum(row.values()), 0) for row in kept]
    arriving = np.cumprod([1, *backoffs])
    names = [" ".join(context[i:]) or "no context" for i in range(len(kept))]
    names = [name if len(name) <= 16 else f"…{name[-15:]}" for name in names]
    last = len(kept)

    def draw(ax: Axes) -> None:
        _blank(ax, top=-0.95, bottom=last + 1.15)
        _write(ax, _BAR_LEFT - 0.12, -0.65, "context", ha="right", color=GREY)
        _write(
            ax,
            _BAR_LEFT + 0.3,
            -0.65,
            "probability kept by the words seen",
            ha="left",
            color=GREY,
        )
        _write(ax, _BAR_LEFT + _BAR_WIDTH, -0.65, "back-off weight", ha="right", color="#9A6700")
        for i, (name, row) in enumerate(zip(names, kept, strict=True)):
            style = "italic" if i < len(context) else "normal"
            _write(ax, _BAR_LEFT - 0.12, i, literal(name), ha="right", style=style, size=15)
            _draw_context(ax, i, row, backoffs[i], colors)
            _draw_flow(ax, i, backoffs[i], arriving[i + 1])
        _write(ax, _BAR_LEFT - 0.12, last, "uniform", ha="right", size=15)
        ax.barh(last, 1, _BAR_HEIGHT, color=_KEPT, transform=_scale(ax, _BAR_LEFT, _BAR_WIDTH))
        _write(ax, _BAR_LEFT + _BAR_WIDTH / 2, last, f"the same for all {vocabulary_size:,} words")
        for word, right in zip(words, _TERMS_RIGHT, strict=False):
            probs = [*(row.get(word, 0) for row in kept), 1 / vocabulary_size]
            _draw_terms(ax, right, word, arriving.tolist(), probs, colors[word])
        _write(ax, _BAR_LEFT + _BAR_WIDTH, last + 0.85, "probability", ha="right", weight="bold")

    return Picture((draw,), alt, (_WIDTH, 1.5 + 0.84 * last))


def _draw_context(
    ax: Axes, row: int, kept: Mapping[str, float], backoff: float, colors: Mapping[str, str]
) -> None:
    """One context's bar: the chosen words, any others whose names fit, its back-off weight."""

    def fits(label: str, prob: float) -> bool:
        points = TextPath((0, 0), literal(f"{label}|"), size=13).get_extents().width
        return prob * _BAR_WIDTH > max(points / 72, 0.3)

    parts = [(word, kept[word], color) for word, color in colors.items() if word in kept]
    others = sorted(kept.keys() - colors.keys(), key=lambda word: (-kept[word], word))
    while others and fits(others[0], kept[others[0]]):
        word = others.pop(0)
        parts.append((word, kept[word], _KEPT))
    if others:
        prob = sum(kept[word] for word in others)
        label = f"{len(others):,} more"
        parts.append((label if fits(label, prob) else f"+{len(others):,}", prob, _KEPT))
    parts.append((percent(backoff), backoff, _BACKOFF))
    _, probs, fills = zip(*parts, strict=True)
    lefts, scale = np.cumsum([0, *probs[:-1]]), _scale(ax, _BAR_LEFT, _BAR_WIDTH)
    ax.barh([row] * len(parts), probs, _BAR_HEIGHT, lefts, color=fills, transform=scale)
    for (label, prob, fill), left in zip(parts, lefts, strict=True):
        if fill == _KEPT:  # A chosen word's sliver would be lost under a border.
            edge = _BAR_LEFT + _BAR_WIDTH * (left + prob)
            ax.vlines(edge, row - _BAR_HEIGHT / 2, row + _BAR_HEIGHT / 2, "white", linewidth=1.5)
        if fits(label, prob):
            ink = INK if fill in (_KEPT, _BACKOFF) else "white"
            middle = _BAR_LEFT + _BAR_WIDTH * (left + prob / 2)
            _write(ax, middle, row, literal(label), color=ink, size=13)


def _draw_flow(ax: Axes, row: int, backoff: float, amount: float) -> None:
    """The back-off weight of one bar, widening to become the whole of the next."""
    t = np.linspace(0, 1, 40)
    down = row + _BAR_HEIGHT / 2 + t * (1 - _BAR_HEIGHT)
    left, right = _BAR_LEFT + _BAR_WIDTH * (1 - backoff) * (1 - t), _BAR_LEFT + _BAR_WIDTH
    ax.fill([*left, right, right], [*down, down[-1], down[0]], color=_FLOW, linewidth=0, zorder=0)
    ax.fill(left, down, fill=False, closed=False, edgecolor=_BACKOFF, zorder=0)
    _write(ax, right - 0.06, row + 0.52, f"↓ probability {_small(amount, 3)}", ha="right", size=13)


def _draw_terms(
    ax: Axes, right: float, word: str, arriving: list[float], probs: list[float], color: str
) -> None:
    """One word's column: at each context, what arrives times what it keeps, and the total."""
    terms = [amount * prob for amount, prob in zip(arriving, probs, strict=True)]
    look: dict[str, Any] = {"ha": "right", "color": color}
    _write(ax, right, -0.65, literal(word, 11), weight="bold", size=16, **look)
    for row, (amount, prob, term) in enumerate(zip(arriving, probs, terms, strict=True)):
        if term >= 0.0005:
            product = f"{_small(amount, 3)} × {_small(prob, 3)}"
            _write(ax, right, row - 0.2, product, ha="right", color=GREY, size=13)
            _write(ax, right, row + 0.17, f"{'+ ' if row else ''}{term:.3f}", size=16, **look)
        else:
            _write(ax, right, row, "+ almost 0" if prob else "not seen", ha="right", color=GREY)
    ax.hlines(len(terms) - 0.52, right - 1.4, right, INK, linewidth=1.2)
    _write(ax, right, len(terms) - 0.15, _small(sum(terms), 3), weight="bold", size=16, **look)


def stacked_scores(
    context: Sequence[str],
    features: Sequence[str],
    weights: Mapping[str, Sequence[float | None]],
    *,
    log_z: float,
    alt: str,
) -> Picture:
    """The weights of each candidate word laid end to end, and its score becoming a probability.

    `features` says what each template sees of the context. `weights` gives each word a weight for
    each of those, or None where it has no feature. `log_z` is ln Z, over the whole vocabulary.

    >>> stacked_scores(["the"], ["last word"], {"cat": [1.5], "the": [None]}, log_z=2, alt="Two.")
    <Figure: Two.>
    """
    if not weights or any(len(column) != len(features) for column in weights.values()):
        raise bad_argument("weights", "must give each word one entry for each of `features`.")
    ends = {y: np.cumsum([0, *(w or 0 for w in column)]) for y, column in weights.items()}
    probs = {y: math.exp(end[-1] - log_z) for y, end in ends.items()}
    low, high = min(map(min, ends.values())), max(map(max, ends.values()))
    margin, last = 3.2, len(features)
    pitch = (_WIDTH - margin) / len(weights)
    unit = (pitch - 0.9) / (high - low or 1)  # Inches for a weight of 1.
    green = MODEL_COLORS["Log-linear"]

    def draw(ax: Axes) -> None:
        _blank(ax, top=-1.5, bottom=last + 2.6)
        labels = [*(literal(feature, 30) for feature in features), "score"]
        labels += [r"$e^{\mathrm{score}}$", f"probability\n(divide by Z = {_large(log_z)})"]
        for row, label in enumerate(labels):
            _write(ax, margin - 0.3, row, label, ha="right", size=18 if row == last + 1 else 15)
        heading = f"{literal(' '.join(context), 24)} …"
        _write(ax, margin - 0.3, -1, heading, ha="right", size=18, style="italic")
        ax.hlines([-0.5, last - 0.5], 0, _WIDTH, INK, linewidth=1.2)
        for k, (y, column) in enumerate(weights.items()):
            left = margin + k * pitch
            zero, score = left - low * unit, ends[y][-1]
            _write(ax, zero, -1, literal(y, 14), ha="left", size=18, weight="bold")
            ax.vlines(zero, -0.5, last + 0.5, "#BBBBBB", linewidth=1, zorder=0)
            _draw_steps(ax, zero, unit, column, ends[y].tolist())
            ax.barh(last, score, 0.62, color=INDIGO, transform=_scale(ax, zero, unit))
            total: dict[str, Any] = {"ha": "left", "size": 16, "weight": "bold"}
            _write(ax, zero + max(score, 0) * unit + 0.07, last, f"{score:.2f}", **total)
            _write(ax, zero, last + 1, _large(score), ha="left", size=16)
            stretch = (pitch - 0.95) / (max(probs.values()) or 1)
            ax.barh(last + 2, probs[y], 0.62, color=green, transform=_scale(ax, zero, stretch))
            _write(ax, zero + probs[y] * stretch + 0.07, last + 2, _small(probs[y], 3), **total)

    return Picture((draw,), alt, (_WIDTH, 2.7 + 0.66 * last))


def _draw_steps(
    ax: Axes, zero: float, unit: float, weights: Sequence[float | None], ends: list[float]
) -> None:
    """One word's weights, each starting where the one above it ended."""
    steps = [weight or 0 for weight in weights]
    fills = [_WEIGHT if step >= 0 else WINE for step in steps]
    ax.barh(
        range(len(steps)), steps, 0.62, ends[:-1], color=fills, transform=_scale(ax, zero, unit)
    )
    for row, weight in enumerate(weights):
        start, end = zero + ends[row] * unit, zero + ends[row + 1] * unit
        ax.vlines(end, row - 0.31, row + 0.69, INK, linewidth=1)
        if weight is None:
            _write(ax, end + 0.07, row, "none", ha="left", color=GREY)
        else:  # A hyphen, which the notebook tests take as part of the number.
            ink = INK if weight >= 0 else WINE
            _write(ax, max(start, end) + 0.07, row, f"{weight:+.2f}", ha="left", color=ink, size=16)


def _blank(ax: Axes, *, top: float, bottom: float) -> None:
    ax.set(xlim=(0, _WIDTH), ylim=(bottom, top))
    ax.set_axis_off()


def _scale(ax: Axes, zero: float, unit: float) -> Transform:
    """A scale of its own for some bars, so that they hold the true numbers for `contents`."""
    return Affine2D().scale(unit, 1).translate(zero, 0) + ax.transData


def _write(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, **{"ha": "center", "va": "center", "size": 14, **look})


def _small(value: float, places: int) -> str:
    """So many decimal places, or more if a small number needs them to show two digits."""
    if value in (0, 1):
        return f"{value:.0f}"
    needed = 1 - math.floor(math.log10(value))
    return f"{value:.{max(places, needed)}f}" if needed <= 6 else f"{value:.0e}"


def _large(logarithm: float) -> str:
    """The number with this logarithm, which may be too large for a float."""
    if abs(logarithm) > 20:
        return f"$e^{{{logarithm:.0f}}}$"
    value = math.exp(logarithm)
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
