"""Sentences as prediction problems.

An *event* is one pair (x, y): a word y to predict, and the words x before it in its sentence.
A sentence of m words gives m + 1 events, the last with y = STOP. Every model is trained and
scored on these same events.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lmcourse.text.vocab import STOP_ID, Sentence, Vocabulary, as_sentences

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Events:
    """The N events of S sentences, as ids. The start symbol has the id len(vocab).

    >>> events = Events.of([["a", "b"]], Vocabulary(["a", "b"]))
    >>> events.targets.tolist(), events.contexts(2).tolist()
    ([2, 3, 0], [[4, 4], [4, 2], [2, 3]])
    """

    targets: Ints  # (N,) the id of each y
    lengths: Ints  # (S,) the number of events in each sentence
    start_id: int
    sentences: Sequence[Sentence] = field(default=(), repr=False)  # As written, with no <unk>.

    @classmethod
    def of(cls, sentences: Iterable[Sentence], vocab: Vocabulary) -> "Events":
        """The events of `sentences`, in order."""
        targets: list[int] = []
        lengths = []
        written = as_sentences(sentences)
        for sentence in written:
            targets += vocab.ids(sentence)
            targets.append(STOP_ID)
            lengths.append(len(sentence) + 1)
        return cls(np.array(targets, np.int64), np.array(lengths, np.int64), len(vocab), written)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def starts(self) -> Ints:
        """(S,) the index of each sentence's first event."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def positions(self) -> Ints:
        """(N,) how many words come before each event in its sentence."""
        return np.arange(len(self)) - np.repeat(self.starts, self.lengths)

    @cached_property
    def previous(self) -> Ints:
        """(N,) the id of x[-1] for each event, which is a sequence model's input there."""
        return self.back(1)

    def back(self, distance: int) -> Ints:
        """(N,) the id of x[-distance] for each event, or the start symbol's if x is too short."""
        return np.where(self.positions >= distance, np.roll(self.targets, distance), self.start_id)

    def contexts(self, width: int) -> Ints:
        """(N, width) the last `width` words of each x, oldest first."""
        return np.stack([self.back(distance) for distance in range(width, 0, -1)], axis=1)


def find(table: Ints, keys: Ints) -> Ints:
    """The index of each key in the sorted `table`, or -1 where it is absent."""
    if not len(table):
        return np.full_like(keys, -1)
    index = np.minimum(np.searchsorted(table, keys), len(table) - 1)
    return np.where(table[index] == keys, index, -1)
