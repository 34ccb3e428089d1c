"""The text formats that other tools read: ARPA for n-gram models, word2vec's for vectors.

Both part their fields with white space, so any within a token is written as "▁" (U+2581).
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.files import as_path, write_atomically
from lmcourse.models.counting.smoothing import Level
from lmcourse.models.events import Floats, find
from lmcourse.text.vocab import START, Vocabulary

_NEVER = 1e-99  # ARPA's stand-in for probability 0.
Gram = tuple[int, ...]


def write_lines(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    """Write UTF-8 text, atomically."""
    write_atomically(as_path(path), "".join(f"{line}\n" for line in lines).encode(errors="replace"))


def word2vec(vocab: Vocabulary, matrix: Floats) -> Iterator[str]:
    """The matrix's shape, and then each word with its vector."""
    yield f"{len(vocab)} {matrix.shape[1]}"
    for word, vector in zip(_spellings(vocab), matrix.tolist(), strict=True):
        yield " ".join([word, *(f"{x:.9g}" for x in vector)])


def arpa(vocab: Vocabulary, levels: list[Level]) -> Iterator[str]:
    """For each n-gram, log10 q(y | x), its words, and log10 of its back-off weight as a context."""
    words = [*_spellings(vocab), START]
    probs, backoffs = _arpa_tables(len(vocab), levels)
    sections: list[list[Gram]] = [[] for _ in range(max(2, len(levels)))]  # KenLM needs two.
    for gram in probs:
        sections[len(gram) - 1].append(gram)
    yield "\\data\\"
    yield from (f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, start=1))
    for n, grams in enumerate(sections, start=1):
        yield f"\n\\{n}-grams:"
        for gram in grams:
            backoff = f"\t{_log10(backoffs[gram])}" if gram in backoffs else ""
            yield f"{_log10(probs[gram])}\t{' '.join(words[i] for i in gram)}{backoff}"
    yield "\n\\end\\"


def _arpa_tables(size: int, levels: list[Level]) -> tuple[dict[Gram, float], dict[Gram, float]]:
    """We pad a context with start symbols, and ARPA writes only one.

    So one ARPA entry may stand for several of our levels. It takes the probability of the highest,
    and the product of their back-off weights.
    """

    def unpadded(ids: list[int]) -> Gram:
        return tuple(ids[max(ids.count(size) - 1, 0) :])

    q = np.full(size, levels[0].leftovers[0] / size)
    q[levels[0].grams] += levels[0].shares[:-1]
    probs: dict[Gram, float] = {(y,): p for y, p in enumerate([*q.tolist(), 0.0])}
    backoffs: dict[Gram, float] = defaultdict(lambda: 1.0)
    lower, contexts = np.arange(size), np.empty((1, 0), np.int64)
    for level in levels[1:]:
        shorter, oldest = np.divmod(level.contexts, size + 1)
        contexts = np.column_stack([oldest, contexts[shorter]])
        x, y = np.divmod(level.grams, size)
        q = level.shares[:-1] + level.leftovers[x] * q[find(lower, shorter[x] * size + y)]
        grams = np.column_stack([contexts[x], y]).tolist()
        probs.update(zip(map(unpadded, grams), q.tolist(), strict=True))
        for context, backoff in zip(contexts.tolist(), level.leftovers.tolist(), strict=False):
            backoffs[unpadded(context)] *= backoff
        lower = level.grams
    return probs, backoffs


def _log10(probability: float) -> str:
    return f"{math.log10(min(max(probability, _NEVER), 1)):.7g}"


def _spellings(vocab: Vocabulary) -> list[str]:
    written: dict[str, str] = {}
    for word in vocab:
        spelling = re.sub(r"[\s\0]|^$", "\u2581", word)
        if written.setdefault(spelling, word) != word:
            raise CourseError(
                f"The tokens {written[spelling]!r} and {word!r} would both be written "
                f"{spelling!r}. Replace one of them in the text, and fit the model again."
            )
    return list(written)
