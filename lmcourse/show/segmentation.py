"""Sentences drawn as their subword tokens, with some of the words picked out."""

from collections.abc import Collection, Iterator, Sequence

from matplotlib.axes import Axes

from lmcourse.errors import bad_argument
from lmcourse.show.pieces import draw_piece
from lmcourse.show.style import Picture
from lmcourse.text.subwords import name_of

_COLUMNS = 82  # In characters.
_PADDING = 0.9


def subword_text(
    sentences: Sequence[Sequence[bytes]], *, marked: Collection[str] = (), alt: str
) -> Picture:
    """Each sentence as a row of boxes, one for each token. The words in `marked` are outlined.

    A token that starts with a space starts a word. A long sentence goes on in the next row.

    >>> subword_text([[b" a", b" fo", b"x"]], marked=["fox"], alt="Two words.")
    <Figure: Two words.>
    """
    if not sentences or not all(sentences):
        raise bad_argument("sentences", "must be one or more lists of tokens, none of them empty.")
    boxes: list[tuple[bytes, tuple[float, float], float, bool]] = []
    y = 0.0
    for tokens in sentences:
        left = 0.0
        for word in _words(tokens):
            widths = [len(name_of(token)) + _PADDING for token in word]
            if left and left + sum(widths) > _COLUMNS:
                left, y = 0.0, y + 1
            outlined = b"".join(word).decode(errors="replace").strip() in marked
            for token, width in zip(word, widths, strict=True):
                boxes.append((token, (left, left + width), y, outlined))
                left += width
        y += 1.5

    def draw(ax: Axes) -> None:
        for token, span, row, outlined in boxes:
            draw_piece(ax, token, span, row, size=14, new=outlined)
        ax.set(xlim=(0, _COLUMNS), ylim=(y - 1, -0.5))
        ax.set_axis_off()

    return Picture((draw,), alt, (10.5, 0.45 * y))


def _words(tokens: Sequence[bytes]) -> Iterator[list[bytes]]:
    """The tokens of each word."""
    word: list[bytes] = []
    for token in tokens:
        if word and token.startswith(b" "):
            yield word
            word = []
        word.append(token)
    yield word
