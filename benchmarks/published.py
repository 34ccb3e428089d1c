"""Our models on three texts for which others have published figures.

    python -m benchmarks.published ptb FOLDER         ptb.train.txt, ptb.valid.txt and ptb.test.txt
    python -m benchmarks.published shakespeare FILE   char-rnn's tinyshakespeare/input.txt
    python -m benchmarks.published names FILE         makemore's names.txt

None of the texts comes with the course. Each run replaces its own rows of the results file. Choose
settings with --validation-only, which neither scores the test text nor writes the results.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import lmcourse as lm
from benchmarks import shakespeare
from benchmarks.options import recording_parser, report, start
from benchmarks.peers import warm_up
from benchmarks.training import Cached, Mixed, Recipes, Trainer
from lmcourse.cli import report_errors
from lmcourse.course.published import NAMES, PTB
from lmcourse.course.results import PUBLISHED, Result, read_results
from lmcourse.evaluate import cross_entropy
from lmcourse.teach.record import Metric, write_results

ON_PTB: Recipes = {
    "Kneser-Ney 5-gram": lambda: lm.NGramLM(order=5),
    "LSTM": lambda: lm.RNNLM(
        across_sentences=True,
        embedding_size=256,
        hidden_size=384,
        epochs=12,
        dropout=0.1,
        weight_decay=2.0,
        cell_decay=0.35,
        learning_rate=0.006,
        batch_size=1536,
        truncation=32,
    ),
    "LSTM with a cache": Cached("LSTM"),
    "Transformer": lambda: lm.TransformerLM(
        across_sentences=True,
        embedding_size=256,
        hidden_size=352,
        layers=4,
        epochs=12,
        dropout=0.05,
        weight_decay=2.2,
        learning_rate=0.006,
        batch_size=3072,
        truncation=64,
    ),
    "Transformer with a cache": Cached("Transformer"),
    "Mixture": Mixed(("Kneser-Ney 5-gram", "LSTM with a cache", "Transformer with a cache")),
}
ON_NAMES: Recipes = {
    "Kneser-Ney 5-gram": lambda: lm.NGramLM(order=5),
    "Log-linear": lambda: lm.LogLinearLM(),
    "Bengio": lambda: lm.BengioLM(),
    "LSTM": lambda: lm.RNNLM(),
    "LSTM mixed with log-linear": Mixed(("Log-linear", "LSTM")),
    "Transformer": lambda: lm.TransformerLM(),
}


def penn_treebank(path: Path, *, test: bool) -> Iterator[Result]:
    """Perplexity on Mikolov's files as they are. STOP stands for his end of sentence."""
    files = [path / f"ptb.{part}.txt" for part in ("train", "valid", "test")]
    corpus = lm.Corpus.from_sentences(
        *([line.split() for line in file.read_text("utf-8").splitlines()] for file in files)
    )
    return _rows(ON_PTB, replace(corpus, name=PTB), lm.perplexity, test=test)


def names(path: Path, *, test: bool) -> Iterator[Result]:
    """Nats for each letter and each name's end, on the split that `load_corpus` makes."""
    corpus = lm.load_corpus(path, level="char")
    return _rows(ON_NAMES, replace(corpus, name=NAMES), cross_entropy, test=test)


def _rows(recipes: Recipes, corpus: lm.Corpus, metric: Metric, *, test: bool) -> Iterator[Result]:
    trainer = Trainer(recipes, corpus)
    for name in recipes:
        yield replace(trainer.result(name, test=test, metric=metric), seconds=trainer.seconds(name))


TEXTS = {"ptb": penn_treebank, "shakespeare": shakespeare.race, "names": names}


def main(argv: Sequence[str] | None = None) -> None:
    parser = recording_parser(__doc__, PUBLISHED, work=False)
    parser.add_argument("text", choices=TEXTS)
    parser.add_argument("path", type=Path)
    options = start(parser, argv)
    warm_up()
    try:
        rows = report(TEXTS[options.text](options.path, test=not options.validation_only))
    except OSError as error:
        raise lm.CourseError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not options.validation_only:
        earlier = read_results(options.out) if options.out.exists() else []
        of_other_texts = [row for row in earlier if row.dataset.name != rows[0].dataset.name]
        write_results(options.out, of_other_texts + rows)


if __name__ == "__main__":
    sys.exit(report_errors(main))
