"""A sentence cut into its n-grams, with how often the training text has each."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from lmcourse.errors import bad_argument
from lmcourse.show.boxes import COMPUTED
from lmcourse.show.style import GREY, INK, WINE, Picture, literal

_NAMES = ("unigrams", "bigrams", "trigrams")
_MOST_WORDS = 10
_GAP = 0.45  # Between one n and the next, in rows.


def phrase_counts(
    words: Sequence[str], counts: Mapping[tuple[str, ...], int], *, alt: str
) -> Picture:
    """A bar under the words of each unigram, bigram and trigram, which holds its count.

    An n-gram that `counts` lacks has the count 0, and its bar is dark.

    >>> phrase_counts(["the", "dog", "ran"], {("the",): 6, ("the", "dog"): 2}, alt="Four are new.")
    <Figure: Four are new.>
    """
    if isinstance(words, str) or not len(_NAMES) <= len(words) <= _MOST_WORDS:
        raise bad_argument("words", f"must be a list of {len(_NAMES)} to {_MOST_WORDS} words.")

    def draw(ax: Axes) -> None:
        ax.set_axis_off()
        for i, word in enumerate(words):
            ax.text(i + 0.5, 0, literal(word, 10), ha="center", va="center", size=16, weight="bold")
        ax.vlines(range(len(words) + 1), -0.4, 6.5 + 2 * _GAP, "#E6E6E6", linewidth=1, zorder=0)
        top = 1.0
        for n, name in enumerate(_NAMES, start=1):
            ax.text(-0.15, top + (n - 1) / 2, name, ha="right", va="center", size=15, color=GREY)
            for i in range(len(words) - n + 1):
                count, row = counts.get(tuple(words[i : i + n]), 0), top + i % n
                fill, ink = (COMPUTED, INK) if count else (WINE, "white")
                ax.barh(row, n - 0.1, 0.8, i + 0.05, color=fill)
                label = f"{count:,}" if count or n == 1 else "0: never seen"
                ax.text(i + n / 2, row, label, ha="center", va="center", size=15, color=ink)
            top += n + _GAP
        ax.set(xlim=(-1.2, len(words) + 0.05), ylim=(top - 0.8, -0.6))

    return Picture((draw,), alt, (1.5 + 1.12 * len(words), 3.6))
