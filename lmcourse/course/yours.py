"""A model that the reader writes in a lesson, made ready to be scored."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from lmcourse.errors import CourseError, bad_argument
from lmcourse.models.base import LanguageModel, Text
from lmcourse.models.contract import FitRecord, with_known_words
from lmcourse.models.events import Floats
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence, as_sentences


class YourModel(LanguageModel):
    """A model that you have trained yourself, made ready for `lm.perplexity` and the leaderboard.

    Both functions are shown `<unk>` for each unknown word.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> even = YourModel(toy, lambda context: np.full(7, 1 / 7))
    >>> round(lm.perplexity(even, toy.train), 6)
    7.0

    Args:
        corpus: The corpus that it was trained on.
        next_word_probs: Your function from the words so far to q(y | x), in vocabulary order.
        log_probs: If that is too slow to call for every event, a function from a list of sentences
            to ln q for each word and each STOP. Scoring checks it against `next_word_probs`.
        parameters: Its size, for the leaderboard.
        seconds: Its training time, for the leaderboard.
        across_sentences: It reads a text as one run. `next_word_probs` is then given the `earlier`
            sentences as well as the words so far, and its row is marked.
    """

    def __init__(
        self,
        corpus: Corpus,
        next_word_probs: Callable[..., Any],
        *,
        log_probs: Callable[[list[list[str]]], Any] | None = None,
        parameters: int | None = None,
        seconds: float | None = None,
        across_sentences: bool = False,
    ) -> None:
        if not isinstance(corpus, Corpus):
            raise bad_argument("corpus", f"must be a Corpus, not a {type(corpus).__name__}.")
        if not callable(next_word_probs):
            raise bad_argument("next_word_probs", "must be a function of the words so far.")
        self.vocab = corpus.vocab
        self._fit_record = FitRecord(corpus.tokenization, corpus.language, seconds=seconds)
        self._next, self._fast, self._parameters = next_word_probs, log_probs, parameters
        self.across_sentences = across_sentences

    @with_known_words
    def next_word_probs(self, context: Sentence, *, earlier: Text = ()) -> Floats:
        """(|V|,) What your function gives."""
        if self.across_sentences:
            return np.asarray(self._next(list(context), list(earlier)))
        return np.asarray(self._next(list(context)))

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        """(N,) ln q for each event, by your fast function if you gave one."""
        if self._fast is None:
            return super().log_probs(sentences)
        known = [self.vocab.known(words) for words in as_sentences(sentences)]
        return np.asarray(self._fast(known), dtype=np.float64)

    def fit(self, corpus: Corpus) -> Self:
        """Refuse, since the training is in your own cells."""
        raise CourseError("A YourModel is trained by your own code. Run that again to train it.")

    @property
    def n_parameters(self) -> int | None:
        """The size that you gave."""
        return self._parameters
