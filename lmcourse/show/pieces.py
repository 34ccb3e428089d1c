"""Text drawn as its pieces: merges one after another, and what each piece costs a model."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lmcourse.errors import bad_argument
from lmcourse.show.boxes import COMPUTED, GIVEN
from lmcourse.show.style import GREY, WINE, Picture, literal
from lmcourse.text.subwords import name_of

_NEW = "#F2C4CC"
_HEIGHT = 0.72  # Of a box, in rows.
_STRIP = 0.56  # And of a strip, which needs room for names above it.
_NAME: dict[str, Any] = {"ha": "center", "size": 11}
_GAP = 0.16  # Between boxes, in characters.
_LETTERS_ACROSS = 92  # How many letters of a label fit along the longest strip.


def merge_steps(rows: Mapping[str, Sequence[bytes]], *, alt: str) -> Picture:
    """The same bytes in each labelled row, cut into pieces. Those that a row has just made show up.

    >>> merge_steps({"start": [b"a", b"t"], "a + t": [b"at"]}, alt="One merge.")
    <Figure: One merge.>
    """
    texts = {b"".join(pieces) for pieces in rows.values()}
    if len(texts) != 1 or not all(texts):
        raise bad_argument("rows", "must all be cuts of one text, which is not empty.")
    length = len(texts.pop())

    def draw(ax: Axes) -> None:
        before: Collection[tuple[int, int]] = ()
        for y, (label, pieces) in enumerate(rows.items()):
            spans = list(pairwise(accumulate(map(len, pieces), initial=0)))
            for piece, span in zip(pieces, spans, strict=True):
                draw_piece(ax, piece, span, y, size=16, new=y > 0 and span not in before)
            ax.text(-0.4, y, literal(label), ha="right", va="center", size=14)
            before = spans
        ax.set(xlim=(0, length), ylim=(len(rows) - 0.5, -0.5))
        ax.set_axis_off()

    size = min(10.5, 3.2 + 0.42 * length), 0.2 + 0.42 * len(rows)
    return Picture((draw,), alt, size)


def bit_strips(
    rows: Mapping[str, Sequence[tuple[str, float]]], *, marked: Collection[str] = (), alt: str
) -> Picture:
    """For each row, its tokens end to end, each as wide as the bits that it costs.

    Tokens too narrow for their names are named above the strip, a run of them together. Those
    named in `marked` stand out.

    >>> bit_strips({"words": [("we", 3.0), ("can", 4.5)]}, alt="Two words.")
    <Figure: Two words.>
    """
    totals = [sum(bits for _, bits in tokens) for tokens in rows.values()]
    if not totals or not all(0 < total < math.inf for total in totals):
        raise bad_argument("rows", "must each cost a finite number of bits, above 0.")
    letter = max(totals) / _LETTERS_ACROSS

    def draw(ax: Axes) -> None:
        for y, tokens in enumerate(rows.values()):
            left = 0.0
            for fits, run in groupby(tokens, lambda token: token[1] >= letter * len(token[0])):
                start, names = left, ""
                for name, bits in run:
                    fill = _NEW if name in marked else COMPUTED
                    ax.barh(y, bits, _STRIP, left=left, color=fill, edgecolor=GREY, linewidth=0.8)
                    if fits:
                        ax.text(left + bits / 2, y, literal(name), va="center", **_NAME)
                    left, names = left + bits, names + name
                if not fits:
                    ax.text((start + left) / 2, y - _STRIP / 2 - 0.08, literal(names), **_NAME)
            ax.text(left + letter, y, f"{left:.0f}", va="center", weight="bold")
        ax.set(xlim=(0, 1.06 * max(totals)), ylim=(len(rows) - 0.6, -0.6), xlabel="bits")
        ax.set_yticks(range(len(rows)), list(map(literal, rows)))
        ax.tick_params(axis="y", length=0)

    return Picture((draw,), alt, (10.5, 0.9 + 0.85 * len(rows)))


def draw_piece(
    ax: Axes, piece: bytes, span: tuple[float, float], y: float, *, size: int, new: bool
) -> None:
    """A box on row `y`: grey for a single byte, and coloured for what merges have made."""
    (left, right), fill = span, GIVEN if len(piece) == 1 else COMPUTED
    fill, edge, line = (_NEW, WINE, 2.2) if new else (fill, GREY, 0.8)
    corner, width = (left + _GAP / 2, y - _HEIGHT / 2), right - left - _GAP
    ax.add_artist(Rectangle(corner, width, _HEIGHT, facecolor=fill, edgecolor=edge, linewidth=line))
    name = literal(name_of(piece))
    label = ax.text((left + right) / 2, y, name, ha="center", va="center_baseline", size=size)
    label.set(in_layout=False, family=["DejaVu Sans Mono", *label.get_fontfamily()])
