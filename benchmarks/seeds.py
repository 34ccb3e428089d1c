"""The LSTM, the cache and the Transformer with three seeds each, and on growing amounts of text.

    python -m benchmarks.seeds [--validation-only] [--threads N]

Trained models are kept in the work folder, so a stopped run goes on.
Choose settings with --validation-only, which neither scores the test text nor writes the results.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import lmcourse as lm
from benchmarks.options import recording_parser, report, start
from benchmarks.training import Cached, Mixed, Recipes, Trainer
from lmcourse.cli import report_errors
from lmcourse.course.results import SEEDS, Result
from lmcourse.teach.record import write_results

RUNS = 3
BASELINE, CLASSES = "Kneser-Ney 5-gram", "Log-linear, classes"
WITHOUT_A_SEED = (BASELINE, CLASSES)
ON_THE_CURVE = (BASELINE, "LSTM", "Transformer")
EVERY = (64, 16, 4, 1)  # The curve keeps one training sentence in so many.


def recipes(seed: int) -> Recipes:
    return {
        BASELINE: lambda: lm.NGramLM(order=5),
        CLASSES: lambda: lm.LogLinearLM(classes=80),
        "LSTM": lambda: lm.RNNLM(seed=seed),
        # The control: trained just as the next is, but with a new state for each sentence.
        "LSTM, trained longer": lambda: lm.RNNLM(seed=seed, epochs=6, cell_decay=0.5),
        "LSTM, across": lambda: lm.RNNLM(seed=seed, across_sentences=True),
        "Transformer": lambda: lm.TransformerLM(seed=seed),
        "Transformer, across": lambda: lm.TransformerLM(seed=seed, across_sentences=True),
        "LSTM with a cache": Cached("LSTM"),
        "LSTM, across, with a cache": Cached("LSTM, across"),
        "Mixture, within sentences": Mixed((BASELINE, CLASSES, "LSTM", "Transformer")),
        "Mixture, across": Mixed((BASELINE, CLASSES, "LSTM, across, with a cache", "Transformer")),
    }


def rows(names: Iterable[str], corpus: lm.Corpus, work: Path, *, test: bool) -> Iterator[Result]:
    """These models' perplexities for each seed."""
    first, *others = (Trainer(recipes(seed), corpus, work) for seed in range(RUNS))
    for name in names:
        if name in WITHOUT_A_SEED:
            yield first.result(name, test=test)
        else:
            yield first.result(name, *others, test=test)


def run(work: Path, *, test: bool) -> Iterator[Result]:
    """Every model on "sotu", and then the curve, whose vocabulary and validation text are fixed."""
    yield from rows(recipes(0), lm.load_corpus("sotu"), work, test=test)
    full = lm.load_corpus("sotu-full")
    for every in EVERY:
        yield from rows(ON_THE_CURVE, full.subset(every=every), work, test=False)


def main(argv: Sequence[str] | None = None) -> None:
    options = start(recording_parser(__doc__, SEEDS), argv)
    found = report(run(options.work, test=not options.validation_only))
    if not options.validation_only:
        write_results(options.out, found)


if __name__ == "__main__":
    sys.exit(report_errors(main))
