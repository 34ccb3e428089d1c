"""Looking into embeddings: similarity, nearest neighbours and a flat map.

::

    cos(u, v) = u . v / (|u| |v|)
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmcourse.errors import CourseError, check_whole
from lmcourse.models import exports
from lmcourse.models.base import LanguageModel
from lmcourse.models.events import Floats
from lmcourse.text.vocab import STOP_ID, UNK_ID, Vocabulary, as_tokens


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A (|V|, d) matrix with one row for each vocabulary entry.

    >>> matrix = np.array([[1.0, 0], [1, 0], [3, 4], [4, 3], [0, -1]])
    >>> vectors = WordVectors(Vocabulary(["cat", "dog", "the"]), matrix)
    >>> [(word, round(cosine, 2)) for word, cosine in vectors.neighbors("cat", 2)]
    [('dog', 0.96), ('the', -0.8)]
    """

    vocab: Vocabulary
    matrix: Floats

    def __post_init__(self) -> None:
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.vocab):
            raise CourseError(
                f"The matrix has shape {self.matrix.shape}. "
                f"It needs one row for each of the {len(self.vocab)} vocabulary entries."
            )

    @classmethod
    def of(cls, model: LanguageModel) -> "WordVectors":
        """The vectors of a trained neural model."""
        if isinstance(model, LanguageModel):
            model.require_fitted()
        matrix = getattr(model, "embeddings", None)
        if matrix is None:
            raise CourseError(f"{type(model).__name__} has no embeddings. Use a neural model.")
        return cls(model.vocab, matrix)

    @cached_property
    def directions(self) -> Floats:
        """(|V|, d) each vector scaled to length 1. One of length 0 stays as it is."""
        lengths = np.linalg.norm(self.matrix, axis=1, keepdims=True)
        return np.asarray(self.matrix / np.where(lengths > 0, lengths, 1))

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two words."""
        return float(
            self.directions[self.vocab.find(first)] @ self.directions[self.vocab.find(second)]
        )

    def neighbors(self, word: str, count: int = 5) -> list[tuple[str, float]]:
        """Other words and their cosines, nearest first, leaving out STOP and `<unk>`."""
        check_whole("count", count)
        own = self.vocab.find(word)
        cosines = self.directions @ self.directions[own]
        ranked = np.argsort(-cosines, kind="stable")[: count + 3]
        others = [i for i in ranked if i not in (own, STOP_ID, UNK_ID)]
        return [(self.vocab.words[i], float(cosines[i])) for i in others[:count]]

    def save_word2vec(self, path: str | os.PathLike[str]) -> None:
        """Write the vectors in word2vec's text format, which gensim reads."""
        exports.write_lines(path, exports.word2vec(self.vocab, self.matrix))

    def flatten(self, words: Sequence[str]) -> Floats:
        """(len(words), 2) the words' directions on the plane that spreads them most (PCA)."""
        points = self.directions[[self.vocab.find(word) for word in as_tokens(words, "words")]]
        if min(points.shape) < 2:
            raise CourseError("A map needs two or more words, with two or more dimensions.")
        points = points - points.mean(axis=0)
        axes = np.linalg.svd(points, full_matrices=False).Vh[:2]
        flat = points @ axes.T
        return np.asarray(flat * np.where(flat[0] > 0, -1, 1))  # An axis has no sign: fix one.
