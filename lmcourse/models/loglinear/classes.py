"""Word classes, learned from text, so that words with similar neighbours can share features.

The classes are those that make the training text likeliest under the class bigram model of Brown
et al. (1992), in which c(w) is the class of the word w::

    q(y | x) = q(c(y) | c(x[-1])) q(y | c(y))

With f(n) = n ln n, the part of its log-likelihood that depends on the classes is::

    sum over (c, d) of f(how often d follows c)  -  sum over c of f(how often c comes first)
                                                 -  sum over d of f(how often d comes second)

The *exchange algorithm* (Kneser and Ney, 1993) takes each word out of its class in turn, and puts
it in the class where that sum is highest.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.loglinear.templates import Context, Template, previous_word
from lmcourse.text.vocab import START, Vocabulary

PASSES = 4
MOST_CLASSES = 2000  # Moving a word takes time in proportion to the square of their number.


@dataclass(frozen=True, eq=False, repr=False)
class WordClasses:
    """The class of each word. `classes["dog"]` is a number, and `members` lists that class.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> classes = WordClasses.learn(Events.of(toy.train, toy.vocab), toy.vocab, 4)
    >>> classes.members(classes["dog"])
    ['cat', 'dog', 'mouse']
    """

    vocab: Vocabulary
    ids: Ints  # (|V|,) the class of each vocabulary entry.

    @classmethod
    def learn(cls, events: Events, vocab: Vocabulary, count: int) -> "WordClasses":
        """At most `count` classes for the words of these events."""
        return cls(vocab, exchange(events, min(count, len(vocab))))

    def __getitem__(self, word: str) -> int:
        return self._by_word[word if word in self._by_word else self.vocab.known([word])[0]]

    def members(self, number: int) -> list[str]:
        """The words of one class, commonest first."""
        return [self.vocab.words[i] for i in np.flatnonzero(self.ids == number)]

    def templates(self, width: int) -> list[Template]:
        """The templates that `LogLinearLM(classes=...)` adds, when x holds `width` words."""
        templates = [
            Template(self._last, self.__getitem__, name="class of x[-1], class of y"),
            Template(self._last, name="class of x[-1]"),
            Template(previous_word, self.__getitem__, name="x[-1], class of y"),
        ]
        if width > 1:
            name = "classes of x[-2:], class of y"
            templates.append(Template(self._last_two, self.__getitem__, name=name))
        return templates

    def _last(self, x: Context) -> Hashable:
        return self._by_word[x[-1]]

    def _last_two(self, x: Context) -> Hashable:
        return self._by_word[x[-2]], self._by_word[x[-1]]

    @cached_property
    def _by_word(self) -> dict[str, int]:
        return dict(zip(self.vocab, self.ids.tolist(), strict=True)) | {START: -1}

    def __repr__(self) -> str:
        return f"<{len(np.unique(self.ids))} classes of {len(self.vocab):,} words>"


def exchange(events: Events, count: int, passes: int = PASSES) -> Ints:
    """(|V|,) a class from 0 to `count` - 1 for each word."""
    from scipy.sparse import csr_array  # Here, as it is slow to import.

    size = events.start_id
    after = csr_array((np.ones(len(events)), (events.previous, events.targets)), (size + 1,) * 2)
    before = after.T.tocsr()  # Row w of each counts the words that come after, or before, w.
    by_frequency = np.argsort(-before.sum(axis=1)[:size], kind="stable")
    # The commonest words start alone, and the rest together. <s> keeps an extra class to itself.
    classes = np.append(np.minimum(np.argsort(by_frequency), count - 1), count)
    pairs = np.zeros((count + 1, count + 1))
    np.add.at(pairs, (classes[events.previous], classes[events.targets]), 1)

    def neighbours(word: int) -> tuple[Floats, Floats, float]:
        """How often each class follows and precedes the word, and how often it follows itself."""
        sides: list[Any] = []
        for table in (after, before):
            row = slice(*table.indptr[word : word + 2])
            others, times = table.indices[row], table.data[row]
            sides.append(np.bincount(classes[others], times * (others != word), count + 1))
        return sides[0], sides[1], float(times[others == word].sum())

    def add(sign: int, c: int, following: Floats, preceding: Floats, repeats: float) -> None:
        pairs[c] += sign * following
        pairs[:, c] += sign * preceding
        pairs[c, c] += sign * repeats

    for _ in range(passes):
        for word in by_frequency:
            its = neighbours(word)
            add(-1, classes[word], *its)
            classes[word] = _gains(pairs, *its)[:count].argmax()
            add(+1, classes[word], *its)
    return classes[:size]


def _gains(pairs: Floats, following: Floats, preceding: Floats, repeats: float) -> Floats:
    """How much the sum would rise if a word with these neighbours joined each class."""

    def rise(n: Floats, more: Floats | float) -> Floats:
        return (n + more) * np.log(np.maximum(n + more, 1)) - n * np.log(np.maximum(n, 1))

    right, left, own = np.flatnonzero(following), np.flatnonzero(preceding), pairs.diagonal()
    gains: Floats = rise(pairs[:, right], following[right]).sum(axis=1)
    gains += rise(pairs[left].T, preceding[left]).sum(axis=1)
    # The pair (c, c) has risen once in each sum, where it should rise once by the total.
    gains += (
        rise(own, following + preceding + repeats) - rise(own, following) - rise(own, preceding)
    )
    # A class comes first before this word, or second after it, wherever the word goes.
    gains -= rise(pairs.sum(axis=1) + preceding, following.sum() + repeats)
    gains -= rise(pairs.sum(axis=0) + following, preceding.sum() + repeats)
    return gains
