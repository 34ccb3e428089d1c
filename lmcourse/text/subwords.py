"""A vocabulary of pieces of words, which can spell any text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from lmcourse.errors import CourseError, bad_argument, check_whole
from lmcourse.text.merging import BYTES, apply_merges, learn_merges
from lmcourse.text.vocab import Sentence, Vocabulary, as_tokens

SPACE = "\u2581"
SMALLEST = len(BYTES) + 2  # With STOP and <unk>.
DEFAULT_SIZE = 2_000
# No merge crosses the edge of one of these runs, of 64 characters at most. "<" stands alone, so
# that no piece can look like <s>, </s>, <unk> or a byte's name.
_RUN = re.compile(r" ?[^ <]{1,63}| ?<| ")
_BYTE_NAME = re.compile(rb"<0x([0-9A-F]{2})>")
_MOST_REMEMBERED = 200_000


class Subwords(Vocabulary):
    """The 256 bytes, and a piece for each merge of two earlier pieces: byte-pair encoding.

    Text is cut at its spaces, and each word starts as its bytes in UTF-8, with a space before it.
    The `merges` are then made in order. In a piece, a space is shown as "▁", and a byte that is no
    printable character as `<0xNN>`. `<unk>` has its usual id, but no text needs it.

    >>> vocab = Subwords.learn(["the cat", "the hat"])
    >>> vocab.merges
    (('▁', 't'), ('▁t', 'h'), ('▁th', 'e'), ('a', 't'))
    >>> vocab.encode("that café")
    ['▁th', 'at', '▁', 'c', 'a', 'f', '<0xC3>', '<0xA9>']
    >>> vocab.decode(_)
    'that café'

    Args:
        merges: The pairs of pieces, in the order in which they were learned.
        order: The pieces that are to have the first ids. The others follow.
    """

    def __init__(self, merges: Iterable[tuple[str, str]], *, order: Iterable[str] = ()) -> None:
        self.merges = tuple((left, right) for left, right in merges)
        self._names = {piece: name_of(piece) for piece in BYTES}
        self._ranks: dict[tuple[bytes, bytes], int] = {}
        for names in self.merges:
            left, right = map(bytes_of, names)
            joined = left + right
            known = (self._names.get(left), self._names.get(right)) == names
            if not known or joined in self._names or b"<" in joined[:-1]:
                raise bad_argument("merges", f"must make new pieces of earlier ones, not {names}.")
            self._ranks[left, right] = len(self._ranks)
            self._names[joined] = name_of(joined)
        self._cuts: dict[str, list[str]] = {}
        super().__init__([*order, *self._names.values()])
        if len(self) != SMALLEST + len(self.merges):
            raise bad_argument("order", "must hold only pieces that the merges make.")

    @classmethod
    def learn(cls, texts: Iterable[str], size: int = DEFAULT_SIZE) -> "Subwords":
        """Merge until there are `size` entries, or no pair comes twice. Ids go by frequency."""
        check_size(size)
        if isinstance(texts, str):
            texts = [texts]
        runs = Counter(run for text in texts for run in _runs(text))
        learned = learn_merges({as_bytes(run): count for run, count in runs.items()})
        merges = [(name_of(a), name_of(b)) for (a, b), _ in islice(learned, size - SMALLEST)]
        unordered, counts = cls(merges), Counter[str]()
        for run, count in runs.items():
            for piece in unordered._cut(run):
                counts[piece] += count
        return cls(merges, order=sorted(unordered.words[2:], key=lambda p: (-counts[p], p)))

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], size: int | None = None) -> "Subwords":
        """`learn`, from sentences of words."""
        texts = (" ".join(as_tokens(words)) for words in sentences)
        return cls.learn(texts, DEFAULT_SIZE if size is None else size)

    def encode(self, text: str) -> list[str]:
        """The pieces of any string, just as it is.

        A corpus holds words in lower case, with marks set apart. To cut raw text so, encode
        `" ".join(tokenize(text))`, with `tokenize` from `lmcourse.text.tokens`.
        """
        return [piece for run in _runs(text) for piece in self._cut(run)]

    @staticmethod
    def decode(pieces: Iterable[str]) -> str:
        """The text that `pieces` spell. Bytes that make no character, as in a sample, give "�"."""
        data = b"".join(map(bytes_of, as_tokens(pieces, "The pieces"))).removeprefix(b" ")
        try:
            return data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return data.decode(errors="replace")

    def _cut(self, run: str) -> list[str]:
        if run not in self._cuts:
            if len(self._cuts) >= _MOST_REMEMBERED:
                self._cuts.clear()
            self._cuts[run] = [self._names[p] for p in apply_merges(as_bytes(run), self._ranks)]
        return self._cuts[run]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subwords) and super().__eq__(other) and self.merges == other.merges

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        return f"<Subwords: a vocabulary of {len(self):,}, from {len(self.merges):,} merges>"


def check_size(size: int) -> None:
    """Refuse a size that leaves no room for the bytes."""
    check_whole("vocab_size", size, least=0)
    if size < SMALLEST:
        reason = f"for the 256 bytes, STOP and <unk>, not {size}"
        raise bad_argument("vocab_size", f"must be {SMALLEST} or more with subwords, {reason}.")


def as_bytes(text: str) -> bytes:
    """UTF-8, stretched to hold the lone surrogates that a Python string may have."""
    return text.encode(errors="surrogatepass")


def name_of(piece: bytes) -> str:
    """How a piece is shown. A "▁" in the text itself is shown as bytes, to tell it from a space.

    >>> name_of(" né".encode()), name_of(" né".encode()[:-1])
    ('▁né', '▁n<0xC3>')
    """
    shown = []
    for character in piece.decode(errors="surrogateescape"):
        if character.isprintable() and character != SPACE:
            shown.append(SPACE if character == " " else character)
        else:
            shown += [f"<0x{value:02X}>" for value in character.encode(errors="surrogateescape")]
    return "".join(shown)


def bytes_of(name: str) -> bytes:
    """The piece that `name_of` shows so."""
    spaced = as_bytes(name.replace(SPACE, " "))
    return _BYTE_NAME.sub(lambda match: BYTES[int(match[1], 16)], spaced)


def _runs(text: str) -> list[str]:
    if not isinstance(text, str):
        raise CourseError(
            f"Subwords are cut from a string, not {text!r:.60}. Join words with ' '.join(words)."
        )
    return _RUN.findall(f" {text}") if text else []
