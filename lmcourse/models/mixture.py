"""A weighted average of trained models.

    q(y | x) = sum over m of weight_m q_m(y | x)

The weights are fitted on validation text by expectation-maximisation: share each event among the
models in proportion to weight_m q_m(y | x), make each model's mean share its weight, and repeat.
"""

from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.models.base import LanguageModel, is_ours, log
from lmcourse.models.events import Floats
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence, as_sentences

_LEAST_WEIGHT = 1e-6  # So that a smoothed model keeps every word possible.


@dataclass(eq=False)
class Mixture(LanguageModel):
    """A mixture of fitted models with one vocabulary. `fit` learns only the weights.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> Mixture([lm.NGramLM(order=n).fit(toy) for n in (1, 2)]).fit(toy).weights
    array([0.5, 0.5])
    """

    models: Sequence[LanguageModel]

    def __post_init__(self) -> None:
        self.models = list(self.models) if isinstance(self.models, Iterable) else []
        if not self.models or not all(isinstance(m, LanguageModel) for m in self.models):
            raise CourseError("Mixture takes a list of trained models, as in Mixture([a, b]).")
        # Copies, so that fitting a member again leaves the mixture as it was. Our own models get
        # new tables when they are fitted, so for them a shallow copy will do.
        self.models = [copy(model) if is_ours(model) else deepcopy(model) for model in self.models]
        if any(model.vocab != self.models[0].vocab for model in self.models):
            raise CourseError("The models have different vocabularies. Fit them on one corpus.")

    def fit(self, corpus: Corpus) -> Self:
        if any(model.vocab != corpus.vocab for model in self.models):
            raise CourseError("The models have another vocabulary than this corpus. Use their own.")
        self.weights = np.full(len(self.models), 1 / len(self.models))
        probs = np.exp(self._log_probs_by_model(corpus.valid))
        probs = probs[probs.any(axis=1)]  # An event that every model rules out favours none.
        if not len(probs):
            self.notes.append("With no validation text to go by, the models weigh the same.")
            return self
        for _ in range(1000):
            shares = self.weights * (probs.T @ (1 / (probs @ self.weights))) / len(probs)
            shares = np.maximum(shares, _LEAST_WEIGHT)
            before, self.weights = self.weights, shares / shares.sum()
            if np.abs(self.weights - before).max() < 1e-7:
                break
        return self

    def _log_probs_by_model(self, sentences: Iterable[Sentence]) -> Floats:
        """(N, models)"""
        sentences = as_sentences(sentences)
        return np.stack([model.log_probs(sentences) for model in self.models], axis=1)

    def next_word_probs(self, context: Sentence) -> Floats:
        probs = [model.next_word_probs(context) for model in self.models]
        return np.asarray(self.weights @ probs)

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        self.require_fitted()
        weighted = self._log_probs_by_model(sentences) + log(self.weights)
        return np.asarray(np.logaddexp.reduce(weighted, axis=1))

    @property
    def n_parameters(self) -> int | None:
        """Those of the models, and a weight for each."""
        counts = [n for model in self.models if (n := model.n_parameters) is not None]
        return sum(counts) + len(counts) if len(counts) == len(self.models) else None
