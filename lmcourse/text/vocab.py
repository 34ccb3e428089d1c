"""The vocabulary V: the finite set of things that a model can predict.

V holds STOP, `<unk>` and the words. The start symbol is only ever context, so it is not in V.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain

from lmcourse.errors import CourseError, check_whole

START = "<s>"
STOP = "</s>"
UNK = "<unk>"
STOP_ID = 0
UNK_ID = 1

Sentence = Sequence[str]


def as_tokens(tokens: Iterable[str], what: str = "A sentence") -> list[str]:
    """Return `tokens` as a new list, refusing a bare string, non-strings and the two markers."""
    if isinstance(tokens, str | bytes):
        raise CourseError(
            f"{what} must be a list of words, not the string {tokens[:40]!r}. "
            "Split it first, as in 'the dog'.split(), and put sentences in a list."
        )
    try:
        words = list(tokens)
        "".join(words)  # The quickest way to ask whether every item is a string.
    except TypeError:
        raise CourseError(f"{what} must be a list of strings, not {tokens!r:.60}.") from None
    if START in words or STOP in words:
        raise CourseError(f"{what} must not hold {START} or {STOP}: the models add the markers.")
    return words


def as_sentences(sentences: Iterable[Sentence]) -> list[list[str]]:
    """Return `sentences` as a new list of lists, each checked by `as_tokens`."""
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise CourseError(
            f"Expected a list of sentences, such as [['the', 'dog']], not {sentences!r:.60}."
        )
    return [as_tokens(sentence) for sentence in sentences]


def by_frequency(counts: Counter[str], size: int | None) -> list[str]:
    """The commonest words, ties in alphabetical order, for a vocabulary of `size`, or all."""
    ranked = sorted(sorted(counts.keys() - {UNK}), key=counts.__getitem__, reverse=True)
    if size is None:
        return ranked
    check_whole("vocab_size", size, least=3)
    return ranked[: size - 2]


class Vocabulary:
    """Words and their ids. STOP is 0, `<unk>` is 1, and the given words follow in order.

    >>> vocab = Vocabulary(["the", "dog"])
    >>> list(vocab), vocab["dog"], vocab["aardvark"]
    (['</s>', '<unk>', 'the', 'dog'], 3, 1)
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(dict.fromkeys([STOP, UNK, *words]))
        self._ids = {word: i for i, word in enumerate(self.words)}

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], size: int | None = None) -> "Vocabulary":
        """The commonest words first, ties in alphabetical order. `size` counts STOP and `<unk>`."""
        return cls(by_frequency(Counter(chain.from_iterable(sentences)), size))

    def ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word; unknown words get that of `<unk>`."""
        find = self._ids.get
        return [find(word, UNK_ID) for word in words]

    def known(self, words: Iterable[str]) -> list[str]:
        """The words as a model sees them, with each unknown one replaced by `<unk>`."""
        return [self.words[i] for i in self.ids(words)]

    def find(self, word: str) -> int:
        """The id of a word that must be in the vocabulary. The error suggests similar ones."""
        if word not in self:
            close = get_close_matches(str(word).lower(), self.words, n=3)
            advice = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Try another."
            raise CourseError(f"{word!r:.60} is not in the vocabulary. {advice}")
        return self[word]

    def __getitem__(self, word: str) -> int:
        if not isinstance(word, str):
            raise CourseError(
                f"vocab[...] takes a word. For the word of an id, use vocab.words[{word}]."
            )
        return self._ids.get(word, UNK_ID)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.words == other.words

    def __hash__(self) -> int:
        return hash(self.words)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,}>"
