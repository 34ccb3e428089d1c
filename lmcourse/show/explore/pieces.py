"""The explorer for subwords: how the number of merges changes the cuts in a sentence."""

from collections.abc import Iterator, Sequence
from functools import cache

from matplotlib.axes import Axes

from lmcourse.errors import CourseError, bad_argument
from lmcourse.show.explore.controls import scale, text, tick, typed_tokens
from lmcourse.show.explore.explorer import Explorer
from lmcourse.show.pieces import draw_piece
from lmcourse.show.style import Picture
from lmcourse.text.subwords import Subwords, bytes_of, name_of

_STOPS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 700, 1000, 1500, 2000, 5000, 10_000, 20_000)
_START = 200
_COLUMNS, _ROWS = 68, 6  # In characters.
_ZOOMS = (1, 0.8, 2 / 3, 8 / 15)
_PADDING = 0.9
SENTENCE = "The government is rebuilding our unsustainable infrastructure."


def merges(vocab: Subwords, sentence: str = SENTENCE) -> Explorer:
    """A sentence that you type, cut by the first so many of a vocabulary's merges."""
    if not isinstance(vocab, Subwords):
        raise bad_argument("vocab", "must be that of a corpus that was loaded with level='bpe'.")
    stops = stops_of(len(vocab.merges))

    @cache
    def after(count: int) -> Subwords:
        return Subwords(vocab.merges[:count])

    def draw(typed: str, count: int, as_corpus: bool) -> Picture:
        words = typed_tokens(typed)
        if not words:
            raise CourseError("Type a sentence, in any language.")
        written = " ".join(words) if as_corpus else typed
        pieces = list(map(bytes_of, after(count).encode(written)))
        for zoom in _ZOOMS:  # Outside English, each letter may be two or three wide tokens.
            places = list(_places(pieces, _COLUMNS / zoom))
            if (rows := max(3, places[-1][1] + 1)) <= _ROWS / zoom:
                break
        else:
            raise CourseError(f"That is {len(pieces):,} tokens, too many to draw. Type less.")
        earlier = after(stops[max(0, stops.index(count) - 1)])

        def panel(ax: Axes) -> None:
            for piece, (span, row) in zip(pieces, places, strict=True):
                draw_piece(
                    ax, piece, span, row, size=round(15 * zoom), new=name_of(piece) not in earlier
                )
            ax.set(xlim=(0, _COLUMNS / zoom), ylim=(rows - 0.5, -0.5))
            ax.set_title(f"merges: {count:,}      tokens: {len(pieces):,}")
            ax.set_axis_off()

        caption = (
            f"The vocabulary has {len(after(count)):,} entries. Here there are "
            f"{len(pieces) / len(written):.2f} tokens for each character. Grey tokens are single "
            "bytes. Outlined tokens are new since the slider's previous position."
        )
        alt = f"A sentence as a row of boxes, one for each of its tokens after {count:,} merges."
        return Picture((panel,), alt, (9.5, 0.5 + 0.55 * zoom * rows), caption)

    controls = {
        "typed": text("sentence", sentence, rows=2),
        "count": scale("merges", stops, min(_START, stops[-1])),
        "as_corpus": tick("lower case, split punctuation", True),
    }
    return Explorer(draw, controls)


def stops_of(most: int) -> list[int]:
    """The numbers of merges at which the slider stops."""
    return [*(n for n in _STOPS if n < most), most]


def _places(pieces: Sequence[bytes], columns: float) -> Iterator[tuple[tuple[float, float], int]]:
    """Each piece's left and right edges, and its row, when they are set like words on a page."""
    left, row = 0.0, 0
    for piece in pieces:
        width = len(name_of(piece)) + _PADDING
        if left and left + width > columns:
            left, row = 0.0, row + 1
        yield (left, left + width), row
        left += width
