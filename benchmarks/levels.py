"""Words, subwords and characters on the same text, in bits per character.

    python -m benchmarks.levels [--validation-only] [--threads N]

Each kind of token gets Kneser-Ney, of the order that is best on validation text, and the LSTM with
its default settings. Trained networks are kept in the work folder.
Choose settings with --validation-only, which neither scores the test text nor writes the results.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import lmcourse as lm
from benchmarks.options import recording_parser, report, start
from benchmarks.training import Recipes, Trainer
from lmcourse.cli import report_errors
from lmcourse.course.results import LEVELS, Result
from lmcourse.teach.record import measure, write_results
from lmcourse.text.corpus import in_subwords


class Level(NamedTuple):
    """How to cut a corpus of words, the orders to try, and how many seeds the LSTM gets."""

    cut: Callable[[lm.Corpus], lm.Corpus]
    orders: tuple[int, ...] = (3, 4, 5, 6)
    seeds: int = 1


def in_characters(words: lm.Corpus) -> lm.Corpus:
    """The very string that the other levels score. `level="char"` keeps the original spacing."""
    parts = (words.train, words.valid, words.test)
    return lm.Corpus.from_sentences(*([list(" ".join(s)) for s in part] for part in parts))


# The two closest rivals get three seeds. The other gaps are many times the range of those.
TOKENS = {
    "4,000 words": Level(lambda words: words.subset(every=1, vocab_size=4_000)),
    "8,000 words": Level(lambda words: words.subset(every=1, vocab_size=8_000), seeds=3),
    "2,000 subwords": Level(lambda words: in_subwords(words, 2_000)),
    "8,000 subwords": Level(lambda words: in_subwords(words, 8_000), seeds=3),
    "characters": Level(in_characters, orders=(8, 12, 16, 20)),
}


def recipes(seed: int) -> Recipes:
    return {"LSTM": partial(lm.RNNLM, seed=seed)}


def best_ngram(corpus: lm.Corpus, orders: Sequence[int]) -> lm.NGramLM:
    """The Kneser-Ney model whose order is best on the validation text."""
    models = (lm.NGramLM(order=order).fit(corpus) for order in orders)
    return min(models, key=lambda model: lm.perplexity(model, corpus.valid))


def run(words: lm.Corpus, work: Path, *, test: bool) -> Iterator[Result]:
    """Two rows for each kind of token."""
    for tokens, level in TOKENS.items():
        corpus = level.cut(words)
        counted = best_ngram(corpus, level.orders)
        name = f"Kneser-Ney {counted.order}-gram"
        row = measure(name, [counted], corpus, test=test, metric=lm.bits_per_character)
        yield replace(row, tokens=tokens)
        first, *others = (Trainer(recipes(seed), corpus, work) for seed in range(level.seeds))
        row = first.result("LSTM", *others, test=test, metric=lm.bits_per_character)
        yield replace(row, tokens=tokens)


def main(argv: Sequence[str] | None = None) -> None:
    options = start(recording_parser(__doc__, LEVELS), argv)
    rows = report(run(lm.load_corpus("sotu"), options.work, test=not options.validation_only))
    if not options.validation_only:
        write_results(options.out, sorted(rows, key=lambda row: row.model == "LSTM"))


if __name__ == "__main__":
    sys.exit(report_errors(main))
