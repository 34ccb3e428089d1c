"""N-gram models: predict a word from counts of what followed the last n - 1 words."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from lmcourse.errors import CourseError, check_choice, check_number, check_whole
from lmcourse.models import exports
from lmcourse.models.base import LanguageModel, Reader, Text, log
from lmcourse.models.contract import all_or_nothing, fitting, with_known_words
from lmcourse.models.counting import smoothing as smooth
from lmcourse.models.counting.smoothing import Level
from lmcourse.models.defaults import TextSize, choose_settings, given_settings
from lmcourse.models.events import Events, Floats, Ints, find
from lmcourse.models.modelfile import Arrays, Parts, Stored, are_finite, are_keys, prefixed, require
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence

SMOOTHINGS = ("kneser-ney", "interpolated", "add-k", "mle")


@dataclass(eq=False, repr=False)
class NGramLM(LanguageModel):
    """A model that counts what followed the last `order` - 1 words.

    Each word that was seen after a context x keeps some probability. The rest, the context's
    back-off weight, goes to the model that sees x without its oldest word. After the empty context
    comes the uniform distribution::

        q(y | x) = kept(x, y) + backoff(x) q(y | shorter x)

                        kept(x, y)                     backoff(x)
        add-k           c(x, y) / (c(x) + k |V|)       k |V| / (c(x) + k |V|), spread evenly
        interpolated    weight c(x, y) / c(x)          1 - weight
        Kneser-Ney      (c(x, y) - discount) / c(x)    the sum of the discounts / c(x)

    Here c is a count. In Kneser-Ney's lower orders it is the continuation count: the number of
    different words seen before an n-gram. MLE is add-k with k = 0. A context that was never seen
    has back-off weight 1.

    Args:
        order: n, the length of the longest n-grams.
        smoothing: "kneser-ney" (modified, interpolated), "interpolated", "add-k" or "mle".
        k: what "add-k" adds to each count.
        weights: for "interpolated", the weight that each order from 1 up gives its own counts.
            With None they are fitted on validation text, separately for rare and common contexts.

    >>> corpus = Corpus.from_sentences([["a", "b"], ["a", "c"]])
    >>> NGramLM(order=2, smoothing="mle").fit(corpus).next_word_probs(["a"])
    array([0. , 0. , 0. , 0.5, 0.5])
    """

    order: int = 3
    _: KW_ONLY
    smoothing: str = "kneser-ney"
    k: float = 1.0
    weights: Sequence[float] | None = None

    @with_known_words
    def next_word_probs(self, context: Sentence) -> Floats:
        size = len(self.vocab)
        probs = np.full(size, 1 / size)
        for level, indices in self._walk(Events.of([context], self.vocab)):  # Shortest x first.
            x = indices[-1]  # This context's number. An n-gram is stored as x * size + y.
            seen = slice(*np.searchsorted(level.grams, [x * size, (x + 1) * size]))
            probs *= level.leftovers[x]
            probs[level.grams[seen] % size] += level.shares[seen]
        return probs

    @fitting
    @all_or_nothing
    def fit(self, corpus: Corpus) -> Self:
        self.chosen = choose_settings(self, TextSize.of(corpus))
        events = Events.of(corpus.train, self.vocab)
        tables = list(smooth.count(events, self.order))
        if self.smoothing == "kneser-ney":
            split = smooth.kneser_ney(tables, events.positions, self._fit_record.notes)
        elif self.smoothing == "interpolated":
            split = smooth.interpolated(tables, self._context_weights(tables, corpus))
        else:
            split = smooth.add_k(
                tables, self.k if self.smoothing == "add-k" else 0, len(self.vocab)
            )
        self.levels = [
            Level(table.contexts, table.grams, np.append(kept, 0.0), np.append(backoff, 1.0))
            for table, (kept, backoff) in zip(tables, split, strict=True)
        ]
        return self

    def _context_weights(self, tables: list[smooth.Counts], corpus: Corpus) -> list[Floats]:
        """For each order, the weight that each context gives its own counts."""
        weights = self.weights
        if weights is None and corpus.valid:
            return smooth.fit_weights(tables, Events.of(corpus.valid, self.vocab))
        if weights is None:
            self._fit_record.notes.append(
                "With no validation text, each order gives its own counts weight 0.5."
            )
            weights = [0.5] * self.order
        return [np.full(len(t.contexts), w) for t, w in zip(tables, weights, strict=True)]

    def _walk(self, events: Events) -> Iterator[tuple[Level, Ints]]:
        """Each level, with the index there of every event's context."""
        indices = smooth.locate([level.contexts for level in self.levels], events)
        return zip(self.levels, indices, strict=True)

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        events = Events.of(sentences, self.vocab)
        size = len(self.vocab)
        probs = np.full(len(events), 1 / size)
        for level, x in self._walk(events):
            gram = find(level.grams, x * size + events.targets)
            probs = level.shares[gram] + level.leftovers[x] * probs
        return log(probs)

    def save_arpa(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the ARPA format, which KenLM and SRILM read. The scores carry over."""
        exports.write_lines(path, exports.arpa(self.vocab, self.levels))

    @property
    def n_parameters(self) -> int:
        """The number of n-grams that keep some probability."""
        self.require_fitted()
        return sum(int(np.count_nonzero(level.shares)) for level in self.levels)

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """No setting depends on the text."""
        return {}

    def __post_init__(self) -> None:
        self.check_settings()

    def check_settings(self) -> None:
        check_whole("order", self.order)
        check_choice("smoothing", self.smoothing, SMOOTHINGS)
        check_number("k", self.k, below=1e100)
        if self.k != 1 and self.smoothing != "add-k":
            raise CourseError("k= belongs to add-k smoothing. Add smoothing='add-k'.", argument="k")
        if self.weights is not None:
            if self.smoothing != "interpolated" or np.shape(self.weights) != (self.order,):
                raise CourseError(
                    "weights= needs smoothing='interpolated' and one weight an order.",
                    argument="weights",
                )
            for weight in self.weights:
                check_number("weights", weight, zero=True, below=1)
            self.weights = [float(weight) for weight in self.weights]

    def _reader(self, earlier: Text) -> Reader:
        return lambda words: self._distribution(words[-len(self.levels) :])

    def _parts(self) -> Parts:
        arrays: Arrays = {}
        for n, level in enumerate(self.levels):
            arrays |= prefixed(n, level._asdict())
        return dict(vars(self.chosen)), arrays

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        model, size = cls(**stored.settings), len(stored.vocab)
        model.chosen = given_settings(model)
        model.levels = [Level(**stored.under(n).arrays) for n in range(model.order)]
        require(len(stored.arrays) == len(Level._fields) * model.order)
        for contexts, grams, kept, backoff in model.levels:
            require(are_keys(contexts) and are_keys(grams, len(contexts) * size))
            require((kept.shape, backoff.shape) == ((len(grams) + 1,), (len(contexts) + 1,)))
            totals = np.bincount(grams // size, kept[:-1], len(contexts)) + backoff[:-1]
            require(are_finite(kept, backoff) and np.allclose(totals, 1))
        # The start symbol's id is the size of the vocabulary that the counts were made with.
        require(model.order == 1 or model.levels[1].contexts[-1] == size)
        return model
